// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Follows a go-back-N sender that does not know that its packets are being held.
 *
 * Holding is the back-pressure, but a sender that is blocked by it cannot retransmit either, and
 * its QP cannot be destroyed. So whenever the held packets have become useless, the flow lets go
 * of all of them: it drops them if the sender is bound to build them again, and else sends them.
 */
#include <linux/jiffies.h>

#include <powercc/psn.h>

#include "flow.h"
#include "netlink/netlink.h"

/* The sender's timer counts in ticks, and may fire this much after its timeout. */
#define TIMEOUT_SLACK_NS (2 * TICK_NSEC)

static void let_go(struct powercc_flow *flow, bool sender_rewinds, enum powercc_counter_id cause)
{
	if (sender_rewinds && !flow->params.observe_only) {
		flow->state = POWERCC_FLOW_DROPPING;
		flow->drop_cause = cause;
	} else {
		flow->state = POWERCC_FLOW_PASSING;
	}
}

static bool times_out_soon(const struct powercc_flow *flow)
{
	return flow->timeout_ns && flow->timeout_ns < POWERCC_SILENCE_MAX_NS;
}

/* By then the sender has timed out, and only our holding keeps it from retransmitting. */
static u64 silence_deadline_ns(const struct powercc_flow *flow)
{
	if (!times_out_soon(flow))
		return flow->heard_ns + POWERCC_SILENCE_MAX_NS;
	return flow->heard_ns + flow->timeout_ns + TIMEOUT_SLACK_NS;
}

/* Does with the held packets what the state says, and sets the timer for the rest. */
static void release_packets(struct powercc_flow *flow, u64 now_ns)
{
	u64 next_ns;

	if (flow->state == POWERCC_FLOW_PACING && !skb_queue_empty(&flow->pacer.queue) &&
	    now_ns >= silence_deadline_ns(flow))
		let_go(flow, times_out_soon(flow), POWERCC_COUNTER_dropped_on_silence);

	if (flow->state == POWERCC_FLOW_DROPPING) {
		powercc_pacer_drop(&flow->pacer, flow->drop_cause);
		return;
	}
	if (flow->state != POWERCC_FLOW_PACING || flow->params.observe_only) {
		powercc_pacer_flush(&flow->pacer, &flow->params);
		return;
	}

	next_ns = powercc_pacer_run(&flow->pacer, &flow->params, now_ns);
	if (next_ns == U64_MAX)
		return;

	next_ns = min(next_ns, silence_deadline_ns(flow));
	if (next_ns != ktime_to_ns(hrtimer_get_expires(&flow->timer)))
		hrtimer_start(&flow->timer, ns_to_ktime((s64)next_ns), HRTIMER_MODE_ABS_SOFT);
}

static enum powercc_limit present_limit(const struct powercc_flow *flow)
{
	const struct powercc_sender *sender = &flow->pacer.sender;

	if (flow->state == POWERCC_FLOW_DROPPING &&
	    flow->drop_cause == POWERCC_COUNTER_dropped_on_qp_end)
		return POWERCC_LIMIT_APPLICATION;
	if (sender->snd_una < flow->repaired_seq ||
	    (flow->state == POWERCC_FLOW_DROPPING && !flow->not_ready))
		return POWERCC_LIMIT_LOSS;
	if (skb_queue_empty(&flow->pacer.queue))
		return POWERCC_LIMIT_APPLICATION;
	return powercc_flow_is_capped(flow) ? POWERCC_LIMIT_CAP : POWERCC_LIMIT_RATE;
}

/* Ends every event: sends what may leave, and notes what holds back the rest. Needs the lock. */
void powercc_flow_run(struct powercc_flow *flow, u64 now_ns)
{
	const struct powercc_pacer *pacer = &flow->pacer;
	enum powercc_limit limit;
	u64 window_ns = U64_MAX;

	release_packets(flow, now_ns);

	limit = present_limit(flow);
	if (limit != POWERCC_LIMIT_LOSS && !skb_queue_empty(&pacer->queue) &&
	    pacer->ready_ns == U64_MAX)
		window_ns = powercc_sender_next_send_ns(&pacer->sender, &flow->params);
	powercc_stats_set_limit(&flow->stats, now_ns, limit, window_ns);
}

static void note_loss(struct powercc_flow *flow, enum powercc_event event, u64 seq, u64 now_ns)
{
	flow->repaired_seq = flow->pacer.sender.snd_max;
	powercc_flow_note_loss(flow, event, seq, now_ns);
}

static enum hrtimer_restart flow_timer(struct hrtimer *timer)
{
	struct powercc_flow *flow = container_of(timer, struct powercc_flow, timer);

	rcu_read_lock();
	powercc_flow_lock(flow);
	powercc_flow_run(flow, ktime_get_ns());
	powercc_flow_unlock(flow);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* Whether all that the sender ever built has been acknowledged. */
static bool flow_is_idle(const struct powercc_flow *flow)
{
	return flow->new_seq <= flow->pacer.sender.snd_una;
}

/* Whether it holds nothing and repairs no loss, so that powercc_flow_run() has nothing to do. */
static bool flow_is_at_ease(const struct powercc_flow *flow)
{
	return flow->state == POWERCC_FLOW_PACING && skb_queue_empty(&flow->pacer.queue) &&
	       flow->stats.limit == POWERCC_LIMIT_APPLICATION;
}

/* The sender has gone back to @seq, and will build every later packet again. */
static void flow_rewind(struct powercc_flow *flow, u64 seq, u64 now_ns)
{
	bool stuck = (u32)seq == flow->rewound_to && !flow->not_ready && !flow_is_idle(flow);

	flow->stats.rewinds++;
	powercc_count(flow->pacer.dev, POWERCC_COUNTER_rewinds);
	powercc_pacer_drop(&flow->pacer, POWERCC_COUNTER_dropped_on_rewind);
	powercc_sender_rewind(&flow->pacer.sender, seq, flow->nak_pending);
	if (!flow->nak_pending) {
		powercc_law_loss(&flow->pacer.sender.law, &flow->params);
		if (powercc_is_adaptive(&flow->params))
			powercc_pacer_back_off(&flow->pacer, now_ns,
					       flow->timeout_ns ?: now_ns - flow->heard_ns);
		note_loss(flow, POWERCC_EVENT_TIMEOUT, seq, powercc_flow_event_ns(flow, now_ns));
	}

	flow->rewinds_in_row = stuck ? min(flow->rewinds_in_row + 1, POWERCC_REWINDS_MAX) : 1;
	flow->rewound_to = seq;
	flow->retrying |= !flow->not_ready;
	flow->nak_pending = false;
	flow->not_ready = false;
	flow->state = POWERCC_FLOW_PACING;
}

/* Whether @seq belongs to the connection that the flow has been following. */
static bool flow_follows(const struct powercc_flow *flow, u64 seq)
{
	const struct powercc_pacer *pacer = &flow->pacer;
	/* Responses go on after a lost one, and the READ is then asked for again from there. */
	u64 reach = POWERCC_REWIND_PACKETS_MAX + powercc_pacer_psns(pacer, pacer->read_bytes);

	return (seq <= flow->next_seq || flow->may_skip) &&
	       seq + reach >= min(flow->next_seq, pacer->sender.snd_una);
}

static enum powercc_verdict flow_take(struct powercc_flow *flow, struct sk_buff *skb,
				      const struct powercc_request *request, u64 seq)
{
	struct powercc_pacer *pacer = &flow->pacer;
	/* Nothing can be retried from the middle of a READ that has not left. */
	bool rewound = seq < flow->next_seq && !powercc_pacer_holds_before(pacer, seq);
	u64 now_ns = ktime_get_ns();

	if (rewound)
		flow_rewind(flow, seq, now_ns);
	else if (flow_is_idle(flow) && seq >= flow->new_seq)
		flow->state = POWERCC_FLOW_PACING;
	if (skb_queue_empty(&pacer->queue))
		flow->heard_ns = now_ns;

	WRITE_ONCE(flow->requests, flow->requests + 1);
	flow->next_seq = seq + powercc_pacer_psns(pacer, request->read_bytes);
	flow->new_seq = max(flow->new_seq, flow->next_seq);
	flow->may_skip = request->read_bytes && !pacer->mtu;

	if (flow->params.observe_only) {
		/* First, as packets from before the setting changed may still be held. */
		powercc_flow_run(flow, now_ns);
		powercc_pacer_pass(pacer, &flow->params, seq, request, now_ns);
		return POWERCC_PASSED;
	}
	if (!rewound && flow_is_at_ease(flow) &&
	    powercc_pacer_try_send(pacer, &flow->params, skb, seq, request, now_ns))
		return POWERCC_TAKEN;
	powercc_pacer_hold(pacer, skb, seq, request);

	/*
	 * The sender gets nowhere: its peer is gone, or the QP is being destroyed and takes no more
	 * ACKs. It would refill the queue for ever, so try with this one packet and hold none.
	 * A QP that never retries is being connected anew, and needs the other packets too.
	 */
	if (rewound && flow->rewinds_in_row >= POWERCC_REWINDS_MAX) {
		powercc_pacer_probe(pacer, &flow->params, now_ns);
		let_go(flow, !flow->never_retries, POWERCC_COUNTER_dropped_on_silence);
	} else if (skb_queue_len(&pacer->queue) > POWERCC_HELD_PACKETS_MAX) {
		flow->state = POWERCC_FLOW_PASSING;
	}
	powercc_flow_run(flow, now_ns);
	return POWERCC_TAKEN;
}

/*
 * With nothing to retransmit, going back is starting over. Not so for a READ or an atomic: later
 * requests are acknowledged even if its response was lost.
 */
static bool flow_restarts(const struct powercc_flow *flow, const struct powercc_request *request,
			  u64 seq)
{
	return !request->needs_answer && seq < flow->next_seq && flow_is_idle(flow) &&
	       flow->state == POWERCC_FLOW_PACING && skb_queue_empty(&flow->pacer.queue);
}

/* Hands over a QP's next request. */
enum powercc_verdict powercc_flow_send(struct powercc_flow *flow, struct sk_buff *skb,
				       const struct powercc_request *request)
{
	enum powercc_verdict verdict = POWERCC_REFUSED;
	u64 seq;

	powercc_flow_lock(flow);
	seq = powercc_psn_to_seq(request->psn, flow->next_seq);
	if (flow->state != POWERCC_FLOW_CLOSED && flow_follows(flow, seq) &&
	    !flow_restarts(flow, request, seq))
		verdict = flow_take(flow, skb, request, seq);
	powercc_flow_unlock(flow);
	return verdict;
}

/*
 * READs leave at least once in the longest gap, whatever the rate. A law that stayed far below
 * that would take many rounds, each a whole READ long, to climb back to where it has any effect.
 */
static void keep_rate_in_effect(struct powercc_flow *flow)
{
	struct powercc_sender *sender = &flow->pacer.sender;
	u64 least_bps = powercc_bound_rate(
		&flow->params, powercc_rate_bps(sender->last_sent_bytes, flow->pacer.gap_max_ns));

	if (!powercc_is_adaptive(&flow->params) || sender->law.committed_bps >= least_bps)
		return;

	powercc_law_commit(&sender->law, &flow->params, least_bps);
	if (unlikely(flow->recording))
		powercc_netlink_sample_state(flow);
}

static void flow_ack(struct powercc_flow *flow, u64 ack_seq,
		     const struct powercc_response *response)
{
	bool is_data = response->kind == POWERCC_RESPONSE_DATA;
	struct powercc_pacer *pacer = &flow->pacer;
	struct powercc_ack ack = {
		.now_ns = powercc_flow_event_ns(flow, response->time_ns),
		.ack_seq = ack_seq,
		.step_ns = is_data ? powercc_pacer_read_step_ns(pacer) : 0,
		.app_limited = pacer->sender.snd_una >= pacer->backlogged_until,
	};
	bool advances = ack_seq > pacer->sender.snd_una;
	bool steered;

	powercc_count(pacer->dev, POWERCC_COUNTER_acks);
	if (flow->state == POWERCC_FLOW_PASSING && advances)
		flow->state = POWERCC_FLOW_PACING;
	flow->retrying = false;
	flow->marked |= response->marked;
	ack.ecn = flow->marked;

	steered = powercc_sender_ack(&pacer->sender, &flow->params, &ack);
	/* Data restarts the sender's timer, and the next READ's will take an RTT to come. */
	if (is_data && advances)
		pacer->active_ns = max(pacer->active_ns,
				       powercc_excess(ack.now_ns, pacer->sender.law.last_rtt_ns));
	if (ack.rtt_ns)
		powercc_flow_note_sample(flow, &ack, steered);
	if (ack.rtt_ns && ack.step_ns)
		keep_rate_in_effect(flow);
}

static void flow_nak(struct powercc_flow *flow, u64 seq, const struct powercc_response *response)
{
	bool not_ready = response->kind == POWERCC_RESPONSE_NOT_READY;
	struct powercc_pacer *pacer = &flow->pacer;

	powercc_count(pacer->dev, not_ready ? POWERCC_COUNTER_rnr_naks : POWERCC_COUNTER_naks);
	flow->stats.naks += !not_ready;

	/* The receiver discards all until it gets @seq again. Without a timer, take no risk. */
	if (seq < pacer->sender.snd_nxt && (not_ready || !flow->retrying))
		let_go(flow, flow->timeout_ns, POWERCC_COUNTER_dropped_on_nak);
	flow->retrying |= !not_ready;

	/* A receiver that was not ready goes on to report the packet that it refused as missing. */
	flow->not_ready |= not_ready;
	if (flow->not_ready || flow->nak_pending) {
		powercc_sender_rewind(&pacer->sender, seq, true);
	} else {
		u64 now_ns = powercc_flow_event_ns(flow, response->time_ns);

		powercc_sender_nak(&pacer->sender, &flow->params, seq, now_ns);
		note_loss(flow, POWERCC_EVENT_NAK, seq, now_ns);
	}
	flow->nak_pending = true;
}

/* A NAK that waited for its QP to be found may have been answered by now. */
static bool nak_is_stale(const struct powercc_flow *flow, const struct powercc_response *response)
{
	return flow->retrying && response->time_ns < flow->event_ns;
}

void powercc_flow_receive(struct powercc_flow *flow, const struct powercc_response *response)
{
	const struct powercc_sender *sender = &flow->pacer.sender;
	bool is_ack =
		response->kind == POWERCC_RESPONSE_ACK || response->kind == POWERCC_RESPONSE_DATA;
	u64 ack_seq;

	powercc_flow_lock(flow);
	ack_seq = powercc_psn_to_seq(response->psn, sender->snd_una) + is_ack;
	if (flow->state != POWERCC_FLOW_CLOSED && powercc_sender_expects(sender, ack_seq) &&
	    (is_ack || !nak_is_stale(flow, response))) {
		if (is_ack)
			flow_ack(flow, ack_seq, response);
		else
			flow_nak(flow, ack_seq, response);
		if (!is_ack || !flow_is_at_ease(flow)) {
			flow->heard_ns = ktime_get_ns();
			powercc_flow_run(flow, flow->heard_ns);
		}
	} else {
		powercc_count(flow->pacer.dev, POWERCC_COUNTER_acks_ignored);
	}
	powercc_flow_unlock(flow);
}

/* A CNP has come. */
void powercc_flow_notify(struct powercc_flow *flow)
{
	spin_lock_bh(&flow->lock);
	powercc_flow_mark(flow);
	spin_unlock_bh(&flow->lock);
}

/* Whether @psn is among those that the flow's sender has lately used. */
bool powercc_flow_is_near(struct powercc_flow *flow, u32 psn)
{
	bool near;

	spin_lock_bh(&flow->lock);
	near = flow_follows(flow, powercc_psn_to_seq(psn, flow->next_seq));
	spin_unlock_bh(&flow->lock);
	return near;
}

void powercc_flow_set_transport(struct powercc_flow *flow,
				const struct powercc_transport *transport)
{
	u64 gap_ns = powercc_permille(transport->timeout_ns, POWERCC_GAP_TIMEOUT_PERMILLE);

	spin_lock_bh(&flow->lock);
	flow->timeout_ns = transport->timeout_ns;
	flow->never_retries = !transport->timeout_ns || !transport->retries;
	flow->pacer.gap_max_ns = min_not_zero(gap_ns, POWERCC_GAP_MAX_NS);
	powercc_pacer_set_mtu(&flow->pacer, transport->mtu);
	spin_unlock_bh(&flow->lock);
}

/* For a flow that is zeroed but for its settings. @psn is that of the first packet. */
void powercc_flow_start(struct powercc_flow *flow, struct powercc_device *dev, u32 psn)
{
	u64 seq = powercc_psn_first_seq(psn);

	spin_lock_init(&flow->lock);
	hrtimer_setup(&flow->timer, flow_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	flow->next_seq = seq;
	flow->new_seq = seq;
	powercc_pacer_init(&flow->pacer, dev, &flow->params, seq);
	powercc_stats_init(&flow->stats, ktime_get_ns());
}

/**
 * powercc_flow_abandon() - drop what is held, as the connection has ended
 * @flow: The QP's flow.
 * @requests: powercc_flow_requests() from before the caller found that out. If a request has come
 *	since, it may be a new connection's, and nothing is done.
 * @sender_goes_on: The sender may build more packets, which are as useless. Else the flow closes.
 */
void powercc_flow_abandon(struct powercc_flow *flow, u32 requests, bool sender_goes_on)
{
	spin_lock_bh(&flow->lock);
	if (flow->state != POWERCC_FLOW_CLOSED && flow->requests == requests) {
		flow->state = sender_goes_on ? POWERCC_FLOW_DROPPING : POWERCC_FLOW_CLOSED;
		flow->drop_cause = POWERCC_COUNTER_dropped_on_qp_end;
		powercc_pacer_drop(&flow->pacer, flow->drop_cause);
	}
	spin_unlock_bh(&flow->lock);
}

/* Sends what is held if that is for @netdev, which it pins and which is going away. Needs RCU. */
void powercc_flow_leave(struct powercc_flow *flow, const struct net_device *netdev)
{
	const struct sk_buff *first;

	powercc_flow_lock(flow);
	first = skb_peek(&flow->pacer.queue);
	if (first && first->dev == netdev) {
		flow->state = POWERCC_FLOW_PASSING;
		powercc_flow_run(flow, ktime_get_ns());
	}
	powercc_flow_unlock(flow);
}

/* Sends what is held. Afterwards the flow takes no packet and its timer is off. Does not sleep. */
void powercc_flow_close(struct powercc_flow *flow)
{
	spin_lock_bh(&flow->lock);
	flow->state = POWERCC_FLOW_CLOSED;
	powercc_pacer_flush(&flow->pacer, &flow->params);
	spin_unlock_bh(&flow->lock);
	hrtimer_cancel(&flow->timer);
}
