/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the rest of the module asks of netlink. */
#ifndef POWERCC_NETLINK_H
#define POWERCC_NETLINK_H

#include "flow.h"

int powercc_netlink_init(void);
void powercc_netlink_exit(void);

/* May sleep. */
void powercc_netlink_device_event(struct powercc_device *dev, u8 cmd);

/* These need RCU and the flow's lock. */
void powercc_netlink_flow_event(struct powercc_flow *flow, u8 cmd);
void powercc_netlink_sample(struct powercc_flow *flow, enum powercc_event event,
			    const struct powercc_ack *ack);
void powercc_netlink_sample_state(struct powercc_flow *flow);

#endif
