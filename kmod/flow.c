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
#include "trace.h"

/* The sender's timer counts in ticks, and may fire this much after its timeout. */
#define TIMEOUT_SLACK_NS (2 * TICK_NSEC)

/* Takes the lock, and brings the law in line with the device's present settings. */
static const struct powercc_params *flow_lock(struct powercc_flow *flow) __acquires(&flow->lock)
{
	struct powercc_law *law = &flow->pacer.sender.law;
	const struct powercc_params *params;

	spin_lock_bh(&flow->lock);
	params = powercc_device_params(flow->pacer.dev);
	if (unlikely(flow->profile != params->profile)) {
		flow->profile = params->profile;
		powercc_law_init(law, params);
	}
	law->rate_bps = powercc_bound_rate(params, law->rate_bps);
	law->committed_bps = powercc_bound_rate(params, law->committed_bps);
	return params;
}

static void let_go(struct powercc_flow *flow, bool sender_rewinds, enum powercc_counter_id cause)
{
	if (sender_rewinds) {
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
static void flow_run(struct powercc_flow *flow, const struct powercc_params *params, u64 now_ns)
{
	u64 next_ns;

	if (flow->state == POWERCC_FLOW_PACING && !skb_queue_empty(&flow->pacer.queue) &&
	    now_ns >= silence_deadline_ns(flow))
		let_go(flow, times_out_soon(flow), POWERCC_COUNTER_dropped_on_silence);

	if (flow->state == POWERCC_FLOW_DROPPING) {
		powercc_pacer_drop(&flow->pacer, flow->drop_cause);
		return;
	}
	if (flow->state != POWERCC_FLOW_PACING) {
		powercc_pacer_flush(&flow->pacer);
		return;
	}

	next_ns = powercc_pacer_run(&flow->pacer, params, now_ns);
	if (next_ns == U64_MAX)
		return;

	next_ns = min(next_ns, silence_deadline_ns(flow));
	if (next_ns != flow->timer_ns) {
		flow->timer_ns = next_ns;
		hrtimer_start(&flow->timer, ns_to_ktime((s64)next_ns), HRTIMER_MODE_ABS_SOFT);
	}
}

static enum hrtimer_restart flow_timer(struct hrtimer *timer)
{
	struct powercc_flow *flow = container_of(timer, struct powercc_flow, timer);
	const struct powercc_params *params;

	rcu_read_lock();
	params = flow_lock(flow);
	flow_run(flow, params, ktime_get_ns());
	spin_unlock_bh(&flow->lock);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* The sender has gone back to @seq, and will build every later packet again. */
static void flow_rewind(struct powercc_flow *flow, const struct powercc_params *params, u64 seq)
{
	powercc_count(flow->pacer.dev, POWERCC_COUNTER_rewinds);
	powercc_pacer_drop(&flow->pacer, POWERCC_COUNTER_dropped_on_rewind);
	powercc_sender_rewind(&flow->pacer.sender, seq);
	if (!flow->nak_pending) {
		powercc_law_loss(&flow->pacer.sender.law, params);
		trace_powercc_rate(flow, params, true);
	}

	flow->rewinds = seq == flow->rewound_to && !flow->not_ready ? flow->rewinds + 1 : 1;
	flow->rewound_to = seq;
	flow->retrying = !flow->not_ready;
	flow->nak_pending = false;
	flow->not_ready = false;
	flow->state = POWERCC_FLOW_PACING;
}

/* Whether all that the sender ever built has been acknowledged. */
static bool flow_is_idle(const struct powercc_flow *flow)
{
	return flow->new_seq == flow->pacer.sender.snd_una;
}

/* Whether @seq belongs to the connection that the flow has been following. */
static bool flow_follows(const struct powercc_flow *flow, u64 seq)
{
	if (seq > flow->next_seq)
		return flow->may_skip;
	return flow->next_seq - seq <= POWERCC_REWIND_PACKETS_MAX;
}

static void flow_take(struct powercc_flow *flow, const struct powercc_params *params,
		      struct sk_buff *skb, const struct powercc_request *request, u64 seq)
{
	struct powercc_pacer *pacer = &flow->pacer;
	bool rewound = seq < flow->next_seq;
	u64 now_ns = ktime_get_ns();

	if (rewound)
		flow_rewind(flow, params, seq);
	else if (flow_is_idle(flow) && seq >= flow->new_seq)
		flow->state = POWERCC_FLOW_PACING;
	if (skb_queue_empty(&pacer->queue))
		flow->heard_ns = now_ns;

	WRITE_ONCE(flow->requests, flow->requests + 1);
	flow->next_seq = seq + 1;
	flow->new_seq = max(flow->new_seq, seq + 1);
	flow->may_skip = !request->bytes;
	powercc_pacer_hold(pacer, skb, seq, request);

	/*
	 * The sender gets nowhere: its peer is gone, or the QP is being destroyed and takes no more
	 * ACKs. It would refill the queue for ever, so try with this one packet and hold none.
	 */
	if (rewound && flow->rewinds >= POWERCC_REWINDS_MAX) {
		powercc_pacer_probe(pacer, now_ns);
		let_go(flow, flow->timeout_ns, POWERCC_COUNTER_dropped_on_silence);
	} else if (skb_queue_len(&pacer->queue) > POWERCC_HELD_PACKETS_MAX) {
		flow->state = POWERCC_FLOW_PASSING;
	}
	flow_run(flow, params, now_ns);
}

/**
 * powercc_flow_send() - hand over a QP's next request
 * @flow: The QP's flow.
 * @skb: The packet.
 * @request: What it is.
 *
 * Return: true if the flow has taken @skb; false if the flow is closed, or if the packet shows
 * that the QP has been connected anew.
 */
bool powercc_flow_send(struct powercc_flow *flow, struct sk_buff *skb,
		       const struct powercc_request *request)
{
	const struct powercc_params *params = flow_lock(flow);
	u64 seq = powercc_psn_to_seq(request->psn, flow->next_seq);
	/* With nothing to retransmit, going back is starting over. */
	bool restarts = seq < flow->next_seq && flow_is_idle(flow) &&
			flow->state == POWERCC_FLOW_PACING && skb_queue_empty(&flow->pacer.queue);
	bool takes = flow->state != POWERCC_FLOW_CLOSED && flow_follows(flow, seq) && !restarts;

	if (takes)
		flow_take(flow, params, skb, request, seq);
	spin_unlock_bh(&flow->lock);
	return takes;
}

static void flow_ack(struct powercc_flow *flow, const struct powercc_params *params, u64 ack_seq,
		     u64 time_ns)
{
	struct powercc_pacer *pacer = &flow->pacer;
	struct powercc_ack ack = {
		.now_ns = time_ns,
		.ack_seq = ack_seq,
		.app_limited = pacer->sender.snd_una >= pacer->backlogged_until,
	};

	powercc_count(pacer->dev, POWERCC_COUNTER_acks);
	if (flow->state == POWERCC_FLOW_PASSING && ack_seq > pacer->sender.snd_una)
		flow->state = POWERCC_FLOW_PACING;
	flow->retrying = false;

	if (powercc_sender_ack(&pacer->sender, params, ack))
		trace_powercc_rate(flow, params, false);
}

static void flow_nak(struct powercc_flow *flow, const struct powercc_params *params, u64 seq,
		     const struct powercc_response *response)
{
	bool not_ready = response->kind == POWERCC_RESPONSE_NOT_READY;
	struct powercc_pacer *pacer = &flow->pacer;

	powercc_count(pacer->dev, not_ready ? POWERCC_COUNTER_rnr_naks : POWERCC_COUNTER_naks);

	/* The receiver discards all until it gets @seq again. Without a timer, take no risk. */
	if (seq < pacer->sender.snd_nxt && (not_ready || !flow->retrying))
		let_go(flow, flow->timeout_ns, POWERCC_COUNTER_dropped_on_nak);

	/* A receiver that was not ready goes on to report the packet that it refused as missing. */
	flow->not_ready |= not_ready;
	if (flow->not_ready || flow->nak_pending) {
		powercc_sender_rewind(&pacer->sender, seq);
	} else {
		powercc_sender_nak(&pacer->sender, params, seq, response->time_ns);
		trace_powercc_rate(flow, params, true);
	}
	flow->nak_pending = true;
}

void powercc_flow_receive(struct powercc_flow *flow, const struct powercc_response *response)
{
	const struct powercc_params *params = flow_lock(flow);
	const struct powercc_sender *sender = &flow->pacer.sender;
	bool is_ack = response->kind == POWERCC_RESPONSE_ACK;
	u64 ack_seq = powercc_psn_to_seq(response->psn, sender->snd_una) + is_ack;

	if (flow->state != POWERCC_FLOW_CLOSED && powercc_sender_expects(sender, ack_seq)) {
		if (is_ack)
			flow_ack(flow, params, ack_seq, response->time_ns);
		else
			flow_nak(flow, params, ack_seq, response);
		flow->heard_ns = ktime_get_ns();
		flow_run(flow, params, flow->heard_ns);
	} else {
		powercc_count(flow->pacer.dev, POWERCC_COUNTER_acks_ignored);
	}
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

/* Names the flow's QP. @timeout_ns is its retransmit timeout, or 0 if it has none. */
void powercc_flow_pair(struct powercc_flow *flow, u32 qpn, u64 timeout_ns)
{
	spin_lock_bh(&flow->lock);
	flow->qpn = qpn;
	flow->timeout_ns = timeout_ns;
	/* Two packets in each timeout: one ACK may be late without costing a retry. */
	flow->pacer.gap_max_ns =
		timeout_ns ? min(timeout_ns / 2, POWERCC_GAP_MAX_NS) : POWERCC_GAP_MAX_NS;
	spin_unlock_bh(&flow->lock);
}

/* @psn is that of the first packet. */
void powercc_flow_init(struct powercc_flow *flow, struct powercc_device *dev, u32 psn)
{
	u64 seq = powercc_psn_first_seq(psn);

	memset(flow, 0, sizeof(*flow));
	spin_lock_init(&flow->lock);
	hrtimer_init(&flow->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	flow->timer.function = flow_timer;
	flow->next_seq = seq;
	flow->new_seq = seq;
	/* No profile: the first event starts the law. */
	flow->profile = U64_MAX;
	powercc_pacer_init(&flow->pacer, dev, seq);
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

/* Sends what is held. Afterwards the flow takes no packet and its timer is off. Does not sleep. */
void powercc_flow_close(struct powercc_flow *flow)
{
	spin_lock_bh(&flow->lock);
	flow->state = POWERCC_FLOW_CLOSED;
	powercc_pacer_flush(&flow->pacer);
	spin_unlock_bh(&flow->lock);
	hrtimer_cancel(&flow->timer);
}
