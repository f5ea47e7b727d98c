// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Tracks a go-back-N sender (rxe) that does not know that its packets are being held.
 *
 * Holding packets is the back-pressure, but a sender that is blocked by it cannot retransmit, and
 * its QP cannot be destroyed. So whenever the held packets have become useless, the flow stops
 * pacing: it drops them if the sender is certain to build them again, and otherwise sends them.
 */
#include <linux/jiffies.h>

#include <transport/psn.h>

#include "flow.h"
#include "port.h"

/* Packets held for one flow. Soft-RoCE stops at 65; a sender that does not is let through. */
#define POWERCC_HELD_PACKETS_MAX 256

/*
 * How far back, in packets, a retransmission may start. Soft-RoCE keeps about 128 in flight.
 * A longer jump is taken for a new connection.
 */
#define POWERCC_REWIND_PACKETS_MAX 4096

/* The longest that packets are held with no response from the peer. */
#define POWERCC_SILENCE_MAX_NS (1ULL * NSEC_PER_SEC)

/* After this many retransmissions in a row from the same packet, the flow stops pacing. */
#define POWERCC_REWINDS_MAX 3

/* A retransmission is built in one go, so a request after such a pause is no part of one. */
#define CAUGHT_UP_PAUSE_NS (100 * NSEC_PER_MSEC)

/* The sender's timer counts in ticks, and may fire this much after its timeout. */
#define TIMEOUT_SLACK_NS (2 * TICK_NSEC)

static void stop_pacing(struct softroce_flow *flow, bool sender_retransmits,
			enum powercc_counter_id cause)
{
	if (sender_retransmits && !flow->core.params.observe_only) {
		flow->state = SOFTROCE_FLOW_DROPPING;
		flow->drop_cause = cause;
	} else {
		flow->state = SOFTROCE_FLOW_PASSING;
	}
}

static bool times_out_soon(const struct softroce_flow *flow)
{
	return flow->timeout_ns && flow->timeout_ns < POWERCC_SILENCE_MAX_NS;
}

/* By then the sender has timed out, and only our holding keeps it from retransmitting. */
static u64 silence_deadline_ns(const struct softroce_flow *flow)
{
	if (!times_out_soon(flow))
		return flow->silent_since_ns + POWERCC_SILENCE_MAX_NS;
	return flow->silent_since_ns + flow->timeout_ns + TIMEOUT_SLACK_NS;
}

/* Drops, flushes or paces the held packets, by the flow's state, and sets the timer. */
static void release_packets(struct softroce_flow *flow, u64 now_ns)
{
	u64 next_ns;

	if (flow->state == SOFTROCE_FLOW_PACING && !skb_queue_empty(&flow->pacer.queue) &&
	    now_ns >= silence_deadline_ns(flow))
		stop_pacing(flow, times_out_soon(flow), POWERCC_COUNTER_dropped_on_silence);

	if (flow->state == SOFTROCE_FLOW_DROPPING) {
		softroce_pacer_drop(&flow->pacer, &flow->core, flow->drop_cause);
		return;
	}
	if (flow->state != SOFTROCE_FLOW_PACING || flow->core.params.observe_only ||
	    !flow->core.params.enable) {
		softroce_pacer_flush(&flow->pacer, &flow->core);
		return;
	}

	next_ns = softroce_pacer_run(&flow->pacer, &flow->core, now_ns);
	if (next_ns == U64_MAX)
		return;

	next_ns = min(next_ns, silence_deadline_ns(flow));
	/* Usually a turn comes first, so the timer is left to fire early. */
	if (!hrtimer_is_queued(&flow->timer) ||
	    next_ns < ktime_to_ns(hrtimer_get_expires(&flow->timer)))
		hrtimer_start(&flow->timer, ns_to_ktime((s64)next_ns), HRTIMER_MODE_ABS_SOFT);
}

static enum powercc_limit present_limit(const struct softroce_flow *flow)
{
	const struct powercc_sender *sender = &flow->pacer.sender;

	if (flow->state == SOFTROCE_FLOW_DROPPING &&
	    flow->drop_cause == POWERCC_COUNTER_dropped_on_qp_end)
		return POWERCC_LIMIT_APPLICATION;
	if (sender->snd_una < flow->recovery_seq ||
	    (flow->state == SOFTROCE_FLOW_DROPPING && !flow->not_ready))
		return POWERCC_LIMIT_LOSS;
	if (skb_queue_empty(&flow->pacer.queue))
		return POWERCC_LIMIT_APPLICATION;
	return flow->pacer.capped ? POWERCC_LIMIT_CAP : POWERCC_LIMIT_RATE;
}

/* Ends every event: sends what may leave, and notes what holds back the rest. Needs the lock. */
static void flow_run(struct softroce_flow *flow, u64 now_ns)
{
	const struct softroce_pacer *pacer = &flow->pacer;
	enum powercc_limit limit;
	u64 window_ns = U64_MAX;

	release_packets(flow, now_ns);
	softroce_totals_hold(&flow->totals, &flow->core, !skb_queue_empty(&pacer->queue), now_ns);

	limit = present_limit(flow);
	if (limit != POWERCC_LIMIT_LOSS && !skb_queue_empty(&pacer->queue))
		window_ns = pacer->window_ns;
	if (limit != flow->core.stats.limit || window_ns != flow->core.stats.window_ns)
		powercc_stats_set_limit(&flow->core.stats, now_ns, limit, window_ns);
}

static void lock_and_run(struct softroce_flow *flow)
{
	powercc_flow_lock(&flow->core);
	flow_run(flow, ktime_get_ns());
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

/* Takes the lock of the flow's peer, for an event at @time_ns. Returns that event for the law. */
static struct powercc_ack begin_event(struct softroce_flow *flow, u64 time_ns)
	__acquires(&flow->core.control->lock)
{
	softroce_peer_lock(softroce_peer_of(&flow->core));
	flow->event_ns = max(flow->event_ns, time_ns);
	return (struct powercc_ack){ .now_ns = powercc_control_event_ns(flow->core.control,
									time_ns) };
}

static void end_event(struct softroce_flow *flow) __releases(&flow->core.control->lock)
{
	softroce_peer_unlock(softroce_peer_of(&flow->core));
}

/* Whether all that the sender ever built has been acknowledged. */
static bool flow_is_idle(const struct softroce_flow *flow)
{
	return flow->new_seq <= flow->pacer.sender.snd_una;
}

/* The end of all that the sender has built. @new_seq misses a READ from before the MTU was known. */
static u64 built_seq(const struct softroce_flow *flow)
{
	return max(flow->new_seq, flow->pacer.sender.snd_max);
}

/* Whether the flow holds nothing and is not in loss recovery, so flow_run() can be skipped. */
static bool flow_is_on_fast_path(const struct softroce_flow *flow)
{
	return flow->state == SOFTROCE_FLOW_PACING && skb_queue_empty(&flow->pacer.queue) &&
	       flow->core.stats.limit == POWERCC_LIMIT_APPLICATION;
}

/* The sender has gone back to @seq, and will build every later packet again. */
static void flow_rewind(struct softroce_flow *flow, u64 seq, u64 now_ns)
{
	bool stuck = (u32)seq == flow->rewound_to && !flow->not_ready && !flow_is_idle(flow);
	struct powercc_sender *sender = &flow->pacer.sender;
	struct powercc_ack ack;

	flow->core.stats.rewinds++;
	powercc_count(flow->core.dev, POWERCC_COUNTER_rewinds);
	softroce_pacer_drop(&flow->pacer, &flow->core, POWERCC_COUNTER_dropped_on_rewind);

	ack = begin_event(flow, now_ns);
	if (flow->nak_pending) {
		powercc_sender_rewind(sender, seq);
	} else {
		flow->recovery_seq = sender->snd_max;
		if (powercc_sender_timeout(sender, seq, &ack))
			powercc_flow_note_loss(&flow->core, POWERCC_EVENT_TIMEOUT, &ack);
	}
	end_event(flow);

	flow->rewinds_in_row = stuck ? min(flow->rewinds_in_row + 1, POWERCC_REWINDS_MAX) : 1;
	flow->rewound_to = seq;
	flow->retrying |= !flow->not_ready;
	flow->pacer.unconfirmed = true;
	flow->nak_pending = false;
	flow->not_ready = false;
	flow->state = SOFTROCE_FLOW_PACING;
}

/* Whether @seq belongs to the connection that the flow has been following. */
static bool flow_follows(const struct softroce_flow *flow, u64 seq)
{
	const struct softroce_pacer *pacer = &flow->pacer;
	/* Responses go on after a lost one, and the READ is then asked for again from there. */
	u64 reach = POWERCC_REWIND_PACKETS_MAX + softroce_pacer_psns(pacer, pacer->read_bytes);

	return (seq <= flow->next_seq || flow->may_skip) &&
	       seq + reach >= min(flow->next_seq, pacer->sender.snd_una);
}

static enum softroce_verdict flow_take(struct softroce_flow *flow, struct sk_buff *skb,
				       const struct softroce_request *request, u64 seq)
{
	struct softroce_pacer *pacer = &flow->pacer;
	/* Nothing can be retried from the middle of a READ that has not left. */
	bool rewound = seq < flow->next_seq && !softroce_pacer_holds_before(pacer, seq);
	u64 now_ns = ktime_get_ns();

	if (rewound) {
		flow_rewind(flow, seq, now_ns);
	} else if (flow_is_idle(flow) && seq >= flow->new_seq) {
		flow->state = SOFTROCE_FLOW_PACING;
		if (flow->requests && now_ns > flow->event_ns + CAUGHT_UP_PAUSE_NS)
			powercc_reads_caught_up(&pacer->reads, seq);
	}
	if (rewound || seq > flow->gap_seq + POWERCC_UNACKED_PSNS_MAX)
		flow->gap_seq = 0;
	if (skb_queue_empty(&pacer->queue))
		flow->silent_since_ns = now_ns;

	WRITE_ONCE(flow->requests, flow->requests + 1);
	if (seq >= built_seq(flow))
		softroce_totals_request(&flow->totals, &flow->core, request);
	flow->next_seq = seq + softroce_pacer_psns(pacer, softroce_read_bytes(request));
	flow->new_seq = max(flow->new_seq, flow->next_seq);
	flow->may_skip = softroce_read_bytes(request) && !pacer->mtu;

	if (flow->core.params.observe_only) {
		/* First, as packets from before the setting changed may still be held. */
		flow_run(flow, now_ns);
		if (softroce_pacer_pass(pacer, &flow->core, seq, request))
			return SOFTROCE_PASSED;
	}
	softroce_pacer_hold(pacer, skb, seq, request);

	/*
	 * The sender makes no progress: its peer is gone, or the QP is being destroyed and accepts
	 * no more ACKs. It would refill the queue for ever, so send this one packet and hold no
	 * more. A QP that never retries must be reconnecting, and needs the other packets too.
	 */
	if (rewound && flow->rewinds_in_row >= POWERCC_REWINDS_MAX &&
	    !flow->core.params.observe_only) {
		softroce_pacer_probe(pacer, &flow->core);
		stop_pacing(flow, !pacer->never_retries, POWERCC_COUNTER_dropped_on_silence);
	} else if (skb_queue_len(&pacer->queue) > POWERCC_HELD_PACKETS_MAX) {
		flow->state = SOFTROCE_FLOW_PASSING;
	}
	flow_run(flow, now_ns);
	return SOFTROCE_TAKEN;
}

/*
 * If everything is acknowledged, an earlier PSN means a new connection. The exception is a READ or
 * an atomic: later requests are acknowledged even if its response was lost. An ACK may also have
 * come too late for the sender, and a new flow would not know where its READs were cut.
 */
static bool flow_restarts(const struct softroce_flow *flow, const struct softroce_request *request,
			  u64 seq)
{
	return !request->needs_response && seq < flow->next_seq &&
	       seq >= flow->pacer.reads.cut_end && flow_is_idle(flow) &&
	       flow->state == SOFTROCE_FLOW_PACING && skb_queue_empty(&flow->pacer.queue);
}

/* Hands over a QP's next request. */
enum softroce_verdict softroce_flow_send(struct softroce_flow *flow, struct sk_buff *skb,
					 const struct softroce_request *request)
{
	enum softroce_verdict verdict = SOFTROCE_REFUSED;
	u64 seq;

	powercc_flow_lock(&flow->core);
	seq = powercc_psn_to_seq(request->psn, flow->next_seq);
	if (flow->state != SOFTROCE_FLOW_CLOSED && flow_follows(flow, seq) &&
	    !flow_restarts(flow, request, seq))
		verdict = flow_take(flow, skb, request, seq);
	powercc_flow_unlock(&flow->core);
	return verdict;
}

static void flow_ack(struct softroce_flow *flow, u64 ack_seq,
		     const struct softroce_response *response)
{
	struct powercc_sender *sender = &flow->pacer.sender;
	struct powercc_ack ack;
	bool new_rate;

	powercc_count(flow->core.dev, POWERCC_COUNTER_acks);
	if (flow->state == SOFTROCE_FLOW_PASSING && ack_seq > sender->snd_una)
		flow->state = SOFTROCE_FLOW_PACING;
	flow->retrying = false;

	ack = begin_event(flow, response->time_ns);
	sender->peer->marked |= response->marked;
	new_rate = powercc_sender_ack(sender, ack_seq, response->time_ns, &ack);
	if (ack.rtt_ns)
		powercc_flow_note_sample(&flow->core, &ack, new_rate);
	end_event(flow);
}

static void flow_nak(struct softroce_flow *flow, u64 seq, const struct softroce_response *response)
{
	bool not_ready = response->kind == SOFTROCE_RESPONSE_NOT_READY;
	struct powercc_sender *sender = &flow->pacer.sender;
	struct powercc_ack ack;

	powercc_count(flow->core.dev, not_ready ? POWERCC_COUNTER_rnr_naks : POWERCC_COUNTER_naks);
	flow->core.stats.naks += !not_ready;

	/* The receiver discards all until @seq comes again. Drop only if the QP has a timeout. */
	if (seq < sender->snd_nxt && (not_ready || !flow->retrying))
		stop_pacing(flow, flow->timeout_ns, POWERCC_COUNTER_dropped_on_nak);
	flow->retrying |= !not_ready;

	flow->not_ready |= seq == flow->refused_seq;
	ack = begin_event(flow, response->time_ns);
	if (flow->not_ready || flow->nak_pending) {
		powercc_sender_rewind(sender, seq);
	} else {
		flow->recovery_seq = sender->snd_max;
		if (powercc_sender_nak(sender, seq, &ack))
			powercc_flow_note_loss(&flow->core, POWERCC_EVENT_NAK, &ack);
	}
	end_event(flow);
	flow->nak_pending = true;
}

/* A NAK that was queued for pairing may have had its retransmission by now. */
static bool nak_is_stale(const struct softroce_flow *flow, const struct softroce_response *response)
{
	return flow->retrying && response->time_ns < flow->event_ns;
}

/* That retransmission looked like a needless one, but a packet was lost. */
static void flow_stale_nak(struct softroce_flow *flow, u64 seq,
			   const struct softroce_response *response)
{
	struct powercc_ack ack;

	powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
	if (seq == flow->refused_seq)
		return;

	ack = begin_event(flow, response->time_ns);
	if (powercc_sender_late_nak(&flow->pacer.sender, &ack))
		powercc_flow_note_loss(&flow->core, POWERCC_EVENT_TIMEOUT, &ack);
	end_event(flow);
}

void softroce_flow_receive(struct softroce_flow *flow, const struct softroce_response *response)
{
	const struct powercc_sender *sender = &flow->pacer.sender;
	bool is_data = response->kind == SOFTROCE_RESPONSE_DATA;
	bool is_ack = is_data || response->kind == SOFTROCE_RESPONSE_ACK;
	u64 ack_seq;

	powercc_flow_lock(&flow->core);
	ack_seq = powercc_psn_to_seq(response->psn, sender->snd_una) + is_ack;
	if (response->kind == SOFTROCE_RESPONSE_NOT_READY)
		flow->refused_seq = ack_seq;

	if (flow->state == SOFTROCE_FLOW_CLOSED || !powercc_sender_expects(sender, ack_seq)) {
		powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
	} else if (is_data && ack_seq > sender->snd_nxt) {
		/* From before the QP went back. It shows only that the peer is there. */
		powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
		flow->silent_since_ns = ktime_get_ns();
	} else if (!is_ack && nak_is_stale(flow, response)) {
		flow_stale_nak(flow, ack_seq, response);
	} else {
		if (is_data && ack_seq > sender->snd_una + 1 &&
		    sender->snd_una < flow->pacer.reads.cut_end)
			flow->gap_seq = ack_seq;
		if (is_ack)
			flow_ack(flow, ack_seq, response);
		else
			flow_nak(flow, ack_seq, response);
		softroce_totals_deliver(&flow->totals, &flow->core, ack_seq, built_seq(flow));
		softroce_pacer_touch(&flow->pacer, ack_seq, response->time_ns);
		if (!is_ack || !flow_is_on_fast_path(flow)) {
			flow->silent_since_ns = ktime_get_ns();
			flow_run(flow, flow->silent_since_ns);
		}
	}
	powercc_flow_unlock(&flow->core);
}

/* A CNP carries no PSN and no timestamp, so the mark is applied to the peer's next RTT sample. */
void softroce_flow_notify(struct softroce_flow *flow)
{
	spin_lock_bh(&flow->core.lock);
	spin_lock(&flow->core.control->lock);
	softroce_peer_of(&flow->core)->shared.marked = true;
	spin_unlock(&flow->core.control->lock);
	powercc_count(flow->core.dev, POWERCC_COUNTER_cnps_received);
	spin_unlock_bh(&flow->core.lock);
}

/* Whether @psn is among those that the flow's sender has lately used. */
bool softroce_flow_is_near(struct softroce_flow *flow, u32 psn)
{
	bool near;

	spin_lock_bh(&flow->core.lock);
	near = flow_follows(flow, powercc_psn_to_seq(psn, flow->next_seq));
	spin_unlock_bh(&flow->core.lock);
	return near;
}

static void set_transport(struct softroce_flow *flow, const struct softroce_transport *transport)
{
	flow->timeout_ns = transport->timeout_ns;
	spin_lock(&flow->core.control->lock);
	softroce_pacer_set_transport(&flow->pacer, transport);
	spin_unlock(&flow->core.control->lock);
	flow->pacer.unconfirmed = false;
}

/* When the flow is paired. */
void softroce_flow_set_transport(struct softroce_flow *flow,
				 const struct softroce_transport *transport)
{
	spin_lock_bh(&flow->core.lock);
	set_transport(flow, transport);
	spin_unlock_bh(&flow->core.lock);
}

/* The QP has been looked up again. @requests is as for softroce_flow_abandon(). Needs RCU. */
void softroce_flow_confirm(struct softroce_flow *flow, u32 requests,
			   const struct softroce_transport *transport)
{
	powercc_flow_lock(&flow->core);
	if (flow->state != SOFTROCE_FLOW_CLOSED && flow->requests == requests) {
		bool waited = flow->pacer.unconfirmed;

		set_transport(flow, transport);
		if (waited)
			flow_run(flow, ktime_get_ns());
	}
	powercc_flow_unlock(&flow->core);
}

/* Whether held packets may be waiting for softroce_flow_confirm(). */
bool softroce_flow_awaits_lookup(struct softroce_flow *flow)
{
	bool awaits;

	spin_lock_bh(&flow->core.lock);
	awaits = flow->pacer.unconfirmed && flow->pacer.may_cut &&
		 !skb_queue_empty(&flow->pacer.queue);
	spin_unlock_bh(&flow->core.lock);
	return awaits;
}

/*
 * Whether the sender may yet ask again for a READ that was cut, which works only through this flow.
 * Each request that the application posts postpones the timeout, so a known loss counts until it is
 * repaired. The time is for a response that was lost after it had passed us.
 */
static bool flow_is_needed(const struct softroce_flow *flow)
{
	const struct softroce_pacer *pacer = &flow->pacer;

	if (flow->state == SOFTROCE_FLOW_CLOSED || !pacer->reads.cut_end)
		return false;
	return flow->gap_seq || pacer->sender.snd_una < pacer->reads.cut_end ||
	       ktime_get_ns() < pacer->cut_ns + 2 * flow->timeout_ns + POWERCC_GAP_MAX_NS;
}

bool softroce_flow_is_needed(struct softroce_flow *flow)
{
	bool needed;

	spin_lock_bh(&flow->core.lock);
	needed = flow_is_needed(flow);
	spin_unlock_bh(&flow->core.lock);
	return needed;
}

/* For a zeroed flow, whose first packet has @psn. See powercc_flow_init() and powercc_flow_add(). */
int softroce_flow_add(struct softroce_flow *flow, struct softroce_port *port,
		      const struct powercc_path *path, u32 psn, struct softroce_flow *predecessor)
{
	u64 seq = powercc_psn_first_seq(psn);
	struct softroce_peer *peer;
	int err;

	powercc_flow_init(&flow->core, port->dev, path, predecessor ? &predecessor->core : NULL);
	peer = softroce_peer_get(&port->peers, &flow->core);
	if (!peer)
		return -ENOMEM;

	flow->core.control = &peer->control;
	hrtimer_setup(&flow->timer, flow_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	flow->next_seq = seq;
	flow->new_seq = seq;
	flow->totals.delivered_seq = seq;
	softroce_pacer_init(&flow->pacer, &flow->core, seq);

	/* A peer that had no flow has missed any change of the settings. */
	spin_lock_bh(&peer->control.lock);
	if (softroce_peer_configure(peer, &flow->core))
		powercc_flow_note_state(&flow->core);
	spin_unlock_bh(&peer->control.lock);

	err = powercc_flow_add(&flow->core);
	if (err)
		softroce_peer_put(peer);
	return err;
}

/* Called once, for a closed flow. */
void softroce_flow_remove(struct softroce_flow *flow)
{
	powercc_flow_remove(&flow->core);
	softroce_peer_put(softroce_peer_of(&flow->core));
}

static void leave_peer(struct softroce_flow *flow, struct softroce_peer *next)
{
	struct softroce_peer *peer = softroce_peer_of(&flow->core);

	softroce_peer_lock(peer);
	powercc_sender_move(&flow->pacer.sender, &next->shared, ktime_get_ns());
	softroce_peer_unlock(peer);
}

/* Afterwards the flow takes no packet, and the peer's other flows need not share with it. */
static void flow_close(struct softroce_flow *flow)
{
	flow->state = SOFTROCE_FLOW_CLOSED;
	flow->pacer.unconfirmed = false;
	softroce_pacer_flush(&flow->pacer, &flow->core);
	softroce_totals_hold(&flow->totals, &flow->core, false, ktime_get_ns());
	leave_peer(flow, softroce_peer_of(&flow->core));
}

/*
 * Without memory this returns false. The flow then closes, and the QP's next packet tries to start a
 * new one. A flow that has cut READs stays as it is.
 */
static bool change_peer(struct softroce_flow *flow)
{
	struct softroce_peer *old = softroce_peer_of(&flow->core);
	struct softroce_peer *peer = softroce_peer_get(old->table, &flow->core);

	if (!peer) {
		if (!flow->pacer.reads.cut_end)
			flow_close(flow);
		return false;
	}
	leave_peer(flow, peer);
	powercc_flow_set_control(&flow->core, &peer->control);
	softroce_peer_put(old);
	return true;
}

void softroce_flow_configured(struct powercc_flow *core, bool restart)
{
	struct softroce_flow *flow = container_of(core, struct softroce_flow, core);
	struct softroce_peer *peer = softroce_peer_of(core);

	if (flow->state == SOFTROCE_FLOW_CLOSED)
		return;

	if (!softroce_peer_suits(peer, core)) {
		if (!change_peer(flow))
			return;
	} else if (restart) {
		leave_peer(flow, peer);
	}

	peer = softroce_peer_of(core);
	softroce_peer_lock(peer);
	flow->pacer.sender.line_rate_bps = core->params.line_rate_bps;
	softroce_peer_configure(peer, core);
	powercc_flow_note_state(core);
	softroce_peer_unlock(peer);

	if (core->params.observe_only && flow->state == SOFTROCE_FLOW_DROPPING)
		flow->state = SOFTROCE_FLOW_PASSING;
	/* It may have lost its place among the flows that wait for a turn. */
	if (!skb_queue_empty(&flow->pacer.queue))
		hrtimer_start(&flow->timer, 0, HRTIMER_MODE_ABS_SOFT);
}

void softroce_flow_run(struct powercc_flow *core)
{
	flow_run(container_of(core, struct softroce_flow, core), ktime_get_ns());
}

struct powercc_progress softroce_flow_progress(const struct powercc_flow *core)
{
	const struct softroce_pacer *pacer = &container_of(core, struct softroce_flow, core)->pacer;
	const struct powercc_peer *peer = pacer->sender.peer;

	return (struct powercc_progress){
		.ack_seq = peer->acked_bytes,
		.snd_nxt = peer->sent_bytes,
		.sharing_flows = peer->busy_qps,
		.inflight_bytes = pacer->sender.inflight_bytes,
		.sent_bytes = pacer->sent_bytes,
		.held_packets = skb_queue_len(&pacer->queue),
		.whole_reads = pacer->whole_reads,
	};
}

/**
 * softroce_flow_abandon() - drop what is held, as the connection has ended
 * @flow: The QP's flow.
 * @requests: softroce_flow_requests() from before the caller found that out. If a request has come
 *	since, it may be a new connection's, and nothing is done.
 * @sender_continues: Keep dropping what the sender still builds. If false, the flow closes.
 */
void softroce_flow_abandon(struct softroce_flow *flow, u32 requests, bool sender_continues)
{
	spin_lock_bh(&flow->core.lock);
	if (flow->state != SOFTROCE_FLOW_CLOSED && flow->requests == requests) {
		flow->state = sender_continues ? SOFTROCE_FLOW_DROPPING : SOFTROCE_FLOW_CLOSED;
		flow->drop_cause = POWERCC_COUNTER_dropped_on_qp_end;
		softroce_pacer_drop(&flow->pacer, &flow->core, flow->drop_cause);
		softroce_totals_hold(&flow->totals, &flow->core, false, ktime_get_ns());
		leave_peer(flow, softroce_peer_of(&flow->core));
	}
	spin_unlock_bh(&flow->core.lock);
}

/* Held packets pin their netdev, so send them if it is @netdev, which is going away. Needs RCU. */
void softroce_flow_leave(struct softroce_flow *flow, const struct net_device *netdev)
{
	const struct sk_buff *first;

	powercc_flow_lock(&flow->core);
	first = skb_peek(&flow->pacer.queue);
	if (first && first->dev == netdev) {
		flow->state = SOFTROCE_FLOW_PASSING;
		flow_run(flow, ktime_get_ns());
	}
	powercc_flow_unlock(&flow->core);
}

/* Closes the flow if its device is disabled and the QP can do without it, and says so. Needs RCU. */
bool softroce_flow_retire(struct softroce_flow *flow)
{
	bool retires;

	powercc_flow_lock(&flow->core);
	retires = !flow->core.params.enable && !flow_is_needed(flow);
	if (retires)
		flow_close(flow);
	powercc_flow_unlock(&flow->core);
	return retires;
}

/* Sends what is held. Afterwards the flow takes no packet and its timer is off. Does not sleep. */
void softroce_flow_close(struct softroce_flow *flow)
{
	spin_lock_bh(&flow->core.lock);
	flow_close(flow);
	spin_unlock_bh(&flow->core.lock);
	hrtimer_cancel(&flow->timer);
}
