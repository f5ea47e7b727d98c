/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Lists of flows, and the module's flows as netlink gives them. */
#ifndef POWERCC_TOOL_FLOW_H
#define POWERCC_TOOL_FLOW_H

#include "device.h"

#define QP_OPTION                                  \
	{                                          \
		"qp", required_argument, NULL, 'q' \
	}

struct flow_list {
	struct flow *flows; /* the list's holder frees them */
	size_t count;
};

/* Those of all devices if @device is NULL, or one if @qpn is not 0; sorted. Exits on failure. */
struct flow_list flows_get(const char *device, u32 qpn);

/* Moves the flows of @more into @list, and sorts that. */
void flows_merge(struct flow_list *list, struct flow_list *more);
int compare_flows(const void *left, const void *right);

void flow_from_message(struct flow *flow, const struct nlmsghdr *message);
struct nlmsghdr *flow_request(u8 cmd, const char *device, u32 qpn);

/* Decimal, or hexadecimal after 0x. Exits if it is neither. */
u32 parse_qpn(const char *text);

#endif
