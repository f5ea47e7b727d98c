/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Each scenario builds its fabric and starts its traffic. */
#ifndef POWERCC_SIM_FABRIC_SCENARIOS_H
#define POWERCC_SIM_FABRIC_SCENARIOS_H

#include "network.h"

struct scenario {
	const char *name;
	const char *summary;
	void (*start)(struct network *network);
	bool has_victim;
	bool scores_fairness;
	bool all_receive; /* and not one host at a time */
};

extern const struct scenario scenarios[SCENARIO_COUNT];

#endif
