// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tells three kinds of delay apart: the path's own, jitter, and a queue.
 *
 *	rtt |  *     *          jitter: one sample jumps,           * *    a queue: it builds up over
 *	    |  **    **         and the next falls back           *     *  several samples
 *	    |**  ****  ***                                   * * *        * *
 *
 * The base RTT is the lowest RTT, for as long as it keeps coming back. If it stays away, either a
 * queue stands or the route has changed, and the flow drains the queue to find out.
 */
#include "path.h"

/* A larger target evens out the rates sooner, and keeps a longer queue. */
#define TARGET_PERMILLE 310
#define TOLERANCE_DIVISOR 10

/* Jitter blurs the differences between targets, so it widens the span by this many times itself. */
#define SPAN_JITTERS 4

/*
 * A host with scheduling delays has no line rate to go by, so its span is up to this many floors.
 * Those delays are no shorter on a short path, so the jitter may always reach this many floors too.
 */
#define SPAN_FLOORS 10

/* A higher floor would hide any queue. */
#define FLOOR_MAX_NS (4 * NSEC_PER_MSEC)

/* A jump counts only up to this many times the fall after it, so that a surge is no jitter. */
#define JUMP_FALLS 16

/* The jitter is this much of the recent jumps, and fades over so many base RTTs. */
#define JITTER_JUMP_PERMILLE 1700
#define JITTER_RTTS 11

/* Bounds the jitter on a long path, in base RTTs, and the queue of target_permille, in spans. */
#define JITTER_MAX_RTTS 2

/* Other flows' packets make the RTT jump too. This much of the target is put down to them. */
#define COLLISION_PERMILLE 850

/* The base RTT's life. Flows agree on the time of a first window, and so drain a queue together. */
#define LIFE_WINDOWS 160
#define LIFE_RTTS_MIN 8

/* A slower rate does not show in the RTT until it has been used for a few packets. */
#define DRAIN_PACKETS_MIN 3

/* A base RTT is believed at once up to so many spans, or up to that of a large data centre. */
#define PLAUSIBLE_SPANS 8
#define PLAUSIBLE_NS (50 * NSEC_PER_USEC)

/* Losses are frequent above one in so many packets, once there have been so many too many. */
#define RARE_LOSS_BYTES (24 * POWERCC_NOMINAL_PACKET_BYTES)
#define EXCESS_LOSSES 4

u64 powercc_path_floor_ns(const struct powercc_params *params)
{
	return powercc_min(params->rtt_floor_ns, FLOOR_MAX_NS);
}

/* Flows that send less than a packet in an RTT are many, and their jitter is one another's packets. */
static u64 blur_ns(const struct powercc_law *law, u64 interval_ns)
{
	return powercc_mul_div(SPAN_JITTERS * (u64)law->jitter_ns, law->base_rtt_ns,
			       law->base_rtt_ns + SPAN_JITTERS * interval_ns);
}

/* The product under the root is below 2^33 * 2^27. */
struct powercc_scale powercc_path_scale(const struct powercc_law *law,
					const struct powercc_params *params, u64 step_ns)
{
	u64 floor_ns = powercc_path_floor_ns(params);
	u64 window_ns = powercc_send_time_ns(POWERCC_INITIAL_WINDOW_BYTES, params->line_rate_bps);
	u64 interval_ns = powercc_send_time_ns(POWERCC_NOMINAL_PACKET_BYTES, law->committed_bps);
	u64 span_ns = powercc_clamp(window_ns, SPAN_FLOORS * floor_ns, law->base_rtt_ns);
	struct powercc_scale scale = {
		.span_ns = powercc_max(span_ns, step_ns),
		.horizon_ns =
			powercc_max(law->base_rtt_ns, step_ns + step_ns / 2) + law->jitter_ns / 2,
		.life_ns = powercc_max(LIFE_WINDOWS * powercc_max(window_ns, floor_ns),
				       LIFE_RTTS_MIN * law->base_rtt_ns),
		.most_jitter_ns = powercc_clamp(JITTER_MAX_RTTS * law->base_rtt_ns,
						SPAN_FLOORS * floor_ns, POWERCC_RTT_MAX_NS),
	};

	scale.target_ns = powercc_permille(
		powercc_sqrt((scale.span_ns + blur_ns(law, interval_ns)) * interval_ns),
		TARGET_PERMILLE);
	scale.tolerance_ns = scale.target_ns / TOLERANCE_DIVISOR;
	scale.slack_ns =
		powercc_excess(law->jitter_ns,
			       powercc_permille(scale.target_ns, COLLISION_PERMILLE)) +
		powercc_min(powercc_permille(span_ns, params->target_permille - POWERCC_PERMILLE),
			    JITTER_MAX_RTTS * span_ns);
	return scale;
}

bool powercc_path_is_suspect(const struct powercc_law *law, const struct powercc_scale *scale)
{
	return law->base_rtt_ns > powercc_max(PLAUSIBLE_SPANS * scale->span_ns, PLAUSIBLE_NS);
}

/* Not every back end counts bytes. */
static u64 acked_bytes(const struct powercc_ack *ack)
{
	return powercc_max(ack->bytes, POWERCC_NOMINAL_PACKET_BYTES);
}

/* It fades with time and not by the sample, as a slow flow would keep an incast's start for long. */
static void learn_jitter(struct powercc_law *law, const struct powercc_scale *scale,
			 const struct powercc_ack *ack)
{
	u64 rise_ns = powercc_excess(ack->rtt_ns, law->sample_ns);
	u64 fall_ns = powercc_excess(law->sample_ns, ack->rtt_ns);
	u64 peak_ns = powercc_permille(powercc_min(law->jump_ns, JUMP_FALLS * fall_ns),
				       JITTER_JUMP_PERMILLE);
	u64 gap_ns = powercc_send_time_ns(acked_bytes(ack), law->rate_bps);
	u64 memory_ns = JITTER_RTTS * law->base_rtt_ns;
	u64 faded_ns = powercc_mul_div(law->jitter_ns, memory_ns,
				       memory_ns + powercc_min(gap_ns, POWERCC_RTT_MAX_NS));

	law->jitter_ns = powercc_min(powercc_max(faded_ns, peak_ns), scale->most_jitter_ns);
	law->jump_ns = powercc_excess(rise_ns, law->rise_ns);
	law->rise_ns = rise_ns;
	law->sample_ns = ack->rtt_ns;
}

void powercc_path_learn(struct powercc_law *law, const struct powercc_scale *scale,
			const struct powercc_ack *ack)
{
	u64 fall_ns = powercc_excess(law->base_rtt_ns, ack->rtt_ns);

	if (!law->sample_ns)
		law->sample_ns = ack->rtt_ns;
	learn_jitter(law, scale, ack);
	law->loss_debt_bytes = powercc_excess(law->loss_debt_bytes, acked_bytes(ack));

	/* A base RTT that falls markedly held a queue, and more of that may be left. */
	law->base_fell |= fall_ns > scale->tolerance_ns + scale->slack_ns / TOLERANCE_DIVISOR;
	law->base_rtt_ns -= fall_ns;
	if (ack->rtt_ns <= law->base_rtt_ns + scale->tolerance_ns)
		law->base_seen_ns = ack->now_ns;
}

/*
 * A drain lasts while the RTT falls. If the base RTT has not come back by then, it moves up, but by
 * half at most in a round: the window grows with it, and would feed a queue that was only slow to
 * drain.
 */
bool powercc_path_check_base(struct powercc_law *law, const struct powercc_scale *scale, u64 rtt_ns,
			     u64 now_ns)
{
	u64 unseen_ns = powercc_excess(now_ns, law->base_seen_ns);
	u64 drain_ns = powercc_send_time_ns(DRAIN_PACKETS_MIN * POWERCC_NOMINAL_PACKET_BYTES,
					    law->rate_bps);

	if (law->base_fell) {
		law->base_fell = false;
		return true;
	}
	if (unseen_ns < scale->life_ns)
		return false;
	if (law->state != POWERCC_STATE_DRAIN || unseen_ns < scale->life_ns + drain_ns ||
	    rtt_ns + scale->target_ns < law->last_rtt_ns)
		return true;

	law->base_rtt_ns = powercc_min(rtt_ns, law->base_rtt_ns + law->base_rtt_ns / 2);
	if (rtt_ns > powercc_law_usual_rtt_ns(law))
		return true;
	law->base_seen_ns = now_ns;
	return false;
}

/*
 * A crowd that has only ever seen a full buffer takes it for the path, and nothing but its losses
 * says otherwise. Random losses must not count: a base RTT below the path's would starve the flow.
 */
void powercc_path_loss(struct powercc_law *law, u64 severity_permille)
{
	u64 path_ns = law->sample_ns - powercc_permille(law->sample_ns, severity_permille / 2);

	if (law->loss_debt_bytes > EXCESS_LOSSES * RARE_LOSS_BYTES)
		law->base_rtt_ns = powercc_clamp(path_ns, POWERCC_RTT_MIN_NS, law->base_rtt_ns);
	law->loss_debt_bytes = powercc_min(law->loss_debt_bytes + RARE_LOSS_BYTES,
					   RARE_LOSS_BYTES * 2 * EXCESS_LOSSES);
}
