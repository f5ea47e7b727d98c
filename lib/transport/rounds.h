/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The law's rounds for a QP that hardware paces. Such a QP reports RTTs and losses but no sequence
 * numbers, and a new rate takes a while to reach it. So a round lasts until a packet that left at
 * the round's rate is acknowledged, however long that takes.
 */
#ifndef POWERCC_ROUNDS_H
#define POWERCC_ROUNDS_H

#include <law/law.h>

/* Its owner serialises all calls. */
struct powercc_rounds {
	struct powercc_law law;
	u64 round; /* counts rounds, and stands in for the sequence numbers that the law expects */
	u64 loss_round; /* the one that the last loss began, or 0 */
	u64 began_ns; /* of this round */
	u64 applied_ns; /* when the hardware got this round's rate, or U64_MAX if it has not yet */
	u64 delay_ns; /* how long that took in the last round */
};

/* @change_ns is the least time between two changes of a rate. */
void powercc_rounds_init(struct powercc_rounds *rounds, const struct powercc_params *params,
			 u64 change_ns);

/* Starts the law anew. The rounds go on, as a rate may be on its way to the hardware. */
void powercc_rounds_restart(struct powercc_rounds *rounds, const struct powercc_params *params,
			    u64 change_ns);

/*
 * Since @now_ns the hardware has had a rate that the law set in @round. Only the first call for the
 * present round counts.
 */
void powercc_rounds_applied(struct powercc_rounds *rounds, u64 round, u64 now_ns);

/*
 * An RTT sample. The sequence numbers and the step of @ack are filled in here. Returns whether it
 * led to a new rate.
 */
bool powercc_rounds_ack(struct powercc_rounds *rounds, const struct powercc_params *params,
			struct powercc_ack *ack);

/* Returns whether the law was told. It is not until the last loss's rate cut has taken effect. */
bool powercc_rounds_loss(struct powercc_rounds *rounds, const struct powercc_params *params,
			 u64 now_ns);

/* Whether this round began with a loss. */
static inline bool powercc_rounds_in_recovery(const struct powercc_rounds *rounds)
{
	return rounds->round == rounds->loss_round;
}

#endif
