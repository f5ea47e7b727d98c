/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile beside a sender that takes no notice of delay, such as TCP CUBIC.
 *
 * Flows under this law turn a queue around within a few rounds. One that stands all the same is
 * someone else's, and to keep yielding would leave nothing. So the flow claims a third of the rate
 * that it had before, and gives that up only for a loss. Such thirds cannot fill a link, so the
 * queue goes when the rival does. A higher target would win more, but crowds then keep it up alone.
 */
#ifndef POWERCC_RIVAL_H
#define POWERCC_RIVAL_H

#include <powercc/fixed.h>
#include <powercc/limits.h>

/* A queue stands if it has exceeded so many allowances in so many more rounds than not. */
#define POWERCC_RIVAL_ALLOWANCES 4
#define POWERCC_RIVAL_ROUNDS 8

#define POWERCC_RIVAL_CLAIM_PART 3

/* The part of the earlier rate by which the claim grows in a round, or that rate is forgotten. */
#define POWERCC_RIVAL_STEP_PART 64

#define POWERCC_BPS_PER_KBPS 1000ULL
#define POWERCC_RATE_MAX_KBPS (POWERCC_RATE_MAX_BPS / POWERCC_BPS_PER_KBPS)
#define POWERCC_RIVAL_CLAIM_MAX_KBPS (POWERCC_RATE_MAX_KBPS / POWERCC_RIVAL_CLAIM_PART)

struct powercc_rival {
	u32 earlier_kbps;
	u32 claim_kbps : 28; /* 0 with no rival */
	u32 rounds : 4;
};

/* At the end of a round. If the RTT @lies_flat, it is rather a longer route than a queue. */
static inline void powercc_rival_update(struct powercc_rival *rival, u64 queue_ns, u64 allowance_ns,
					bool lies_flat, u64 rate_bps)
{
	u32 step_kbps = rival->earlier_kbps / POWERCC_RIVAL_STEP_PART;

	if (queue_ns > POWERCC_RIVAL_ALLOWANCES * allowance_ns)
		rival->rounds += rival->rounds < POWERCC_RIVAL_ROUNDS;
	else if (rival->rounds)
		rival->rounds--;

	if (!rival->rounds) {
		rival->earlier_kbps = powercc_max(rival->earlier_kbps - step_kbps,
						  powercc_div(rate_bps, POWERCC_BPS_PER_KBPS));
		rival->claim_kbps = 0;
	} else if (rival->rounds == POWERCC_RIVAL_ROUNDS && !lies_flat) {
		rival->claim_kbps = powercc_min(rival->claim_kbps + step_kbps,
						rival->earlier_kbps / POWERCC_RIVAL_CLAIM_PART);
	}
}

static inline bool powercc_rival_was_faster(const struct powercc_rival *rival, u64 rate_bps)
{
	return rival->earlier_kbps * POWERCC_BPS_PER_KBPS > POWERCC_RIVAL_CLAIM_PART * rate_bps;
}

static inline u64 powercc_rival_claim_bps(const struct powercc_rival *rival)
{
	return rival->claim_kbps * POWERCC_BPS_PER_KBPS;
}

#endif
