/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Gives each simulated port what the plugin would set on it. */
#ifndef POWERCC_SIM_FABRIC_PROGRAM_H
#define POWERCC_SIM_FABRIC_PROGRAM_H

#include <ibcc/plan.h>

#include "network.h"

/* The settings of host0 and of the switch port that it is linked to. All 0 if they are off. */
struct programmed {
	struct marking marking;
	unsigned int entries;
	unsigned int increase;
	unsigned int timer;
};

/* Exits if the plan does not fit a port. */
struct programmed program_network(struct network *network, const struct config *config);

#endif
