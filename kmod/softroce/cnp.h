/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_CNP_H
#define SOFTROCE_CNP_H

#include "port.h"

void softroce_cnp_init(struct softroce_port *port);
void softroce_cnp_stop(struct softroce_port *port);
void softroce_cnp_request(struct softroce_port *port, const struct softroce_packet *packet,
			  int ifindex);

#endif
