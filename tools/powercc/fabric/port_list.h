/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Choosing among the ports of a status, and printing them. */
#ifndef POWERCC_FABRIC_PORT_LIST_H
#define POWERCC_FABRIC_PORT_LIST_H

#include <ibcc/status_format.h>
#include <util/json.h>

bool port_is(const json_t *port, enum port_state state);
bool port_is_switch(const json_t *port);

/* Such as "host1, host4, host7 and 977 more". */
struct message port_names(const json_t *ports);

/* A line for each port, or for each group of ports that are alike. */
void print_each_port(const json_t *ports);
void print_port_groups(const json_t *ports);

/* One line with the number of ports in each state. */
void print_totals(const json_t *status);

#endif
