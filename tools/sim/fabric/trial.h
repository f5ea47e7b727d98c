/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One run of one scenario under one config, and what it measured. */
#ifndef POWERCC_SIM_FABRIC_TRIAL_H
#define POWERCC_SIM_FABRIC_TRIAL_H

#include "program.h"
#include "scenarios.h"

/* A run is plotted in this many parts. Its figures are those of the second half. */
#define SLICES 50

/* A figure that a scenario lacks is NaN, and so are all for a time without traffic. */
struct figures {
	double victim; /* its rate, over its rate alone */
	double use; /* of the hot link, or of all hosts' links */
	double jain;
	double wait_ns; /* a packet's mean time in the switches' queues */
	double score;
};

struct trial {
	struct figures figures;
	double scores[SLICES];
	double duration_ns;
	double settle_ns; /* until the end of the first slice with nearly the final score */
	u64 becns;
	u64 victim_becns;

	/* What the control loop did. */
	u64 period_ns; /* 0 if there was none */
	u64 counter_reads;
	u64 tightenings;
	u64 changes;
	unsigned int tightened_ports; /* at the end */

	struct programmed programmed;
};

/* With no @config, the fabric has no congestion control. */
struct trial run_trial(const struct options *options, const struct scenario *scenario,
		       const struct config *config);

#endif
