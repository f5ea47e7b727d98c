/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PAIRING_H
#define SOFTROCE_PAIRING_H

#include "port.h"

void softroce_pairing_init(struct softroce_port *port);
void softroce_pairing_stop(struct softroce_port *port);
void softroce_deliver(struct softroce_port *port, const struct softroce_packet *packet);

#endif
