/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_WATCH_H
#define SOFTROCE_WATCH_H

#include "port.h"

void softroce_watch_init(struct softroce_port *port);
void softroce_watch_stop(struct softroce_port *port);
void softroce_watch(struct softroce_port *port, u32 qpn);
void softroce_watch_now(struct softroce_port *port, u32 qpn);

#endif
