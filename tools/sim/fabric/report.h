/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The results as a table, as JSON and as a picture. */
#ifndef POWERCC_SIM_FABRIC_REPORT_H
#define POWERCC_SIM_FABRIC_REPORT_H

#include <util/gnuplot.h>

#include "mellanox.h"

/* Only those that the options chose are filled in. */
struct results {
	struct trial trials[CONTROL_COUNT][SCENARIO_COUNT];
	struct mellanox mellanox;
};

void print_results(const struct options *options, const struct results *results);

/* These return 0 or -1. */
int print_results_json(const struct options *options, const struct results *results);
int plot_results(const struct options *options, const struct results *results,
		 struct picture *picture, struct message *problem);

#endif
