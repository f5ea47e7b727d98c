/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Runs the plugin's control loop on the simulated switches. Its MADs take no time. */
#ifndef POWERCC_SIM_FABRIC_MANAGER_H
#define POWERCC_SIM_FABRIC_MANAGER_H

#include "network.h"

struct manager {
	struct event next;
	u64 period_ns;
	u64 period_ticks; /* what is simulated of a period; it stands for all of it */
	u64 periods;

	u64 counter_reads;
	u64 tightenings;
	u64 changes;
};

/* Whether a switch has a port that is not pinned. */
bool manager_has_work(const struct network *network);

/* The caller has set the period. @manager lasts as long as @network runs. */
void manager_start(struct manager *manager, struct network *network);

unsigned int manager_tightened_ports(const struct network *network);

#endif
