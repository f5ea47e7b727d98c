/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What an ACK does under the adaptive profile. */
#ifndef POWERCC_STEER_H
#define POWERCC_STEER_H

#include <powercc/blind.h>
#include <powercc/power.h>

/* On the first RTT sample, and on a new route. */
static inline void powercc_law_start(struct powercc_law *law, const struct powercc_params *params,
				     const struct powercc_ack *ack)
{
	u64 rate_bps = powercc_adaptive_start(&law->adaptive, law->base_rtt_ns);

	law->power = POWERCC_ONE;
	powercc_law_advance(law, params, ack, powercc_max(law->rate_bps, rate_bps), true);
}

/*
 * The published average, but bounded as a whole. Between ACKs that are close together the RTT's slope
 * is wild, and to bound each sample would turn that into a steady drag on fast flows.
 */
static inline u64 powercc_adaptive_power(const struct powercc_law *law,
					 const struct powercc_params *params,
					 const struct powercc_ack *ack, u64 level, u64 over_ns)
{
	u64 dt_ns = powercc_max(powercc_law_dt_ns(law, ack), over_ns);
	u64 power = powercc_excess(powercc_law_average(law, ack, level, over_ns) +
					   powercc_law_sample(law, ack, dt_ns, level),
				   level);

	if (ack->ecn)
		power = powercc_max(
			power,
			powercc_law_average(law, ack, powercc_ecn_floor(params, ack), over_ns));
	return powercc_clamp(power, POWERCC_POWER_MIN, POWERCC_POWER_MAX);
}

static inline void powercc_adaptive_steer(struct powercc_law *law,
					  const struct powercc_params *params,
					  const struct powercc_rtt_scale *scale,
					  const struct powercc_ack *ack, bool ends_round)
{
	struct powercc_adaptive *adaptive = &law->adaptive;
	const struct powercc_adaptive_times times = powercc_adaptive_times(
		adaptive, params, scale, ack->step_ns, powercc_law_dt_ns(law, ack));
	u64 lowest_ns = powercc_adaptive_lowest(adaptive, ack->rtt_ns, ends_round);
	/* What a queue that keeps emptying adds to the RTT is put down to noise. */
	u64 rtt_ns = times.stalls || adaptive->calm_rounds >= POWERCC_CALM_ROUNDS ? lowest_ns :
										    ack->rtt_ns;
	bool drains = adaptive->base.drain_rounds;
	u64 rate_bps;

	powercc_adaptive_observe(adaptive, &times, ack);
	if (ends_round)
		powercc_adaptive_end_round(adaptive, &times, lowest_ns, law->committed_bps);
	law->power =
		powercc_adaptive_power(law, params, ack, powercc_adaptive_level(&times, rtt_ns),
				       times.lags ? ack->step_ns : law->base_rtt_ns);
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

static inline struct powercc_rtt_scale
powercc_law_scale(const struct powercc_law *law, const struct powercc_params *params, u64 step_ns)
{
	u64 span_ns = powercc_span_ns(params, law->base_rtt_ns);
	u64 interval_ns = powercc_interval_ns(law->committed_bps);

	return (struct powercc_rtt_scale){
		.base_rtt_ns = law->base_rtt_ns,
		.last_rtt_ns = law->last_rtt_ns,
		.span_ns = span_ns,
		.interval_ns = interval_ns,
		.allowance_ns = powercc_allowance_ns(span_ns, interval_ns, step_ns),
	};
}

static inline void powercc_adaptive_first_ack(struct powercc_law *law,
					      const struct powercc_params *params,
					      const struct powercc_ack *ack)
{
	law->base_rtt_ns =
		powercc_min(powercc_max(law->base_rtt_ns, params->rtt_floor_ns), ack->rtt_ns);
	powercc_base_rtt_seen(&law->adaptive.base, law->base_rtt_ns, ack->now_ns);
	if (powercc_starts_blind(params))
		powercc_blind_begin(law, params, ack);
	else
		powercc_law_start(law, params, ack);
}

/*
 * A host stalls as it posts to many QPs at once, and each one's first sample holds another part of
 * that. So there a lesser fall will do, if it leaves the flow slower than a new one.
 */
static inline bool powercc_law_starts_over(const struct powercc_law *law,
					   const struct powercc_params *params,
					   const struct powercc_ack *ack, u64 old_base_ns)
{
	if (law->base_rtt_ns > powercc_permille(old_base_ns, POWERCC_NEW_ROUTE_PERMILLE) ||
	    law->base_rtt_ns < powercc_permille(old_base_ns, POWERCC_FALSE_START_PERMILLE))
		return true;
	return powercc_host_stalls(params) && !ack->ecn &&
	       law->base_rtt_ns < powercc_permille(old_base_ns, POWERCC_PLAUSIBLE_PERMILLE) &&
	       law->committed_bps < powercc_rate_bps(POWERCC_START_BYTES, law->base_rtt_ns);
}

static inline bool powercc_adaptive_ack(struct powercc_law *law,
					const struct powercc_params *params,
					struct powercc_ack *ack, bool ends_round)
{
	struct powercc_rtt_scale scale;

	if (!law->last_rtt_ns) {
		powercc_adaptive_first_ack(law, params, ack);
		return true;
	}

	scale = powercc_law_scale(law, params, ack->step_ns);
	if (powercc_host_stalls(params))
		ack->rtt_ns = powercc_noise_filter(&law->adaptive.noise, &scale, ack, ends_round);
	else
		powercc_blur_update(&law->adaptive.noise, &scale, ack->rtt_ns, ends_round);
	if (!ack->rtt_ns) {
		/* A rise may be a queue, and ends the start. */
		if (law->adaptive.noise.spike_ns)
			law->adaptive.starting = false;
		return false;
	}

	law->base_rtt_ns = powercc_base_rtt_update(&law->adaptive.base, &scale, ack, ends_round);
	if (powercc_law_starts_over(law, params, ack, scale.base_rtt_ns)) {
		powercc_law_start(law, params, ack);
	} else if (law->adaptive.blind) {
		powercc_blind_steer(law, params, ack, ends_round);
	} else {
		if (law->base_rtt_ns != scale.base_rtt_ns)
			scale = powercc_law_scale(law, params, ack->step_ns);
		powercc_adaptive_steer(law, params, &scale, ack, ends_round);
	}
	return true;
}

#endif
