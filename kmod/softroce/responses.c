// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Makes a flow's responses safe for its sender, and tells the transport what they show. */
#include <net/inet_ecn.h>

#include <transport/responses.h>

#include "icrc.h"
#include "responses.h"
#include "rewrite.h"
#include "timers.h"

static void flow_ack(struct softroce_flow *flow, enum powercc_direction direction, u64 ack_seq,
		     bool marked, u64 time_ns)
{
	struct powercc_sender *sender = &flow->pacer.sender;
	struct powercc_ack ack;
	bool new_rate;

	powercc_count(flow->core.dev, POWERCC_COUNTER_acks);
	if (ack_seq > sender->snd_una) {
		flow->retrying = false;
		if (flow->state == SOFTROCE_FLOW_PASSING)
			flow->state = SOFTROCE_FLOW_PACING;
	}

	ack = softroce_begin_event(flow, direction, time_ns);
	sender->pacers[direction].marked |= marked;
	new_rate = powercc_sender_ack(sender, direction, ack_seq, time_ns, &ack);
	if (ack.rtt_ns)
		powercc_flow_note_sample(&flow->core, softroce_control(flow, direction), &ack,
					 new_rate);
	softroce_end_event(flow);
}

/* All from @seq on will be sent again. The sender is about to do so if it @goes_back. */
static void flow_lose(struct softroce_flow *flow, u64 seq, bool goes_back, u64 time_ns)
{
	enum powercc_direction direction = softroce_direction_at(flow, seq);
	struct powercc_sender *sender = &flow->pacer.sender;
	struct powercc_ack ack;

	/* Nothing that leaves until then is of any use. Drop only if the QP has a timeout. */
	if (goes_back && seq < sender->snd_nxt)
		softroce_flow_stop_pacing(
			flow, flow->pacer.transport.timeout_ns && !flow->core.params.observe_only,
			POWERCC_COUNTER_dropped_on_nak);

	flow->not_ready |= seq == flow->not_ready_seq;
	ack = softroce_begin_event(flow, direction, time_ns);
	if (flow->not_ready || flow->nak_pending) {
		powercc_sender_rewind(sender, seq);
	} else {
		flow->recovery_seq = sender->snd_max;
		if (powercc_sender_nak(sender, direction, seq, &ack))
			powercc_flow_note_loss(&flow->core, softroce_control(flow, direction),
					       POWERCC_EVENT_NAK, &ack);
	}
	softroce_end_event(flow);
	flow->nak_pending = true;
}

static void flow_nak(struct softroce_flow *flow, u64 seq, bool not_ready, u64 time_ns)
{
	powercc_count(flow->core.dev, not_ready ? POWERCC_COUNTER_rnr_naks : POWERCC_COUNTER_naks);
	flow->core.stats.naks += !not_ready;

	flow_lose(flow, seq, not_ready || !flow->retrying, time_ns);
	flow->retrying |= !not_ready;
}

/* A later response has come before the one at @seq. Only the first such says anything new. */
static void flow_gap(struct softroce_flow *flow, u64 seq, bool goes_back, u64 time_ns)
{
	if (flow->retrying) {
		powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
		return;
	}

	powercc_count(flow->core.dev, POWERCC_COUNTER_read_gaps);
	flow_lose(flow, seq, goes_back, time_ns);
	flow->retrying = true;
}

/* Whether the flow holds nothing and is not in loss recovery, so that it need not run. */
static bool flow_is_on_fast_path(const struct softroce_flow *flow)
{
	return flow->state == SOFTROCE_FLOW_PACING && skb_queue_empty(&flow->pacer.queue) &&
	       flow->core.stats.limit == POWERCC_LIMIT_APPLICATION && !flow->nak_pending;
}

static void flow_learn(struct softroce_flow *flow, const struct powercc_roce *response, u64 seq,
		       const struct powercc_ruling *ruling, u64 time_ns)
{
	const struct powercc_sender *sender = &flow->pacer.sender;
	bool is_data = response->kind == POWERCC_ROCE_READ_DATA;
	bool is_ack = is_data || response->kind == POWERCC_ROCE_ACK;
	/* Nothing counts as delivered beyond a missing response. */
	u64 ack_seq = min(seq + is_ack, powercc_reads_awaited_seq(&flow->pacer.reads));

	if (response->kind == POWERCC_ROCE_RNR_NAK && !ruling->lost)
		flow->not_ready_seq = seq;

	if (response->kind == POWERCC_ROCE_FATAL_NAK || seq + is_ack > sender->snd_max ||
	    !powercc_sender_expects(sender, ack_seq)) {
		powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
		return;
	}

	if (ruling->lost) {
		if (ack_seq > sender->snd_una)
			flow_ack(flow, softroce_direction_at(flow, ack_seq - 1), ack_seq, false,
				 time_ns);
		flow_gap(flow, ack_seq, ruling->action == POWERCC_RESPONSE_GO_BACK, time_ns);
	} else if (is_ack) {
		flow_ack(flow, ruling->answers ? POWERCC_INBOUND : POWERCC_OUTBOUND, ack_seq,
			 is_data && INET_ECN_is_ce(response->traffic_class), time_ns);
	} else {
		flow_nak(flow, ack_seq, response->kind == POWERCC_ROCE_RNR_NAK, time_ns);
	}
	softroce_totals_deliver(&flow->totals, &flow->core, ack_seq, flow->new_seq);
}

/* An observed QP is left as it is, unless it has READs that were cut before. */
static struct powercc_ruling judge(const struct softroce_flow *flow,
				   const struct powercc_roce *response, u64 seq)
{
	const struct softroce_pacer *pacer = &flow->pacer;
	const struct powercc_requester requester = {
		.next_seq = flow->next_seq,
		.sent_seq = pacer->sender.snd_max,
		.retrying = flow->retrying,
		.rnr_retries = pacer->transport.rnr_retries,
	};
	struct powercc_ruling ruling = powercc_response_judge(
		&pacer->reads, requester,
		(struct powercc_response){ response->kind, response->opcode, seq });

	if (flow->core.params.observe_only && !powercc_reads_has_cuts(&pacer->reads) &&
	    ruling.action != POWERCC_RESPONSE_GO_BACK)
		ruling.action = POWERCC_RESPONSE_PASS;
	return ruling;
}

/*
 * rxe drops a packet with a wrong ICRC, so we must not act on it or repair it. That takes time to
 * check, so an ACK is trusted, and data that no later piece can push out of the responder's memory.
 */
static bool needs_icrc(const struct softroce_flow *flow, const struct powercc_roce *response,
		       const struct powercc_ruling *ruling)
{
	const struct softroce_pacer *pacer = &flow->pacer;

	if (response->kind >= POWERCC_ROCE_NAK || ruling->lost ||
	    ruling->action != POWERCC_RESPONSE_PASS)
		return true;
	return ruling->in_order &&
	       (powercc_reads_has_cuts(&pacer->reads) ||
		(softroce_is_paced(&flow->core) && softroce_retransmits(&pacer->transport)));
}

/* Returns whether the sender is to get the packet. Without memory, it counts as lost on its way. */
static bool flow_receive(struct softroce_flow *flow, struct sk_buff *skb,
			 const struct powercc_roce *response, u64 time_ns)
{
	u64 seq = powercc_psn_to_seq(response->psn, flow->pacer.sender.snd_una);
	const struct powercc_ruling ruling = judge(flow, response, seq);
	bool passes = ruling.action != POWERCC_RESPONSE_WITHHOLD;

	if (needs_icrc(flow, response, &ruling) &&
	    !(softroce_icrc_is_right(skb) && softroce_clear_checksum(skb))) {
		powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
		return false;
	}
	if (ruling.action != POWERCC_RESPONSE_PASS) {
		powercc_count(flow->core.dev, POWERCC_COUNTER_responses_corrected);
		if (passes && !softroce_rewrite_response(skb, &ruling))
			return false;
	}

	softroce_timers_check_silence(flow, time_ns);
	if (ruling.answers)
		powercc_reads_respond(&flow->pacer.reads, seq, ruling.in_order);
	flow_learn(flow, response, seq, &ruling, time_ns);
	if (passes)
		softroce_timers_response(flow, flow->pacer.sender.snd_una < flow->next_seq,
					 time_ns);
	if (!flow_is_on_fast_path(flow))
		softroce_flow_run(flow, ktime_get_ns());
	return passes;
}

/* For a response from the flow's peer. Returns false if the caller is to drop it. Needs RCU. */
bool softroce_flow_receive(struct softroce_flow *flow, struct sk_buff *skb,
			   const struct powercc_roce *response)
{
	u64 time_ns = ktime_get_ns();
	bool passes = true;

	powercc_flow_lock(&flow->core);
	if (flow->state == SOFTROCE_FLOW_CLOSED || READ_ONCE(flow->ended))
		powercc_count(flow->core.dev, POWERCC_COUNTER_acks_ignored);
	else
		passes = flow_receive(flow, skb, response, time_ns);
	powercc_flow_unlock(&flow->core);
	return passes;
}

/* A CNP carries no PSN and no timestamp, so the mark is applied to the peer's next RTT sample. */
void softroce_flow_notify(struct softroce_flow *flow)
{
	spin_lock_bh(&flow->core.lock);
	spin_lock(flow->core.control->lock);
	flow->pacer.sender.pacers[POWERCC_OUTBOUND].marked = true;
	spin_unlock(flow->core.control->lock);
	powercc_count(flow->core.dev, POWERCC_COUNTER_cnps_received);
	spin_unlock_bh(&flow->core.lock);
}
