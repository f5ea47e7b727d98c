/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The defaults of Mellanox's congestion control manager, with the best timer and table. */
#ifndef POWERCC_SIM_FABRIC_MELLANOX_H
#define POWERCC_SIM_FABRIC_MELLANOX_H

#include "trial.h"

#define MELLANOX_TABLES 3

extern const char *const mellanox_table_names[];

struct mellanox {
	const char *table;
	/* For each scenario, the best score of any timer and table. */
	double best_scores[SCENARIO_COUNT];
};

/*
 * The manager computes its timer and its table in a way that is not published. This tries many
 * pairs, and fills @trials, by scenario, from the one whose scores have the greatest product.
 */
struct mellanox run_mellanox(const struct options *options, struct trial *trials);

#endif
