/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the adaptive profile learns of its path: the base RTT and the jitter. Private to the law. */
#ifndef POWERCC_PATH_H
#define POWERCC_PATH_H

#include "law.h"

/* The times that follow from the state and the settings. adaptive.c has their equations. */
struct powercc_scale {
	u64 span_ns;
	u64 target_ns;
	u64 tolerance_ns; /* two RTTs that differ by less count as equal */
	u64 slack_ns;
	u64 horizon_ns;
	u64 life_ns; /* how long the base RTT may stay away before it is in doubt */
	u64 most_jitter_ns; /* any more counts as a queue */
};

/* rtt_floor_ns, as far as adaptive uses it. */
u64 powercc_path_floor_ns(const struct powercc_params *params);

struct powercc_scale powercc_path_scale(const struct powercc_law *law,
					const struct powercc_params *params, u64 step_ns);

/* Whether the base RTT is too long to be believed without a drain. */
bool powercc_path_is_suspect(const struct powercc_law *law, const struct powercc_scale *scale);

/* Takes in an RTT sample other than the first. */
void powercc_path_learn(struct powercc_law *law, const struct powercc_scale *scale,
			const struct powercc_ack *ack);

/* Ends a round whose RTT was @rtt_ns. Returns whether the flow is to drain the queue in the next. */
bool powercc_path_check_base(struct powercc_law *law, const struct powercc_scale *scale, u64 rtt_ns,
			     u64 now_ns);

/* A loss of a flow that has a sample. */
void powercc_path_loss(struct powercc_law *law, u64 severity_permille);

#endif
