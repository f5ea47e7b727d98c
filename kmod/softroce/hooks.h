/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_HOOKS_H
#define SOFTROCE_HOOKS_H

#include "port.h"

int softroce_hooks_attach(struct softroce_port *port);
void softroce_hooks_detach(struct softroce_port *port);
bool softroce_hooks_close_ports(bool log);
struct softroce_port *softroce_hooks_find(const struct net_device *netdev);
struct softroce_port *softroce_hooks_find_device(const struct ib_device *ibdev);

#endif
