/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile's base RTT: the lowest RTT, for as long as it keeps coming back.
 *
 * If it stays away, either a queue stands or the route has changed. The flow then slows down for
 * a few rounds, and takes the lowest RTT since as its new base. Flows that share a queue last saw
 * it empty at the same time, so they drain it together and agree on the result.
 *
 * A crowd may fail to drain its queue, and would then add it to the base again and again. So the
 * base stays close to a floor, which rises only if the RTT lies flat, as it does with no queue.
 */
#ifndef POWERCC_BASE_RTT_H
#define POWERCC_BASE_RTT_H

#include <powercc/ack.h>
#include <powercc/fixed.h>
#include <powercc/limits.h>

/* How many base RTTs it may stay away. Short for a route change, long beside a drain. */
#define POWERCC_BASE_LIFE_RTTS 96

/* One round to drain the queue, and one to see it. */
#define POWERCC_DRAIN_ROUNDS 2

/* An RTT up to this much of the base counts as the base. */
#define POWERCC_BASE_SEEN_PERMILLE 1020

/* How far above the floor the base may go, in allowances. */
#define POWERCC_BASE_DRIFT_ALLOWANCES 2

/* Two RTTs within this part of the allowance count as equal. */
#define POWERCC_TOLERANCE_PART 4

/* Flat is equal to the lowest in this many more rounds than not. */
#define POWERCC_FLAT_ROUNDS 3

struct powercc_base_rtt {
	u64 seen_ns;
	u32 floor_ns;
	u32 lowest_ns; /* this and the next are since the base was seen */
	u32 flat_rounds;
	u32 drain_rounds; /* left of the present drain */
};

static inline void powercc_base_rtt_seen(struct powercc_base_rtt *base, u64 floor_ns, u64 now_ns)
{
	*base = (struct powercc_base_rtt){
		.floor_ns = floor_ns,
		.seen_ns = now_ns,
		.lowest_ns = POWERCC_RTT_MAX_NS,
	};
}

static inline void powercc_base_rtt_watch(struct powercc_base_rtt *base, u64 rtt_ns,
					  u64 tolerance_ns, bool ends_round)
{
	if (rtt_ns + tolerance_ns < base->lowest_ns)
		base->flat_rounds = 0;
	base->lowest_ns = powercc_min(base->lowest_ns, rtt_ns);

	if (ends_round && rtt_ns <= base->lowest_ns + tolerance_ns)
		base->flat_rounds++;
	else if (ends_round && base->flat_rounds)
		base->flat_rounds--;
}

static inline u64 powercc_base_rtt_renew(struct powercc_base_rtt *base,
					 const struct powercc_rtt_scale *scale, u64 now_ns)
{
	u64 floor_ns = base->flat_rounds >= POWERCC_FLAT_ROUNDS ? base->lowest_ns : base->floor_ns;
	u64 highest_ns = floor_ns + POWERCC_BASE_DRIFT_ALLOWANCES * scale->allowance_ns;
	u64 base_rtt_ns = powercc_max(scale->base_rtt_ns, powercc_min(base->lowest_ns, highest_ns));

	powercc_base_rtt_seen(base, floor_ns, now_ns);
	return base_rtt_ns;
}

/* Returns the new base RTT, which is never above the ACK's. */
static inline u64 powercc_base_rtt_update(struct powercc_base_rtt *base,
					  const struct powercc_rtt_scale *scale,
					  const struct powercc_ack *ack, bool ends_round)
{
	u64 tolerance_ns = scale->allowance_ns / POWERCC_TOLERANCE_PART;
	bool expired = powercc_excess(ack->now_ns, base->seen_ns) >=
		       POWERCC_BASE_LIFE_RTTS * scale->base_rtt_ns;

	if (ack->rtt_ns <= powercc_permille(scale->base_rtt_ns, POWERCC_BASE_SEEN_PERMILLE)) {
		powercc_base_rtt_seen(base, powercc_min(base->floor_ns, ack->rtt_ns), ack->now_ns);
		/* The base held some queue, and more may be left: help drain it for a round. */
		if (ack->rtt_ns + tolerance_ns < scale->base_rtt_ns)
			base->drain_rounds = 1;
		return powercc_min(scale->base_rtt_ns, ack->rtt_ns);
	}

	powercc_base_rtt_watch(base, ack->rtt_ns, tolerance_ns, ends_round);
	if (ends_round && base->drain_rounds) {
		if (!--base->drain_rounds && expired)
			return powercc_base_rtt_renew(base, scale, ack->now_ns);
	} else if (ends_round && expired) {
		base->drain_rounds = POWERCC_DRAIN_ROUNDS;
	}
	return scale->base_rtt_ns;
}

#endif
