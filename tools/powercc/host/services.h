/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The service that each QP is connected to or for. Only the RDMA connection manager knows that. It
 * tells user space, over RDMA netlink, but offers a module no way from a QP to its connection.
 */
#ifndef POWERCC_SERVICES_H
#define POWERCC_SERVICES_H

#include "flow.h"

struct connection;

/* One device's connections, as of the last look. All zeroes is empty. */
struct connections {
	char device[POWERCC_DEVICE_NAME_MAX];
	struct connection *list;
	size_t count;
};

/* Sets the flow's service. If @known lacks its QP, this asks the kernel again. */
void find_service(struct connections *known, struct flow *flow);
void connections_free(struct connections *known);

/* Sets that of each flow. @list is sorted. */
void find_services(struct flow_list *list);

#endif
