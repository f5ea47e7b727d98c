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
 * adaptive.h for the default profile's, and Documentation/law.rst for the reasons.
 */
#ifndef POWERCC_LAW_H
#define POWERCC_LAW_H

#include <powercc/ack.h>
#include <powercc/adaptive.h>
#include <powercc/fixed.h>
#include <powercc/settings.h>

/* One flow's state. Its owner serialises all calls, and starts it anew for a new profile. */
struct powercc_law {
	u64 rate_bps;
	u64 committed_bps;
	u64 power; /* fixed point, never 0 */
	u64 base_rtt_ns;
	u64 last_ack_ns;
	u64 last_rtt_ns; /* 0 before the first ACK */
	u64 round_end;
	struct powercc_adaptive adaptive;
};

static inline bool powercc_is_adaptive(const struct powercc_params *params)
{
	return params->profile == POWERCC_PROFILE_ADAPTIVE;
}

static inline u64 powercc_bound_rate(const struct powercc_params *params, u64 rate_bps)
{
	return powercc_clamp(rate_bps, params->min_rate_bps, params->line_rate_bps);
}

static inline void powercc_law_commit(struct powercc_law *law, const struct powercc_params *params,
				      u64 rate_bps)
{
	law->rate_bps = powercc_bound_rate(params, rate_bps);
	law->committed_bps = law->rate_bps;
}

/* After a change of the settings. */
static inline void powercc_law_bound(struct powercc_law *law, const struct powercc_params *params)
{
	law->rate_bps = powercc_bound_rate(params, law->rate_bps);
	law->committed_bps = powercc_bound_rate(params, law->committed_bps);
}

static inline void powercc_law_init(struct powercc_law *law, const struct powercc_params *params)
{
	*law = (struct powercc_law){ .power = POWERCC_ONE, .base_rtt_ns = params->base_rtt_ns };
	powercc_law_commit(law, params, params->start_rate_bps);
}

static inline u64 powercc_law_dt_ns(const struct powercc_law *law, const struct powercc_ack *ack)
{
	return powercc_max(powercc_excess(ack->now_ns, law->last_ack_ns), 1);
}

/* growth * level. Growth may reach 2^30 and level 2^20, so their product can saturate. */
static inline u64 powercc_law_sample(const struct powercc_law *law, const struct powercc_ack *ack,
				     u64 level)
{
	bool rose = ack->rtt_ns >= law->last_rtt_ns;
	u64 change_ns = rose ? ack->rtt_ns - law->last_rtt_ns : law->last_rtt_ns - ack->rtt_ns;
	u64 slope = powercc_mul_div(change_ns, POWERCC_ONE, powercc_law_dt_ns(law, ack));
	u64 growth = rose ? POWERCC_ONE + slope : POWERCC_ONE - powercc_min(slope, POWERCC_ONE / 2);

	return powercc_mul_div(growth, level, POWERCC_ONE);
}

static inline void powercc_law_average_power(struct powercc_law *law,
					     const struct powercc_params *params,
					     const struct powercc_ack *ack, u64 sample)
{
	u64 floor = ack->ecn ? powercc_permille(POWERCC_ONE, params->ecn_floor_permille) : 0;
	u64 weight_ns = powercc_min(powercc_law_dt_ns(law, ack), law->base_rtt_ns);

	law->power =
		powercc_blend(law->power, powercc_max(sample, floor), weight_ns, law->base_rtt_ns);
}

/* Power is at least 1/2 * 1/100, so the sum stays under 2^48. */
static inline u64 powercc_law_next_rate(const struct powercc_law *law,
					const struct powercc_params *params, u64 scaled_beta_bps)
{
	u64 wanted = powercc_mul_div(law->committed_bps, POWERCC_ONE, law->power) +
		     params->beta_bps + scaled_beta_bps;

	return powercc_blend(law->committed_bps, wanted, params->gamma_permille, POWERCC_PERMILLE);
}

/* Takes the new rate, and remembers the ACK that led to it. */
static inline void powercc_law_advance(struct powercc_law *law, const struct powercc_params *params,
				       const struct powercc_ack *ack, u64 rate_bps, bool ends_round)
{
	law->rate_bps = powercc_bound_rate(params, rate_bps);
	law->last_ack_ns = ack->now_ns;
	law->last_rtt_ns = ack->rtt_ns;
	if (ends_round) {
		law->committed_bps = law->rate_bps;
		law->round_end = ack->snd_nxt;
	}
}

static inline void powercc_published_ack(struct powercc_law *law,
					 const struct powercc_params *params,
					 const struct powercc_ack *ack, bool ends_round)
{
	u64 rate_bps = law->rate_bps;

	law->base_rtt_ns = powercc_min(law->base_rtt_ns, ack->rtt_ns);
	if (law->last_rtt_ns) {
		u64 level = powercc_mul_div(ack->rtt_ns * POWERCC_PERMILLE, POWERCC_ONE,
					    params->target_permille * law->base_rtt_ns);

		powercc_law_average_power(law, params, ack, powercc_law_sample(law, ack, level));
		rate_bps = powercc_law_next_rate(law, params, 0);
	}
	powercc_law_advance(law, params, ack, rate_bps, ends_round);
}

/* On the first RTT sample, and on a new route. */
static inline void powercc_law_start(struct powercc_law *law, const struct powercc_params *params,
				     const struct powercc_ack *ack)
{
	u64 rate_bps = powercc_adaptive_start(&law->adaptive, law->base_rtt_ns);

	law->power = POWERCC_ONE;
	powercc_law_advance(law, params, ack, powercc_max(law->rate_bps, rate_bps), true);
}

static inline void powercc_adaptive_steer(struct powercc_law *law,
					  const struct powercc_params *params,
					  const struct powercc_ack *ack, bool ends_round)
{
	struct powercc_adaptive *adaptive = &law->adaptive;
	const struct powercc_adaptive_times times = powercc_adaptive_times(
		adaptive, params, law->base_rtt_ns, law->committed_bps, ack->step_ns);
	u64 lowest_ns = powercc_adaptive_lowest(adaptive, ack->rtt_ns, ends_round);
	u64 sample = powercc_law_sample(law, ack, powercc_adaptive_level(&times, lowest_ns));
	bool drains = adaptive->base.drain_rounds;
	u64 rate_bps;

	if (ends_round)
		powercc_adaptive_end_round(adaptive, &times, lowest_ns, law->committed_bps);
	powercc_adaptive_observe(adaptive, &times, ack);
	powercc_law_average_power(law, params, ack,
				  powercc_clamp(sample, POWERCC_SAMPLE_MIN, POWERCC_SAMPLE_MAX));
	rate_bps = powercc_law_next_rate(
		law, params, powercc_adaptive_beta_bps(adaptive, &times, law->committed_bps));
	rate_bps = powercc_max(rate_bps, powercc_rival_claim_bps(&adaptive->rival));

	/* An empty queue says nothing about a rate that the flow is not sending at. */
	if (ack->app_limited || drains)
		rate_bps = powercc_min(rate_bps, law->committed_bps);
	powercc_law_advance(law, params, ack, rate_bps, ends_round);

	if (drains) {
		rate_bps = powercc_adaptive_drain_bps(&times, ack->rtt_ns - law->base_rtt_ns,
						      law->rate_bps);
		law->rate_bps = powercc_bound_rate(params, rate_bps);
	}
}

/*
 * A queue shows a round late, so a start that has ended took a step too many. A flow that sends
 * less than a packet an RTT had each answer before its next step. Returns whether the rate fell.
 */
static inline bool powercc_adaptive_step_back(struct powercc_law *law,
					      const struct powercc_params *params)
{
	u64 step_permille = POWERCC_PERMILLE + params->gamma_permille / POWERCC_START_BETA_PART;
	u64 rate_bps = powercc_mul_div(law->committed_bps, POWERCC_PERMILLE, step_permille);

	if (powercc_interval_ns(law->committed_bps) > law->base_rtt_ns)
		return false;
	powercc_law_commit(law, params, powercc_min(law->rate_bps, rate_bps));
	return true;
}

static inline bool powercc_adaptive_ack(struct powercc_law *law,
					const struct powercc_params *params,
					struct powercc_ack *ack, bool ends_round)
{
	const struct powercc_rtt_scale scale = {
		.base_rtt_ns = law->base_rtt_ns,
		.last_rtt_ns = law->last_rtt_ns,
		.allowance_ns =
			powercc_allowance_ns(law->base_rtt_ns, law->committed_bps, ack->step_ns),
	};

	if (!law->last_rtt_ns) {
		law->base_rtt_ns = ack->rtt_ns;
		powercc_base_rtt_seen(&law->adaptive.base, ack->rtt_ns, ack->now_ns);
		powercc_law_start(law, params, ack);
		return true;
	}

	ack->rtt_ns = powercc_noise_filter(&law->adaptive.noise, &scale, ack, ends_round);
	if (!ack->rtt_ns) {
		/* It may be a queue, so the start is over. */
		law->adaptive.starting = false;
		return false;
	}

	law->base_rtt_ns = powercc_base_rtt_update(&law->adaptive.base, &scale, ack, ends_round);
	if (law->base_rtt_ns > powercc_permille(scale.base_rtt_ns, POWERCC_NEW_ROUTE_PERMILLE))
		powercc_law_start(law, params, ack);
	else
		powercc_adaptive_steer(law, params, ack, ends_round);
	return true;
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

	if (!powercc_is_adaptive(params))
		return powercc_bytes_in(law->base_rtt_ns, rate);
	/* Until the first sample the base RTT is a guess, which is not to be multiplied. */
	return powercc_bytes_in(
		powercc_law_rtt_ns(law) * (law->last_rtt_ns ? POWERCC_WINDOW_RTTS : 1), rate);
}

#endif
