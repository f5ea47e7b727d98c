/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The rate law: theta-PowerTCP (Addanki, Michel and Schmid, "PowerTCP", NSDI 2022).
 *
 * Power is a queue's level times its growth, both read from round-trip times:
 *
 *	growth = max(1 + d(rtt) / dt, 1/2)
 *	level  = rtt / (target * base_rtt)
 *	power  = growth * level, averaged over one base RTT
 *	rate   = gamma * (committed / power + beta) + (1 - gamma) * committed
 *
 * Every ACK computes the rate anew from the committed one, and one ACK a round commits it. So a
 * flow reacts at once, but not twice to the same queue.
 *
 * All profiles take these steps. They differ in where base_rtt, level and beta come from: see
 * adaptive.h and steer.h for the default profile's, and Documentation/law.rst for the reasons.
 */
#ifndef POWERCC_LAW_H
#define POWERCC_LAW_H

#include <powercc/power.h>
#include <powercc/steer.h>

static inline void powercc_published_ack(struct powercc_law *law,
					 const struct powercc_params *params,
					 const struct powercc_ack *ack, bool ends_round)
{
	u64 rate_bps = law->rate_bps;

	law->base_rtt_ns = powercc_min(law->base_rtt_ns, ack->rtt_ns);
	if (law->last_rtt_ns) {
		u64 level = powercc_mul_div(ack->rtt_ns * POWERCC_PERMILLE, POWERCC_ONE,
					    params->target_permille * law->base_rtt_ns);
		u64 sample = powercc_law_sample(law, ack, powercc_law_dt_ns(law, ack), level);

		law->power = powercc_law_average(
			law, ack, powercc_max(sample, powercc_ecn_floor(params, ack)),
			law->base_rtt_ns);
		rate_bps = powercc_law_next_rate(law, params, 0);
	}
	powercc_law_advance(law, params, ack, rate_bps, ends_round);
}

/* Returns whether the ACK led to a new rate. */
static inline bool powercc_law_ack(struct powercc_law *law, const struct powercc_params *params,
				   struct powercc_ack ack)
{
	bool ends_round = !law->last_rtt_ns || ack.ack_seq > law->round_end;
	bool was_starting = law->adaptive.starting;
	bool sampled = ack.rtt_ns;
	bool steered;

	if (!ends_round && !params->fast_react)
		return false;

	ack.rtt_ns = powercc_clamp(sampled ? ack.rtt_ns : law->base_rtt_ns,
				   powercc_max(params->rtt_floor_ns, POWERCC_RTT_MIN_NS),
				   POWERCC_RTT_MAX_NS);
	if (!powercc_is_adaptive(params)) {
		powercc_published_ack(law, params, &ack, ends_round);
		return true;
	}

	ack.step_ns = powercc_min(ack.step_ns, POWERCC_RTT_MAX_NS);
	steered = sampled && powercc_adaptive_ack(law, params, &ack, ends_round);
	if (was_starting && !law->adaptive.starting && powercc_adaptive_step_back(law, params))
		return true;
	return steered;
}

/* A NAK or a timeout. The published profiles assume a lossless fabric, and take no notice. */
static inline void powercc_law_loss(struct powercc_law *law, const struct powercc_params *params)
{
	if (!powercc_is_adaptive(params))
		return;

	powercc_adaptive_congested(&law->adaptive);
	law->adaptive.rival.claim_kbps /= 2;
	/* Else the round would last until all that was in flight has been sent again. */
	law->round_end = 0;
	law->adaptive.noise.spike_end = 0;
	powercc_law_commit(law, params, powercc_min(law->rate_bps, law->committed_bps) / 2);
}

/* The RTT that the flow reckons with: a rival's queue is there to stay. */
static inline u64 powercc_law_rtt_ns(const struct powercc_law *law)
{
	return law->adaptive.rival.claim_kbps ? law->last_rtt_ns : law->base_rtt_ns;
}

/* At most 4 * 10^11. */
static inline u64 powercc_law_window_bytes(const struct powercc_law *law,
					   const struct powercc_params *params)
{
	u64 rate = params->window == POWERCC_WINDOW_FIXED ? params->line_rate_bps : law->rate_bps;

	/* Until the first round is over the base RTT is a guess, which is not to be stretched. */
	if (!powercc_is_adaptive(params) || !law->last_rtt_ns || law->adaptive.blind)
		return powercc_bytes_in(law->base_rtt_ns, rate);
	return powercc_bytes_in(powercc_window_ns(params, powercc_law_rtt_ns(law)), rate);
}

#endif
