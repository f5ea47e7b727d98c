/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile's level and beta. With interval the time between two packets at the
 * committed rate:
 *
 *	target    = base_rtt + span * (target_permille - 1000) / 1000 + jitter
 *	allowance = sqrt(span * interval) / 7
 *	horizon   = max(target, interval / 8)
 *	level     = 1 + (rtt - target) / horizon
 *	beta      = committed * allowance / (horizon + allowance)
 *
 * A flow comes to rest at rtt = target + allowance. A slower flow has the larger allowance, which
 * evens out the rates, and N flows keep a queue that grows as sqrt(N). The horizon keeps a flow
 * that sends less than a packet an RTT from overreacting to its rare samples.
 *
 * The span is the base RTT, but at most a short path's. So flows on longer paths agree on it, and
 * get the same share.
 *
 * A new rate may take far longer than a packet to act: a READ asks for many at once, and firmware
 * is slow. That step then takes the span's place in the allowance, and is the least horizon.
 */
#ifndef POWERCC_ADAPTIVE_H
#define POWERCC_ADAPTIVE_H

#include <powercc/base_rtt.h>
#include <powercc/noise.h>
#include <powercc/rival.h>
#include <powercc/settings.h>

/* The packet that "interval" means. The same for all flows, so that they share bytes evenly. */
#define POWERCC_NOMINAL_PACKET_BYTES 1024

/*
 * The short path: so many packets at the line rate. Beyond this rate, the allowance of a lone flow
 * would come near the clock's resolution.
 */
#define POWERCC_SPAN_PACKETS 9
#define POWERCC_SPAN_RATE_MAX_BPS 100000000000ULL

/* A larger allowance evens out the rates sooner, and keeps a longer queue. */
#define POWERCC_ALLOWANCE_PART 7

/* Short enough that a crowd's queue swings down to empty, and shows every flow its base RTT. */
#define POWERCC_HORIZON_PART 8

/* One round can neither halve a rate nor double it. */
#define POWERCC_POWER_MIN (POWERCC_ONE / 2)
#define POWERCC_POWER_MAX (POWERCC_ONE * 2)

/* A level beyond this would give the highest power even if the RTT fell as fast as it can. */
#define POWERCC_LEVEL_MAX (POWERCC_ONE * 16)

/* A start is at a quarter of a packet an RTT, which a crowd survives; beta is half the rate. */
#define POWERCC_START_BYTES (POWERCC_NOMINAL_PACKET_BYTES / 4)
#define POWERCC_START_BETA_PART 2

/*
 * After so many rounds in a row that saw the queue empty, beta is this part of the rate. With fewer,
 * a lone flow does so after every cut, overshoots, and is cut again.
 */
#define POWERCC_CALM_ROUNDS 16
#define POWERCC_CALM_BETA_PART 16

/*
 * A quiet round has no RTT at all over the resting point. It counts for so many, and beyond them
 * doubles beta until that is a start's. Stalls and slow firmware answer a queue too late for this.
 */
#define POWERCC_QUIET_WEIGHT 8
#define POWERCC_CALM_DOUBLINGS 3
#define POWERCC_CALM_ROUNDS_MAX (POWERCC_CALM_ROUNDS + POWERCC_CALM_DOUBLINGS)

/* After this many, a flow that has lost most of its rate starts again. */
#define POWERCC_RESTART_ROUNDS 2

/* A base RTT that rises to this much of the old one is a new route, and the flow starts over. */
#define POWERCC_NEW_ROUTE_PERMILLE 1250

/* It does so too after a fall to this much: the sample that it started by had been delayed. */
#define POWERCC_FALSE_START_PERMILLE 125

/* A drain slows the flow by this many times its share of the queue, but by a quarter at most. */
#define POWERCC_DRAIN_GAIN 4
#define POWERCC_DRAIN_PART_MAX 4

/* Pacing does the work. The window is for a surge: an RTT and this part, or enough for a stall. */
#define POWERCC_WINDOW_SPARE_PART 4
#define POWERCC_WINDOW_RTTS_WITH_STALLS 4

struct powercc_adaptive {
	struct powercc_noise noise;
	struct powercc_base_rtt base;
	struct powercc_rival rival;
	u32 round_min_ns;
	u8 calm_rounds;
	bool quiet; /* so far in this round */
	bool starting;
	bool blind; /* in the first round of a blind start */
};

struct powercc_adaptive_times {
	u64 target_ns;
	u64 allowance_ns;
	u64 horizon_ns;
	bool stalls;
	bool lags; /* slow firmware: many ACKs come before a new rate acts */
};

static inline u64 powercc_interval_ns(u64 rate_bps)
{
	return powercc_send_time_ns(POWERCC_NOMINAL_PACKET_BYTES, rate_bps);
}

/* A host that stalls has no line rate to go by, and its noise is on the scale of the RTT. */
static inline u64 powercc_span_ns(const struct powercc_params *params, u64 base_rtt_ns)
{
	u64 rate_bps = powercc_min(params->line_rate_bps, POWERCC_SPAN_RATE_MAX_BPS);

	if (powercc_host_stalls(params))
		return base_rtt_ns;
	return powercc_min(base_rtt_ns, POWERCC_SPAN_PACKETS * powercc_interval_ns(rate_bps));
}

static inline u64 powercc_window_ns(const struct powercc_params *params, u64 rtt_ns)
{
	if (powercc_host_stalls(params))
		return rtt_ns * POWERCC_WINDOW_RTTS_WITH_STALLS;
	return rtt_ns + rtt_ns / POWERCC_WINDOW_SPARE_PART;
}

/* The product is under 2^30 * 2^30. */
static inline u64 powercc_allowance_ns(u64 span_ns, u64 interval_ns, u64 step_ns)
{
	return powercc_div(powercc_sqrt(powercc_max(span_ns, step_ns) * interval_ns),
			   POWERCC_ALLOWANCE_PART);
}

static inline struct powercc_adaptive_times
powercc_adaptive_times(const struct powercc_adaptive *adaptive, const struct powercc_params *params,
		       const struct powercc_rtt_scale *scale, u64 step_ns, u64 dt_ns)
{
	u64 target_ns =
		scale->base_rtt_ns + adaptive->noise.jitter_ns +
		powercc_permille(scale->span_ns, params->target_permille - POWERCC_PERMILLE);

	return (struct powercc_adaptive_times){
		.target_ns = target_ns,
		.allowance_ns = scale->allowance_ns,
		.horizon_ns = powercc_max(powercc_max(target_ns, step_ns),
					  scale->interval_ns / POWERCC_HORIZON_PART),
		.stalls = powercc_host_stalls(params),
		.lags = !powercc_host_stalls(params) &&
			step_ns > powercc_max(scale->base_rtt_ns, 2 * dt_ns),
	};
}

/* Returns the rate to start at. */
static inline u64 powercc_adaptive_start(struct powercc_adaptive *adaptive, u64 base_rtt_ns)
{
	adaptive->round_min_ns = POWERCC_RTT_MAX_NS;
	adaptive->starting = true;
	adaptive->blind = false;
	return powercc_rate_bps(POWERCC_START_BYTES, base_rtt_ns);
}

/* The round's lowest RTT so far: noise only ever adds, and a queue delays every packet. */
static inline u64 powercc_adaptive_lowest(struct powercc_adaptive *adaptive, u64 rtt_ns,
					  bool ends_round)
{
	u64 lowest_ns = powercc_min(adaptive->round_min_ns, rtt_ns);

	adaptive->round_min_ns = ends_round ? POWERCC_RTT_MAX_NS : lowest_ns;
	return lowest_ns;
}

static inline u64 powercc_adaptive_level(const struct powercc_adaptive_times *times, u64 rtt_ns)
{
	return powercc_clamp(powercc_mul_div(times->horizon_ns - times->target_ns + rtt_ns,
					     POWERCC_ONE, times->horizon_ns),
			     POWERCC_POWER_MIN, POWERCC_LEVEL_MAX);
}

static inline void powercc_adaptive_congested(struct powercc_adaptive *adaptive)
{
	adaptive->starting = false;
	adaptive->quiet = false;
	adaptive->calm_rounds = 0;
}

static inline void powercc_adaptive_observe(struct powercc_adaptive *adaptive,
					    const struct powercc_adaptive_times *times,
					    const struct powercc_ack *ack)
{
	bool over = ack->rtt_ns > times->target_ns + times->allowance_ns;

	if (ack->ecn || (over && times->lags)) {
		powercc_adaptive_congested(adaptive);
	} else if (over) {
		adaptive->starting = false;
		adaptive->quiet = false;
	}
}

static inline u64 powercc_adaptive_calm_rounds(const struct powercc_adaptive *adaptive,
					       const struct powercc_adaptive_times *times,
					       u64 lowest_ns)
{
	u64 rounds = adaptive->calm_rounds;

	if (adaptive->quiet && rounds >= POWERCC_CALM_ROUNDS)
		return powercc_min(rounds + 1, POWERCC_CALM_ROUNDS_MAX);
	if (adaptive->quiet)
		return powercc_min(rounds + POWERCC_QUIET_WEIGHT, POWERCC_CALM_ROUNDS);
	if (lowest_ns <= times->target_ns)
		return powercc_min(rounds + 1, POWERCC_CALM_ROUNDS);
	return 0;
}

static inline void powercc_adaptive_end_round(struct powercc_adaptive *adaptive,
					      const struct powercc_adaptive_times *times,
					      u64 lowest_ns, u64 rate_bps)
{
	adaptive->calm_rounds = powercc_adaptive_calm_rounds(adaptive, times, lowest_ns);
	adaptive->quiet = !times->stalls && !times->lags;

	/* What cost the flow most of its rate has passed. */
	if (adaptive->calm_rounds >= POWERCC_RESTART_ROUNDS &&
	    powercc_rival_was_faster(&adaptive->rival, rate_bps))
		adaptive->starting = true;
	powercc_rival_update(&adaptive->rival, powercc_excess(lowest_ns, times->target_ns),
			     times->allowance_ns, adaptive->base.flat_rounds >= POWERCC_FLAT_ROUNDS,
			     rate_bps);
}

static inline u64 powercc_adaptive_beta_bps(const struct powercc_adaptive *adaptive,
					    const struct powercc_adaptive_times *times,
					    u64 rate_bps)
{
	u64 beta = powercc_mul_div(rate_bps, times->allowance_ns,
				   times->horizon_ns + times->allowance_ns);

	if (adaptive->starting)
		return rate_bps / POWERCC_START_BETA_PART;
	if (adaptive->calm_rounds < POWERCC_CALM_ROUNDS)
		return beta;
	return powercc_max(beta, rate_bps / POWERCC_CALM_BETA_PART
					 << (adaptive->calm_rounds - POWERCC_CALM_ROUNDS));
}

/* The rate to pace at while the base RTT is measured anew. */
static inline u64 powercc_adaptive_drain_bps(const struct powercc_adaptive_times *times,
					     u64 queue_ns, u64 rate_bps)
{
	u64 cut = powercc_mul_div(rate_bps, POWERCC_DRAIN_GAIN * (queue_ns + times->allowance_ns),
				  times->horizon_ns);

	return rate_bps - powercc_min(cut, rate_bps / POWERCC_DRAIN_PART_MAX);
}

#endif
