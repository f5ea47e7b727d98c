// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The default profile: a power law that sets the rate once a round. Documentation/law.rst explains
 * it. With interval the time of one packet at the rate, span the RTT of a short path, and blur a
 * multiple of the jitter:
 *
 *	target  = 0.31 * sqrt((span + blur) * interval)
 *	slack   = max(jitter - 0.85 * target, 0)
 *	horizon = base_rtt + jitter / 2
 *	level   = 1 + max(rtt - base_rtt - slack, 0) / horizon
 *	growth  = 1 + d(rtt) / (2 * dt + jitter)
 *	power   = level * growth
 *	beta    = rate * (target / (horizon + target) + 0.016 * calm_rounds)
 *	rate    = gamma * (rate / power + beta) + (1 - gamma) * rate
 *
 * A flow comes to rest at rtt = base_rtt + slack + target. A slower flow has the larger target,
 * which evens out the rates, and N flows keep a queue that grows as sqrt(N).
 *
 *	          a queue shows          the base RTT is in doubt
 *	  START ---------------> STEADY --------------------------> DRAIN
 *	    ^                      ^    <--------------------------
 *	    |                      |       it is seen, or renewed
 *	    |                      | the round ends
 *	a long pause,           RECOVERY <--- a loss or a mark, in any state
 *	in any state
 *
 * Times are under 2^30 ns and rates under 2^40 bit/s. Products go through powercc_mul_div().
 */
#include "path.h"
#include "profiles.h"

/* The level counts up to this much of its value at rest. Deeper cuts leave the link idle later. */
#define LEVEL_MAX_PERMILLE 1700

/* A fast fall of the RTT says that the queue drains, not that the path has much room. */
#define POWER_MIN_PERMILLE 750

/* With less, the base RTT would rise faster than the rate falls, and the queue with it. */
#define GAMMA_MIN_PERMILLE 300

/* Each calm round in a row but the first adds this much of the rate to beta, up to so many. */
#define CALM_STEP_PERMILLE 16
#define CALM_ROUNDS_MAX 15

/* With a slack of this many targets, a round's RTT is halfway from its last sample to its lowest. */
#define FILTER_TARGETS 3

/* The rate rises to at most this many times what is delivered, which a short burst may need. */
#define UNUSED_RATE_MAX 8

/* A start ends at a queue of this much of the base RTT, and keeps this much of what is delivered. */
#define START_QUEUE_PERMILLE 150
#define START_KEEP_PERMILLE 640

/* How much a start's window may grow in a round. The second round then completes 64 KB. */
#define START_GROWTH_PERMILLE 2500

/* Pacing does the work. The window is for a surge: the usual RTT, and this part of it. */
#define WINDOW_SPARE_DIVISOR 3

/* A drain slows the flow by at most this part. */
#define DRAIN_DIVISOR 3

/* A loss counts as the loss of this many packets, in thousandths, of those sent in an RTT. */
#define LOSS_PACKETS_PERMILLE 1500

/* A pause of this many base RTTs makes the flow a new one. */
#define FORGET_RTTS 256

static void commit(struct powercc_law *law, u64 rate_bps)
{
	law->rate_bps = rate_bps;
	law->committed_bps = rate_bps;
	law->earlier_bps = rate_bps;
}

static u64 initial_rate_bps(const struct powercc_law *law)
{
	return powercc_rate_bps(POWERCC_INITIAL_WINDOW_BYTES, law->base_rtt_ns);
}

static void begin_round(struct powercc_law *law, const struct powercc_ack *ack, u64 rtt_ns)
{
	law->last_ack_ns = ack->now_ns;
	law->last_rtt_ns = rtt_ns;
	law->round_end = ack->snd_nxt;
	law->round_bytes = 0;
	law->round_rtt_ns = POWERCC_RTT_MAX_NS;
}

/*
 * What this round has delivered, over @time_ns. A flow whose back end cannot count bytes is taken to
 * have sent at its rate, unless it says otherwise.
 */
static u64 delivered_bps(const struct powercc_law *law, const struct powercc_ack *ack, u64 time_ns)
{
	u64 sending_ns =
		powercc_excess(powercc_since_last_ack_ns(law, ack) + law->last_rtt_ns, ack->rtt_ns);
	u64 bytes = law->round_bytes;

	if (!bytes && !ack->app_limited)
		bytes = powercc_bytes_in(sending_ns, law->committed_bps);
	return powercc_min(powercc_rate_bps(bytes, time_ns), POWERCC_RATE_MAX_BPS);
}

/* The last sample is the freshest, and the lowest has the least jitter. */
static u64 round_rtt_ns(const struct powercc_law *law, const struct powercc_scale *scale)
{
	return powercc_blend(law->sample_ns, law->round_rtt_ns, scale->slack_ns,
			     scale->slack_ns + FILTER_TARGETS * scale->target_ns + 1);
}

static u64 measure_power(const struct powercc_law *law, const struct powercc_scale *scale,
			 u64 rtt_ns, u64 dt_ns)
{
	u64 level_ns = powercc_min(
		scale->horizon_ns + powercc_excess(rtt_ns, law->base_rtt_ns + scale->slack_ns),
		powercc_permille(scale->horizon_ns + scale->target_ns, LEVEL_MAX_PERMILLE));
	u64 level = powercc_mul_div(level_ns, POWERCC_ONE, scale->horizon_ns);
	u64 over_ns = 2 * powercc_min(dt_ns, POWERCC_RTT_MAX_NS) + law->jitter_ns;
	u64 power =
		powercc_mul_div(level, powercc_excess(over_ns + rtt_ns, law->last_rtt_ns), over_ns);

	return powercc_max(power, powercc_permille(POWERCC_ONE, POWER_MIN_PERMILLE));
}

/* The setting adds no more than the calm rounds can, as it would otherwise outweigh any power. */
static u64 beta_bps(const struct powercc_law *law, const struct powercc_params *params,
		    const struct powercc_scale *scale)
{
	u64 step_bps = powercc_permille(law->committed_bps, CALM_STEP_PERMILLE);

	return powercc_mul_div(law->committed_bps, scale->target_ns,
			       scale->horizon_ns + scale->target_ns) +
	       powercc_excess(law->calm_rounds, 1) * step_bps +
	       powercc_min(params->beta_bps, CALM_ROUNDS_MAX * step_bps);
}

/* A sample is an RTT old, so the power is partly that of the rate before. That damps the loop. */
static u64 sampled_rate_bps(const struct powercc_law *law, const struct powercc_ack *ack, u64 dt_ns)
{
	return powercc_blend(law->committed_bps, law->earlier_bps,
			     powercc_min(ack->rtt_ns + ack->step_ns, dt_ns) / 2, dt_ns);
}

static void steer(struct powercc_law *law, const struct powercc_params *params,
		  const struct powercc_scale *scale, const struct powercc_ack *ack, u64 rtt_ns)
{
	bool calm = rtt_ns <= law->base_rtt_ns + scale->slack_ns + scale->tolerance_ns && !ack->ecn;
	u64 dt_ns = powercc_since_last_ack_ns(law, ack);
	u64 old_bps = law->committed_bps;
	u64 most_bps = old_bps;
	u64 rate_bps;

	law->calm_rounds = calm ? powercc_min(law->calm_rounds + 1, CALM_ROUNDS_MAX) : 0;
	law->power = powercc_max(measure_power(law, scale, rtt_ns, dt_ns),
				 powercc_ecn_floor(params, ack));
	rate_bps = powercc_next_rate(law, powercc_max(params->gamma_permille, GAMMA_MIN_PERMILLE),
				     sampled_rate_bps(law, ack, dt_ns),
				     ack->ecn ? 0 : beta_bps(law, params, scale));

	/* An empty queue says nothing about a rate that the flow is not sending at. */
	if (law->state == POWERCC_STATE_STEADY && !ack->ecn)
		most_bps = powercc_max(old_bps, UNUSED_RATE_MAX * delivered_bps(law, ack, dt_ns));
	commit(law, powercc_bound_rate(params, powercc_min(rate_bps, most_bps), ack->qps));
	law->earlier_bps = old_bps;
}

/* Slower by as much as takes the queue away in an RTT. */
static u64 drain_rate_bps(const struct powercc_law *law, const struct powercc_scale *scale,
			  u64 rtt_ns)
{
	u64 queue_ns = powercc_excess(rtt_ns, law->base_rtt_ns) + scale->target_ns;

	return law->committed_bps -
	       powercc_min(powercc_mul_div(law->committed_bps, queue_ns, law->base_rtt_ns),
			   powercc_div(law->committed_bps, DRAIN_DIVISOR));
}

static void end_round(struct powercc_law *law, const struct powercc_params *params,
		      const struct powercc_scale *scale, const struct powercc_ack *ack)
{
	u64 rtt_ns = round_rtt_ns(law, scale);

	steer(law, params, scale, ack, rtt_ns);
	if (powercc_path_check_base(law, scale, rtt_ns, ack->now_ns)) {
		/* The committed rate stays, to return to. */
		law->rate_bps =
			powercc_bound_rate(params, drain_rate_bps(law, scale, rtt_ns), ack->qps);
		law->state = POWERCC_STATE_DRAIN;
	} else {
		law->state = POWERCC_STATE_STEADY;
	}
	if (ack->ecn)
		law->state = POWERCC_STATE_RECOVERY;
	begin_round(law, ack, rtt_ns);
}

/* A start paces a burst faster than its window grows. In any other state the two agree. */
static u64 window_rate_bps(const struct powercc_law *law)
{
	return powercc_min(law->rate_bps,
			   powercc_permille(law->committed_bps, START_GROWTH_PERMILLE));
}

/* What the path has room for, by the pace of its ACKs or, as jitter blurs that, by the window. */
static u64 room_bps(const struct powercc_law *law, const struct powercc_ack *ack)
{
	u64 acks_bps = delivered_bps(law, ack, powercc_since_last_ack_ns(law, ack));
	u64 window_bps = powercc_mul_div(law->committed_bps, law->base_rtt_ns, ack->rtt_ns);

	return powercc_min(powercc_permille(powercc_max(acks_bps, window_bps), START_KEEP_PERMILLE),
			   UNUSED_RATE_MAX * law->committed_bps);
}

/*
 * The rate doubles each RTT until a queue shows, and goes further at once if there is room. A flow
 * that joins an incast takes its queue for a long and idle path, so a suspect one does not grow.
 */
static void start(struct powercc_law *law, const struct powercc_params *params,
		  const struct powercc_scale *scale, const struct powercc_ack *ack)
{
	u64 queue_ns =
		powercc_excess(ack->rtt_ns, law->base_rtt_ns + scale->slack_ns + scale->target_ns);
	u64 doubling_bps =
		law->committed_bps +
		powercc_min(delivered_bps(law, ack, law->base_rtt_ns), law->committed_bps);
	bool suspect = powercc_path_is_suspect(law, scale);

	if (queue_ns > powercc_permille(law->base_rtt_ns, START_QUEUE_PERMILLE)) {
		commit(law, powercc_bound_rate(params,
					       powercc_min(room_bps(law, ack), law->committed_bps),
					       ack->qps));
		law->state = POWERCC_STATE_STEADY;
		begin_round(law, ack, ack->rtt_ns);
		return;
	}

	if (!ack->app_limited && !suspect)
		law->rate_bps =
			powercc_max(law->rate_bps, powercc_max(doubling_bps, room_bps(law, ack)));
	powercc_law_bound(law, params, ack->qps);
	if (ack->ack_seq > law->round_end) {
		commit(law, window_rate_bps(law));
		law->state = suspect ? POWERCC_STATE_STEADY : POWERCC_STATE_START;
		begin_round(law, ack, law->round_rtt_ns);
	}
}

/* A flow that has already lost packets begins with half the window. */
static void first_ack(struct powercc_law *law, const struct powercc_params *params,
		      const struct powercc_ack *ack)
{
	law->base_rtt_ns = ack->rtt_ns;
	law->base_seen_ns = ack->now_ns;
	law->sample_ns = ack->rtt_ns;
	commit(law,
	       powercc_bound_rate(
		       params, initial_rate_bps(law) / (law->state == POWERCC_STATE_START ? 1 : 2),
		       ack->qps));
	begin_round(law, ack, ack->rtt_ns);
}

bool powercc_adaptive_ack(struct powercc_law *law, const struct powercc_params *params,
			  struct powercc_ack ack)
{
	u64 least_ns = powercc_max(powercc_path_floor_ns(params), POWERCC_RTT_MIN_NS);
	struct powercc_scale scale;

	if (!ack.rtt_ns)
		return false;

	ack.rtt_ns = powercc_clamp(ack.rtt_ns, least_ns, POWERCC_RTT_MAX_NS);
	ack.step_ns = powercc_min(ack.step_ns, POWERCC_RTT_MAX_NS);
	ack.ecn = powercc_ecn_floor(params, &ack) > POWERCC_ONE;
	if (!law->last_rtt_ns) {
		first_ack(law, params, &ack);
		if (!ack.ecn)
			return true;
	}

	scale = powercc_path_scale(law, params, ack.step_ns);
	powercc_path_learn(law, &scale, &ack);
	law->round_rtt_ns = powercc_min(law->round_rtt_ns, ack.rtt_ns);
	law->round_bytes += ack.bytes;

	/* A mark ends the round at once, unless the round began with a cut. */
	if (law->state == POWERCC_STATE_START && !ack.ecn)
		start(law, params, &scale, &ack);
	else if (ack.ack_seq > law->round_end || (ack.ecn && law->state != POWERCC_STATE_RECOVERY))
		end_round(law, params, &scale, &ack);
	else
		return false;
	return true;
}

/* A flow that sends few packets in an RTT has lost a large part of them, which chance seldom does. */
static u64 severity_permille(const struct powercc_law *law)
{
	u64 interval_ns = powercc_send_time_ns(POWERCC_NOMINAL_PACKET_BYTES, law->rate_bps);
	u64 lost_permille =
		powercc_min(powercc_mul_div(interval_ns, LOSS_PACKETS_PERMILLE, law->sample_ns),
			    POWERCC_PERMILLE);

	return powercc_permille(lost_permille, lost_permille);
}

/*
 * A loss cuts the rate by the queue's share of the RTT, as with no queue in sight it was probably
 * not congestion. A severe one cuts more, since the base RTT may hide a full buffer. A start, and a
 * flow that has had no ACK since its last cut or its last pause, halve their rate.
 */
void powercc_adaptive_loss(struct powercc_law *law, const struct powercc_params *params, u64 qps)
{
	u64 cut_permille = POWERCC_PERMILLE / 2;

	if (law->sample_ns &&
	    (law->state == POWERCC_STATE_STEADY || law->state == POWERCC_STATE_DRAIN)) {
		u64 queue_ns = powercc_excess(law->sample_ns, powercc_law_usual_rtt_ns(law));
		u64 queue_permille = powercc_mul_div(queue_ns, POWERCC_PERMILLE, law->sample_ns);

		cut_permille = powercc_min(queue_permille + severity_permille(law), cut_permille);
	}
	/* An observed flow sends at another rate, so the severity is not its own. */
	if (law->sample_ns && !params->observe_only)
		powercc_path_loss(law, severity_permille(law));
	commit(law,
	       powercc_bound_rate(
		       params,
		       powercc_permille(law->committed_bps, POWERCC_PERMILLE - cut_permille), qps));
	/* The buffer may be too small for the queue that the jitter allows. */
	law->jitter_ns = powercc_permille(law->jitter_ns, POWERCC_PERMILLE - cut_permille);
	law->calm_rounds = powercc_excess(law->calm_rounds, 1);
	law->state = POWERCC_STATE_RECOVERY;
}

/* The longer the pause, the closer the rate comes to that of a new flow, from above or below. */
bool powercc_adaptive_resume(struct powercc_law *law, const struct powercc_params *params,
			     u64 idle_ns)
{
	u64 memory_ns = FORGET_RTTS * law->base_rtt_ns;
	u64 rate_bps;

	if (!law->last_rtt_ns || idle_ns < law->base_rtt_ns)
		return false;

	/* The route may have changed too. */
	if (idle_ns >= memory_ns) {
		powercc_law_init(law, params);
		return true;
	}

	/* The pause is no part of the round, and does not age the base RTT. */
	law->last_ack_ns += idle_ns;
	law->base_seen_ns += idle_ns;
	law->sample_ns = 0;

	rate_bps = powercc_blend(law->committed_bps, initial_rate_bps(law), idle_ns, memory_ns);
	commit(law, powercc_bound_rate(params, rate_bps, 1));
	return true;
}

/*
 * Until its first sample, a flow that is new or has paused may fill the first window. After a loss
 * with no ACK yet, one packet at a time finds out whether the path works.
 */
u64 powercc_adaptive_window_bytes(const struct powercc_law *law)
{
	bool unsampled = !law->sample_ns && law->state != POWERCC_STATE_RECOVERY;
	u64 least_bytes = unsampled ? POWERCC_INITIAL_WINDOW_BYTES : 0;
	u64 rtt_ns = powercc_law_usual_rtt_ns(law);

	if (!law->last_rtt_ns)
		return least_bytes;
	rtt_ns += powercc_div(rtt_ns, WINDOW_SPARE_DIVISOR);
	return powercc_max(powercc_bytes_in(rtt_ns, window_rate_bps(law)), least_bytes);
}
