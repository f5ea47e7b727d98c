// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tells three kinds of delay apart: the path's own, jitter, and a queue.
 *
 *	rtt |  *     *          jitter: one sample jumps,           * *    a queue: it builds up over
 *	    |  **    **         and the next falls back           *     *  several samples
 *	    |**  ****  ***                                   * * *        * *
 *
 * The base RTT is the lowest RTT. A queue of this law's flows goes away when they all drain it, and
 * they do so together, since each drains until it sees no queue. Delay that a drain does not move is
 * a longer route or somebody else's queue, and becomes part of the base RTT.
 */
#include "path.h"
#include "profiles.h"

/* A higher floor would hide any queue. */
#define FLOOR_MAX_NS (4 * NSEC_PER_MSEC)

u64 powercc_path_floor_ns(const struct powercc_params *params)
{
	return powercc_clamp(params->rtt_floor_ns, POWERCC_RTT_MIN_NS, FLOOR_MAX_NS);
}

/* A queue cannot be finer than a packet. */
u64 powercc_path_step_ns(const struct powercc_params *params)
{
	u64 packet_ns = powercc_send_time_ns(POWERCC_NOMINAL_PACKET_BYTES, params->line_rate_bps);
	u64 host_ns = powercc_permille(powercc_path_floor_ns(params),
				       powercc_constants.step_floor_permille);

	return powercc_max(powercc_constants.step_ns, powercc_max(host_ns, packet_ns));
}

u64 powercc_path_target_ns(const struct powercc_law *law, const struct powercc_params *params,
			   u64 rate_bps)
{
	u64 step_ns = powercc_path_step_ns(params);
	u64 halvings = powercc_excess(powercc_log2(params->line_rate_bps * params->weight),
				      powercc_log2(rate_bps));
	u64 share_ns = powercc_mul_div(step_ns, halvings, POWERCC_ONE);
	u64 target_ns = step_ns +
			powercc_permille(share_ns, POWERCC_PERMILLE - law->shrink_permille) +
			powercc_permille(law->jitter_ns, powercc_constants.jitter_permille);

	return powercc_min(target_ns, POWERCC_RTT_MAX_NS);
}

static u64 noise_ns(const struct powercc_law *law, u64 step_ns)
{
	return step_ns + law->jitter_ns;
}

bool powercc_path_is_empty(const struct powercc_law *law, u64 step_ns, u64 rtt_ns)
{
	return rtt_ns <= law->base_rtt_ns + noise_ns(law, step_ns);
}

/* A drain takes two rounds to show, and the rounds of a long path must not all be drains. */
static u64 life_ns(const struct powercc_law *law, u64 step_ns)
{
	return powercc_constants.base_life_steps * step_ns +
	       powercc_constants.base_life_rtts * law->base_rtt_ns;
}

void powercc_path_set_base(struct powercc_law *law, u64 rtt_ns, u64 now_ns)
{
	law->base_rtt_ns = rtt_ns;
	law->moved_rtt_ns = rtt_ns;
	law->base_seen_ns = now_ns;
	law->rtt_fell_ns = now_ns;
}

static void learn_jitter(struct powercc_law *law, const struct powercc_params *params, u64 rtt_ns)
{
	u64 most_ns = powercc_constants.jitter_floors * powercc_path_floor_ns(params);
	u64 jump_ns = powercc_min(law->rise_ns, powercc_constants.jump_falls *
							powercc_excess(law->last_rtt_ns, rtt_ns));

	law->jitter_ns -= law->jitter_ns / powercc_constants.jitter_samples;
	law->jitter_ns = powercc_max(law->jitter_ns, powercc_min(jump_ns, most_ns));
	law->rise_ns = powercc_excess(rtt_ns, law->last_rtt_ns);
}

void powercc_path_learn(struct powercc_law *law, const struct powercc_params *params, u64 step_ns,
			const struct powercc_ack *ack)
{
	u64 rtt_ns = ack->rtt_ns;
	bool empty;

	learn_jitter(law, params, rtt_ns);
	law->round_min_ns = powercc_min(law->round_min_ns, rtt_ns);
	law->base_rtt_ns = powercc_min(law->base_rtt_ns, rtt_ns);
	empty = powercc_path_is_empty(law, step_ns, rtt_ns);

	/* A flow that has joined a standing queue takes it for the path, until it drains it itself. */
	if (empty &&
	    (law->state == POWERCC_STATE_DRAIN || law->calm_rounds >= POWERCC_DRAIN_ROUNDS))
		law->base_seen_ns = ack->now_ns;

	if (empty || rtt_ns + powercc_permille(rtt_ns, powercc_constants.flat_permille) +
				     law->jitter_ns / 8 <
			     law->peak_rtt_ns) {
		law->rtt_fell_ns = ack->now_ns;
		law->peak_rtt_ns = 0;
	}
	law->peak_rtt_ns = powercc_max(law->peak_rtt_ns, rtt_ns);
}

bool powercc_path_check_base(struct powercc_law *law, u64 step_ns, u64 now_ns)
{
	u64 limit_ns = life_ns(law, step_ns);

	/* A base RTT that falls held a queue, and more of that may be left. */
	if (law->base_rtt_ns + noise_ns(law, step_ns) < law->moved_rtt_ns) {
		powercc_path_set_base(law, law->base_rtt_ns, now_ns);
		return true;
	}
	if (now_ns < law->base_seen_ns + limit_ns)
		return false;

	/* Noise may look like a falling RTT for ever, so a drain also ends by its length. */
	if (!law->drain_rounds ||
	    (now_ns < law->rtt_fell_ns + limit_ns && law->drain_rounds < POWERCC_ROUNDS_MAX))
		return true;

	powercc_path_set_base(law, law->round_min_ns, now_ns);
	return false;
}

void powercc_path_pause(struct powercc_law *law, u64 idle_ns)
{
	law->base_seen_ns += idle_ns;
	law->rtt_fell_ns += idle_ns;
}
