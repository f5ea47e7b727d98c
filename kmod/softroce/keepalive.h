/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_KEEPALIVE_H
#define SOFTROCE_KEEPALIVE_H

#include "port.h"

void softroce_keepalives_init(struct softroce_port *port);
void softroce_keepalives_stop(struct softroce_port *port);
void softroce_keep_alive(struct softroce_port *port, int ifindex, const struct powercc_path *path,
			 u32 qpn, u32 psn);

#endif
