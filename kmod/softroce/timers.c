// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * What happens to a flow's held packets, and when. These are all the timers and deadlines of a QP:
 *
 * Turn
 *	The peer's timer lets the first packet leave when the rate and the window allow it.
 * Longest gap
 *	Whatever they say, each waiting QP gets a turn in 100 ms.
 * Refusal
 *	A packet that the host has refused is offered again after 250 us, for up to 10 s.
 * Retransmit timer
 *	rxe's own. It starts when rxe builds a packet. Each packet that rxe receives restarts it, if a
 *	request is still unanswered then.
 * Keepalive
 *	If the timer started before a request left, then halfway through the timeout we give rxe a
 *	packet that it ignores. So each request has a whole timeout, and holding costs no retry.
 * Silence
 *	Once the retransmit timer must have fired, the held packets are dropped. They are useless, and
 *	rxe cannot retransmit while they pin it.
 *
 * The flow's own timer serves all but the turn and the retransmit timer. Whatever acts on a deadline
 * has to move it, or that timer fires without end.
 */
#include <linux/jiffies.h>

#include "keepalive.h"
#include "port.h"
#include "timers.h"

/* The sender's timer counts in ticks, and may fire this much after its timeout. */
#define TIMEOUT_SLACK_NS (2 * TICK_NSEC)

/* The sender has completed all that is this far behind a request that it builds. */
#define COMPLETED_PSNS (2 * POWERCC_UNACKED_PSNS_MAX)

static u64 timeout_ns(const struct softroce_flow *flow)
{
	return flow->pacer.transport.timeout_ns;
}

static bool holds_packets(const struct softroce_flow *flow)
{
	return !skb_queue_empty(&flow->pacer.queue);
}

/*
 * The sender hands over a request. That starts its timer, unless the timer is running. On Linux 6.1
 * it may be doing so for earlier requests that have all been answered.
 */
void softroce_timers_request(struct softroce_flow *flow, bool goes_back, u64 now_ns)
{
	if (now_ns >= flow->restarted_ns + timeout_ns(flow) + (goes_back ? 0 : TIMEOUT_SLACK_NS))
		flow->restarted_ns = now_ns;
	else if (flow->next_seq <= flow->pacer.sender.snd_una)
		flow->delayed = timeout_ns(flow) && softroce_is_paced(&flow->core);
	if (!holds_packets(flow))
		flow->silent_since_ns = now_ns;
}

static u64 keepalive_ns(const struct softroce_flow *flow)
{
	return flow->delayed ? flow->restarted_ns + timeout_ns(flow) / 2 : U64_MAX;
}

/*
 * When its timer has fired, rxe ignores all responses until it has built a packet, which it cannot do
 * while its own responses fill the qdisc. Further pieces would make the responder forget the ignored
 * ones, so those stop when the timer may have fired, and not when it must have.
 */
static u64 silence_ns(const struct softroce_flow *flow)
{
	if (!holds_packets(flow) || flow->delayed || !softroce_retransmits(&flow->pacer.transport))
		return U64_MAX;
	if (flow->pacer.reads.outstanding)
		return flow->restarted_ns + timeout_ns(flow);
	return flow->silent_since_ns + timeout_ns(flow) + TIMEOUT_SLACK_NS;
}

/* While a request is unanswered the timer is right to run, so that the sender can repeat it. */
static bool holding_uses_timeout(const struct softroce_flow *flow)
{
	const struct softroce_pacer *pacer = &flow->pacer;

	return timeout_ns(flow) && holds_packets(flow) && pacer->asked_seq <= pacer->sender.snd_una;
}

static void keep_alive(struct softroce_flow *flow, u64 now_ns)
{
	softroce_keep_alive(flow->core.dev->context, flow->ifindex, &flow->core.path,
			    flow->core.qpn, (flow->last_seq - COMPLETED_PSNS) & POWERCC_PSN_MASK);
	softroce_timers_response(flow, true, now_ns);
}

/* The held packets are useless. Drops them if the sender is certain to build them again. */
void softroce_flow_stop_pacing(struct softroce_flow *flow, bool sender_retransmits,
			       enum powercc_counter_id cause)
{
	if (sender_retransmits) {
		flow->state = SOFTROCE_FLOW_DROPPING;
		flow->drop_cause = cause;
	} else {
		flow->state = SOFTROCE_FLOW_PASSING;
	}
}

/* Also before a response, which may come ahead of the flow's timer. */
void softroce_timers_check_silence(struct softroce_flow *flow, u64 now_ns)
{
	if (now_ns >= silence_ns(flow))
		softroce_flow_stop_pacing(flow, true, POWERCC_COUNTER_dropped_on_silence);
}

/* Afterwards the flow takes no packet, and the peer's other flows need not share with it. */
void softroce_flow_stop(struct softroce_flow *flow)
{
	flow->state = SOFTROCE_FLOW_CLOSED;
	softroce_pacer_drop(&flow->pacer, &flow->core, POWERCC_COUNTER_dropped_on_qp_end);
	softroce_pacer_move(&flow->pacer, &flow->core, softroce_peer_of(&flow->core));
}

/* Drops, flushes or paces the held packets, by the flow's state. Returns when to do so again. */
static u64 release_packets(struct softroce_flow *flow, u64 now_ns)
{
	u64 next_ns;

	if (now_ns >= keepalive_ns(flow))
		keep_alive(flow, now_ns);
	softroce_timers_check_silence(flow, now_ns);

	if (flow->state == SOFTROCE_FLOW_DROPPING) {
		softroce_pacer_drop(&flow->pacer, &flow->core, flow->drop_cause);
		return keepalive_ns(flow);
	}

	next_ns = softroce_pacer_run(
		&flow->pacer, &flow->core,
		flow->state == SOFTROCE_FLOW_PACING && softroce_is_paced(&flow->core), now_ns);
	flow->delayed |= holding_uses_timeout(flow);
	return min3(next_ns, keepalive_ns(flow), silence_ns(flow));
}

static enum powercc_limit present_limit(const struct softroce_flow *flow)
{
	const struct powercc_sender *sender = &flow->pacer.sender;

	if (flow->state == SOFTROCE_FLOW_CLOSED)
		return POWERCC_LIMIT_APPLICATION;
	if (sender->snd_una < flow->recovery_seq ||
	    (flow->state == SOFTROCE_FLOW_DROPPING && !flow->not_ready))
		return POWERCC_LIMIT_LOSS;
	if (!holds_packets(flow))
		return POWERCC_LIMIT_APPLICATION;
	return flow->pacer.capped ? POWERCC_LIMIT_CAP : POWERCC_LIMIT_RATE;
}

/* Ends every event: sends what may leave, and notes what holds back the rest. */
void softroce_flow_run(struct softroce_flow *flow, u64 now_ns)
{
	u64 window_ns = U64_MAX, next_ns = U64_MAX;
	enum powercc_limit limit;

	if (flow->state != SOFTROCE_FLOW_CLOSED && READ_ONCE(flow->ended))
		softroce_flow_stop(flow);
	if (flow->state != SOFTROCE_FLOW_CLOSED)
		next_ns = release_packets(flow, now_ns);

	/* Usually a turn comes first, so the timer is left to fire early. */
	if (next_ns != U64_MAX && (!hrtimer_is_queued(&flow->timer) ||
				   next_ns < ktime_to_ns(hrtimer_get_expires(&flow->timer))))
		hrtimer_start(&flow->timer, ns_to_ktime((s64)next_ns), HRTIMER_MODE_ABS_SOFT);

	softroce_totals_hold(&flow->totals, &flow->core, holds_packets(flow), now_ns);
	limit = present_limit(flow);
	if (limit != POWERCC_LIMIT_LOSS && holds_packets(flow))
		window_ns = flow->pacer.window_ns;
	if (limit != flow->core.stats.limit || window_ns != flow->core.stats.window_ns)
		powercc_stats_set_limit(&flow->core.stats, now_ns, limit, window_ns);
}

static void lock_and_run(struct softroce_flow *flow)
{
	powercc_flow_lock(&flow->core);
	softroce_flow_run(flow, ktime_get_ns());
	powercc_flow_unlock(&flow->core);
}

static enum hrtimer_restart flow_timer(struct hrtimer *timer)
{
	rcu_read_lock();
	lock_and_run(container_of(timer, struct softroce_flow, timer));
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* See softroce_turn_fn. */
void softroce_flow_take_turn(struct powercc_sender *sender)
{
	lock_and_run(container_of(sender, struct softroce_flow, pacer.sender));
}

/* rxe's timer outlives a reset, and still fires when it would have for the closed @predecessor. */
void softroce_timers_init(struct softroce_flow *flow, const struct softroce_flow *predecessor)
{
	if (predecessor)
		flow->restarted_ns = powercc_excess(
			predecessor->restarted_ns + timeout_ns(predecessor), timeout_ns(flow));
	hrtimer_setup(&flow->timer, flow_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}
