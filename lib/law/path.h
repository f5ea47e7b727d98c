/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the adaptive profile learns of its path, and the delay that it aims at. Private to the law. */
#ifndef POWERCC_PATH_H
#define POWERCC_PATH_H

#include "law.h"

/* A lower rate takes this many rounds to show in the RTT, and a higher one too. */
#define POWERCC_DRAIN_ROUNDS 2

/* The least that an RTT counts as. */
u64 powercc_path_floor_ns(const struct powercc_params *params);

/* The delay by which the target grows when the share halves. It is the same for all of a network. */
u64 powercc_path_step_ns(const struct powercc_params *params);

/* The queueing delay that a sender at @rate_bps accepts. */
u64 powercc_path_target_ns(const struct powercc_law *law, const struct powercc_params *params,
			   u64 rate_bps);

/* Whether @rtt_ns shows no queue. */
bool powercc_path_is_empty(const struct powercc_law *law, u64 step_ns, u64 rtt_ns);

/* Takes @rtt_ns as the base RTT. */
void powercc_path_set_base(struct powercc_law *law, u64 rtt_ns, u64 now_ns);

/* Takes in an RTT sample other than the first. */
void powercc_path_learn(struct powercc_law *law, const struct powercc_params *params, u64 step_ns,
			const struct powercc_ack *ack);

/* Ends a round, and may raise the base RTT. Returns whether to drain the queue in the next. */
bool powercc_path_check_base(struct powercc_law *law, u64 step_ns, u64 now_ns);

/* A pause does not age what is known. */
void powercc_path_pause(struct powercc_law *law, u64 idle_ns);

#endif
