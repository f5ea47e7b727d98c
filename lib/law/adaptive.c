// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The adaptive profile: the power law on a window. Each sample moves the rate from the last round's
 * towards rate / power, and the window is that rate over the RTT at rest.
 *
 *	          half the target's queue           the base RTT is in doubt
 *	START ------------------------> STEADY <--------------------------> DRAIN
 *	doubles                           ^      it is confirmed, or raised   sends less, and keeps
 *	each round            a round     |                                   its rate for afterwards
 *	                               RECOVERY <-- a loss or a mark, in any state
 *	                               does not rise
 */
#include "path.h"
#include "profiles.h"

/* The RTT at which the flow is at rest, and so the time that its window covers. */
static u64 rest_ns(const struct powercc_law *law)
{
	return law->base_rtt_ns + law->lag_ns + law->target_ns;
}

static u64 first_window_bytes(const struct powercc_params *params)
{
	u64 bytes = powercc_bytes_in(powercc_constants.first_window_ns, params->start_rate_bps);

	return powercc_max(bytes, POWERCC_INITIAL_WINDOW_BYTES);
}

/* A flow learns only from what it sends, so it would take long to come back from a lower rate. */
static u64 bound_rate(const struct powercc_law *law, const struct powercc_params *params,
		      u64 rate_bps, u64 qps)
{
	u64 least_bps = powercc_rate_bps(POWERCC_NOMINAL_PACKET_BYTES,
					 powercc_constants.sparse_rtts * rest_ns(law));

	return powercc_bound_rate(params, powercc_max(rate_bps, least_bps), qps);
}

/*
 * A drain aims below the base RTT, in case that holds a queue: the further, the more flows share the
 * link. Each further round halves what the flow sends.
 */
static u64 drain_permille(const struct powercc_law *law, u64 step_ns)
{
	u64 least = powercc_constants.drain_least_permille;
	u64 aim_ns = powercc_excess(law->base_rtt_ns + law->lag_ns + law->jitter_ns,
				    law->target_ns - step_ns);
	u64 share = powercc_mul_div(aim_ns, POWERCC_PERMILLE, rest_ns(law));

	for (int i = 0; i < law->drain_rounds && share > least; i++)
		share /= 2;
	return powercc_clamp(share, least, POWERCC_PERMILLE);
}

/* Sets the target, the window and the pacing for a flow that is to get @rate_bps. */
static void send_at(struct powercc_law *law, const struct powercc_params *params, u64 rate_bps,
		    u64 qps)
{
	u64 range_ns, rtt_ns;

	law->sampled_bps = rate_bps;
	law->target_ns = powercc_path_target_ns(law, params, rate_bps);
	if (law->state == POWERCC_STATE_DRAIN)
		rate_bps = powercc_permille(rate_bps,
					    drain_permille(law, powercc_path_step_ns(params)));
	law->window_bytes = powercc_bytes_in(rest_ns(law), rate_bps);

	range_ns = powercc_permille(rest_ns(law), powercc_constants.pace_range_permille);
	rtt_ns = powercc_clamp(law->last_rtt_ns + law->lag_ns, rest_ns(law) - range_ns,
			       rest_ns(law) + range_ns);
	law->rate_bps =
		bound_rate(law, params, powercc_mul_div(rate_bps, rest_ns(law), rtt_ns), qps);
}

static void commit(struct powercc_law *law, const struct powercc_params *params, u64 rate_bps,
		   u64 qps)
{
	law->committed_bps = bound_rate(law, params, rate_bps, qps);
	send_at(law, params, law->committed_bps, qps);
}

static void begin_round(struct powercc_law *law, const struct powercc_ack *ack)
{
	law->round_end = ack->snd_nxt;
	law->round_start_ns = ack->now_ns;
	law->round_rtt_ns = ack->rtt_ns;
	law->round_min_ns = ack->rtt_ns;
	law->round_bytes = 0;
}

/* A flow whose back end cannot count bytes is taken to have sent at its rate, unless it says not. */
static u64 acked_bytes(const struct powercc_law *law, const struct powercc_ack *ack)
{
	u64 sending_ns =
		powercc_excess(powercc_since_last_ack_ns(law, ack) + law->last_rtt_ns, ack->rtt_ns);

	if (ack->bytes || ack->app_limited)
		return ack->bytes;
	return powercc_bytes_in(powercc_min(sending_ns, POWERCC_RTT_MAX_NS), law->rate_bps);
}

/* The RTT's level, times its growth in this round. Both are 1 at rest. */
static u64 measure_power(const struct powercc_law *law, const struct powercc_ack *ack)
{
	u64 level = powercc_mul_div(ack->rtt_ns + law->lag_ns, POWERCC_ONE, rest_ns(law));
	u64 round_ns = powercc_max(law->round_rtt_ns + law->lag_ns, rest_ns(law));
	u64 grown_ns = powercc_excess(round_ns + ack->rtt_ns, law->round_rtt_ns);

	return powercc_clamp(powercc_mul_div(level, grown_ns, round_ns), POWERCC_ONE / 2,
			     powercc_constants.power_max * POWERCC_ONE);
}

static u64 delivered_bps(const struct powercc_law *law, const struct powercc_ack *ack)
{
	u64 round_ns = powercc_max(powercc_excess(ack->now_ns, law->round_start_ns), ack->rtt_ns);

	return powercc_rate_bps(law->round_bytes, round_ns);
}

static u64 lower_rate_bps(const struct powercc_law *law)
{
	u64 divisor = POWERCC_ONE +
		      powercc_permille(law->power - POWERCC_ONE, powercc_constants.gain_permille);

	return powercc_mul_div(law->committed_bps, POWERCC_ONE, divisor);
}

/* Few ports are faster than they report. On the others, a higher rate only queues in the NIC. */
static u64 ceiling_bps(const struct powercc_params *params, u64 used_bps)
{
	return powercc_min(powercc_permille(used_bps, powercc_constants.unused_permille),
			   powercc_max(params->line_rate_bps, used_bps + used_bps / 4));
}

static u64 higher_rate_bps(const struct powercc_law *law, const struct powercc_params *params,
			   const struct powercc_ack *ack)
{
	u64 rate_bps = law->committed_bps;
	u64 wanted_bps = powercc_blend(rate_bps, powercc_mul_div(rate_bps, POWERCC_ONE, law->power),
				       powercc_constants.gain_permille, POWERCC_PERMILLE);

	if (ack->app_limited || law->state == POWERCC_STATE_RECOVERY)
		return rate_bps;
	if (law->state == POWERCC_STATE_START)
		wanted_bps = 2 * rate_bps;
	return powercc_clamp(ceiling_bps(params, delivered_bps(law, ack)), rate_bps, wanted_bps);
}

static u64 next_rate_bps(const struct powercc_law *law, const struct powercc_params *params,
			 const struct powercc_ack *ack)
{
	u64 rate_bps;

	if (law->state == POWERCC_STATE_DRAIN && !ack->ecn)
		return law->committed_bps;

	rate_bps =
		law->power > POWERCC_ONE ? lower_rate_bps(law) : higher_rate_bps(law, params, ack);
	if (law->sampled_bps >= law->committed_bps)
		return rate_bps;
	/* The first packet of a burst finds no queue, and must not undo what the last burst showed. */
	return powercc_min(rate_bps,
			   law->sampled_bps + powercc_permille(law->sampled_bps,
							       powercc_constants.regain_permille));
}

static u8 count_round(u8 rounds, bool counts)
{
	return counts ? powercc_min(rounds + 1, POWERCC_ROUNDS_MAX) : 0;
}

/* Returns the rate for the next round. */
static u64 end_round(struct powercc_law *law, u64 step_ns, const struct powercc_ack *ack,
		     u64 rate_bps)
{
	bool drained = law->state == POWERCC_STATE_DRAIN;
	u64 used_bps = powercc_min(law->committed_bps, delivered_bps(law, ack));
	u64 base_rtt_ns = law->base_rtt_ns;

	if (law->power <= POWERCC_ONE && !drained)
		law->earlier_bps = used_bps;
	law->calm_rounds =
		count_round(law->calm_rounds, ack->rtt_ns <= base_rtt_ns + step_ns && !ack->ecn);
	law->drain_rounds = count_round(law->drain_rounds, drained);
	law->shrink_permille = law->shrink_permille * (powercc_constants.shrink_rounds - 1) /
			       powercc_constants.shrink_rounds;

	if (powercc_path_check_base(law, step_ns, ack->now_ns))
		law->state = POWERCC_STATE_DRAIN;
	else if (law->calm_rounds >= powercc_constants.calm_rounds)
		law->state = POWERCC_STATE_START;
	else if (law->state != POWERCC_STATE_START)
		law->state = POWERCC_STATE_STEADY;
	if (ack->ecn)
		law->state = POWERCC_STATE_RECOVERY;
	begin_round(law, ack);

	/* What the flow has yielded to a delay that was not its own, it takes back. */
	return law->base_rtt_ns > base_rtt_ns ? powercc_max(used_bps, law->earlier_bps) : rate_bps;
}

/* The flow goes on with the window that it has. */
static void first_ack(struct powercc_law *law, const struct powercc_params *params,
		      const struct powercc_ack *ack)
{
	u64 rate_bps = powercc_rate_bps(law->window_bytes, ack->rtt_ns);

	powercc_path_set_base(law, ack->rtt_ns, ack->now_ns);
	law->last_ack_ns = ack->now_ns;
	law->last_rtt_ns = ack->rtt_ns;
	law->target_ns = powercc_path_target_ns(law, params, powercc_max(rate_bps, 1));
	rate_bps = powercc_rate_bps(law->window_bytes, ack->rtt_ns + law->target_ns);
	commit(law, params, powercc_min(rate_bps, params->start_rate_bps), ack->qps);
	begin_round(law, ack);
}

void powercc_adaptive_init(struct powercc_law *law, const struct powercc_params *params)
{
	law->window_bytes = first_window_bytes(params);
}

bool powercc_adaptive_ack(struct powercc_law *law, const struct powercc_params *params,
			  struct powercc_ack ack)
{
	u64 step_ns = powercc_path_step_ns(params);
	u64 rate_bps;

	if (!ack.rtt_ns)
		return false;

	ack.rtt_ns = powercc_clamp(ack.rtt_ns, powercc_path_floor_ns(params), POWERCC_RTT_MAX_NS);
	ack.ecn = powercc_ecn_floor(params, &ack) > POWERCC_ONE;
	law->lag_ns = powercc_min(ack.step_ns, POWERCC_RTT_MAX_NS);
	if (!law->last_rtt_ns) {
		first_ack(law, params, &ack);
		if (!ack.ecn)
			return true;
	}
	/* Marks count once in a round. */
	if (ack.ecn && law->state == POWERCC_STATE_RECOVERY && ack.ack_seq <= law->round_end)
		return false;

	law->round_bytes += acked_bytes(law, &ack);
	powercc_path_learn(law, params, step_ns, &ack);
	law->last_ack_ns = ack.now_ns;
	law->last_rtt_ns = ack.rtt_ns;
	law->power = powercc_max(measure_power(law, &ack), powercc_ecn_floor(params, &ack));
	if (law->state == POWERCC_STATE_START &&
	    ack.rtt_ns > law->base_rtt_ns + law->target_ns / 2) {
		law->state = POWERCC_STATE_STEADY;
		law->calm_rounds = powercc_min(law->calm_rounds, POWERCC_DRAIN_ROUNDS);
	}

	rate_bps = next_rate_bps(law, params, &ack);
	if (ack.ack_seq > law->round_end || ack.ecn)
		commit(law, params, end_round(law, step_ns, &ack, rate_bps), ack.qps);
	else
		send_at(law, params, bound_rate(law, params, rate_bps, ack.qps), ack.qps);
	return true;
}

/*
 * A loss takes the queue's part out of the window, and a packet. So one with no queue, which is no
 * sign of congestion, costs little. A second in a row, or one before the queue is known, halves it.
 */
static u64 loss_keeps_permille(const struct powercc_law *law)
{
	u64 path = powercc_mul_div(law->base_rtt_ns + law->jitter_ns, POWERCC_PERMILLE,
				   law->last_rtt_ns);
	u64 packet = powercc_mul_div(POWERCC_NOMINAL_PACKET_BYTES, POWERCC_PERMILLE,
				     powercc_max(law->window_bytes, 1));

	if (law->state == POWERCC_STATE_RECOVERY || law->state == POWERCC_STATE_START)
		return POWERCC_PERMILLE / 2;
	return powercc_max(powercc_excess(powercc_min(path, POWERCC_PERMILLE), packet),
			   POWERCC_PERMILLE / 2);
}

void powercc_adaptive_loss(struct powercc_law *law, const struct powercc_params *params, u64 qps)
{
	u64 rate_bps;

	if (!law->last_rtt_ns) {
		law->window_bytes = POWERCC_NOMINAL_PACKET_BYTES;
		law->state = POWERCC_STATE_RECOVERY;
		return;
	}
	rate_bps = powercc_permille(law->committed_bps, loss_keeps_permille(law));
	law->shrink_permille += powercc_permille(POWERCC_PERMILLE - law->shrink_permille,
						 powercc_constants.shrink_permille);
	law->calm_rounds = 0;
	law->state = POWERCC_STATE_RECOVERY;
	commit(law, params, rate_bps, qps);
}

bool powercc_adaptive_resume(struct powercc_law *law, const struct powercc_params *params,
			     u64 idle_ns, u64 qps)
{
	u64 memory_ns = powercc_constants.memory_steps * powercc_path_step_ns(params);
	u64 new_bps, rate_bps;

	if (!law->last_rtt_ns || idle_ns < law->base_rtt_ns)
		return false;

	/* The pause is no part of the round, and has drained the flow's queue. */
	powercc_path_pause(law, idle_ns);
	law->last_ack_ns += idle_ns;
	law->round_start_ns += idle_ns;
	law->last_rtt_ns = law->base_rtt_ns;
	law->earlier_bps = 0;
	law->calm_rounds = POWERCC_DRAIN_ROUNDS;
	if (law->state != POWERCC_STATE_START)
		law->state = POWERCC_STATE_STEADY;

	new_bps = powercc_min(powercc_rate_bps(first_window_bytes(params), law->base_rtt_ns),
			      params->start_rate_bps);
	rate_bps = powercc_min(law->committed_bps, law->sampled_bps);
	new_bps = powercc_min(new_bps, powercc_mul_div(rate_bps, memory_ns + idle_ns, memory_ns));
	commit(law, params, powercc_max(rate_bps, new_bps), qps);
	return true;
}
