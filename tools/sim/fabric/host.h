/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A host's CA: it paces its flows by the table, and answers each FECN with a BECN. */
#ifndef POWERCC_SIM_FABRIC_HOST_H
#define POWERCC_SIM_FABRIC_HOST_H

#include "network.h"

/* A backlog that outlasts any run. */
#define ENDLESS (U64_MAX / 2)

void host_init(struct network *network, struct node *node, unsigned int number);
void flow_init(struct flow *flow, struct node *source, struct node *destination);

/* Gives @flow more to send, from @delay ticks on if it was idle. @delay is at least 1. */
void flow_post(struct network *network, struct flow *flow, u64 packets, u64 delay);

/* Drops what @flow has not sent, except for one packet, which may be waiting for its turn. */
void flow_stop(struct flow *flow);

#endif
