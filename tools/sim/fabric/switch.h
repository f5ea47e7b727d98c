/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A switch with input buffers, which marks packets at the root of congestion. */
#ifndef POWERCC_SIM_FABRIC_SWITCH_H
#define POWERCC_SIM_FABRIC_SWITCH_H

#include "network.h"

void switch_init(struct network *network, struct node *node, unsigned int number);

/* Call it once the switch has all its links. */
void switch_add_queues(struct network *network, struct node *node);

static inline bool node_is_switch(const struct node *node)
{
	return node->routes;
}

#endif
