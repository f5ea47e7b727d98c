/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile's level and beta. With interval the time between two packets at the
 * committed rate:
 *
 *	target    = base_rtt * target_permille / 1000 + jitter
 *	allowance = sqrt(base_rtt * interval) / 7
 *	horizon   = max(target, interval / 8)
 *	level     = 1 + (rtt - target) / horizon
 *	beta      = committed * allowance / (horizon + allowance)
 *
 * A flow comes to rest at rtt = target + allowance. A slower flow has the larger allowance, which
 * evens out the rates, and N flows keep a queue that grows as sqrt(N). The horizon keeps a flow
 * that sends less than a packet an RTT from overreacting to its rare samples. No constant is a
 * rate or a time, and none depends on the line rate.
 *
 * A new rate may take far longer than a packet to act: a READ asks for many at once, and firmware
 * is slow. That step then takes the base RTT's place in the allowance, and is the least horizon.
 */
#ifndef POWERCC_ADAPTIVE_H
#define POWERCC_ADAPTIVE_H

#include <powercc/base_rtt.h>
#include <powercc/noise.h>
#include <powercc/rival.h>
#include <powercc/settings.h>

/* The packet that "interval" means. The same for all flows, so that they share bytes evenly. */
#define POWERCC_NOMINAL_PACKET_BYTES 1024

/* A larger allowance evens out the rates sooner, and keeps a longer queue. */
#define POWERCC_ALLOWANCE_PART 7

/* Short enough that a crowd's queue swings down to empty, and shows every flow its base RTT. */
#define POWERCC_HORIZON_PART 8

/* One sample can neither halve a rate nor double it. */
#define POWERCC_SAMPLE_MIN (POWERCC_ONE / 2)
#define POWERCC_SAMPLE_MAX (POWERCC_ONE * 2)

/* A start is at a quarter of a packet an RTT, which a crowd survives; beta is half the rate. */
#define POWERCC_START_BYTES (POWERCC_NOMINAL_PACKET_BYTES / 4)
#define POWERCC_START_BETA_PART 2

/*
 * After this many rounds under the target, beta doubles each round, up to a part of the rate. With
 * fewer, a lone flow does so after every cut, overshoots, and is cut again.
 */
#define POWERCC_CALM_ROUNDS 16
#define POWERCC_CALM_DOUBLINGS_MAX 16
#define POWERCC_CALM_BETA_PART 8

/* After this many, a flow that has lost most of its rate starts again. */
#define POWERCC_RESTART_ROUNDS 2

/* A base RTT that rises to this much of the old one is a new route, and the flow starts over. */
#define POWERCC_NEW_ROUTE_PERMILLE 1250

/* A drain slows the flow by this many times its share of the queue, but by a quarter at most. */
#define POWERCC_DRAIN_GAIN 4
#define POWERCC_DRAIN_PART_MAX 4

/* Pacing does the work. The window, in base RTTs, is for a surge, and must outlast a stall. */
#define POWERCC_WINDOW_RTTS 4

struct powercc_adaptive {
	struct powercc_noise noise;
	struct powercc_base_rtt base;
	struct powercc_rival rival;
	u32 round_min_ns;
	u8 calm_rounds;
	bool starting;
};

struct powercc_adaptive_times {
	u64 target_ns;
	u64 allowance_ns;
	u64 horizon_ns;
};

static inline u64 powercc_interval_ns(u64 rate_bps)
{
	return powercc_send_time_ns(POWERCC_NOMINAL_PACKET_BYTES, rate_bps);
}

/* The product is under 2^30 * 2^30. */
static inline u64 powercc_allowance_ns(u64 base_rtt_ns, u64 rate_bps, u64 step_ns)
{
	return powercc_sqrt(powercc_max(base_rtt_ns, step_ns) * powercc_interval_ns(rate_bps)) /
	       POWERCC_ALLOWANCE_PART;
}

static inline struct powercc_adaptive_times
powercc_adaptive_times(const struct powercc_adaptive *adaptive, const struct powercc_params *params,
		       u64 base_rtt_ns, u64 rate_bps, u64 step_ns)
{
	u64 target_ns =
		powercc_permille(base_rtt_ns, params->target_permille) + adaptive->noise.jitter_ns;

	return (struct powercc_adaptive_times){
		.target_ns = target_ns,
		.allowance_ns = powercc_allowance_ns(base_rtt_ns, rate_bps, step_ns),
		.horizon_ns = powercc_max(powercc_max(target_ns, step_ns),
					  powercc_interval_ns(rate_bps) / POWERCC_HORIZON_PART),
	};
}

/* Returns the rate to start at. */
static inline u64 powercc_adaptive_start(struct powercc_adaptive *adaptive, u64 base_rtt_ns)
{
	adaptive->round_min_ns = POWERCC_RTT_MAX_NS;
	adaptive->starting = true;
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

static inline u64 powercc_adaptive_level(const struct powercc_adaptive_times *times, u64 lowest_ns)
{
	return powercc_mul_div(times->horizon_ns - times->target_ns + lowest_ns, POWERCC_ONE,
			       times->horizon_ns);
}

static inline void powercc_adaptive_congested(struct powercc_adaptive *adaptive)
{
	adaptive->starting = false;
	adaptive->calm_rounds = 0;
}

static inline void powercc_adaptive_observe(struct powercc_adaptive *adaptive,
					    const struct powercc_adaptive_times *times,
					    const struct powercc_ack *ack)
{
	if (ack->ecn)
		powercc_adaptive_congested(adaptive);
	else if (ack->rtt_ns > times->target_ns + times->allowance_ns)
		adaptive->starting = false;
}

static inline void powercc_adaptive_end_round(struct powercc_adaptive *adaptive,
					      const struct powercc_adaptive_times *times,
					      u64 lowest_ns, u64 rate_bps)
{
	if (lowest_ns > times->target_ns)
		adaptive->calm_rounds = 0;
	else if (adaptive->calm_rounds < POWERCC_CALM_ROUNDS + POWERCC_CALM_DOUBLINGS_MAX)
		adaptive->calm_rounds++;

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
	u64 boosted = beta << powercc_excess(adaptive->calm_rounds, POWERCC_CALM_ROUNDS);

	if (adaptive->starting)
		return rate_bps / POWERCC_START_BETA_PART;
	return powercc_max(beta, powercc_min(boosted, rate_bps / POWERCC_CALM_BETA_PART));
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
