// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes the requests that a flow's sender builds, and follows its retransmissions. */
#include <transport/psn.h>

#include "requests.h"
#include "timers.h"

/* Packets held for one flow. Soft-RoCE stops at 129; a sender that does not is let through. */
#define POWERCC_HELD_PACKETS_MAX 256

/* The sender has gone back to @seq, and will build every later packet again. */
static void flow_rewind(struct softroce_flow *flow, u64 seq, u64 now_ns)
{
	enum powercc_direction direction = softroce_direction_at(flow, seq);
	struct powercc_sender *sender = &flow->pacer.sender;
	struct powercc_ack ack;

	flow->core.stats.rewinds++;
	powercc_count(flow->core.dev, POWERCC_COUNTER_rewinds);
	softroce_pacer_rewind(&flow->pacer, &flow->core, seq);

	ack = softroce_begin_event(flow, direction, now_ns);
	if (flow->nak_pending) {
		powercc_sender_rewind(sender, seq);
	} else {
		flow->recovery_seq = sender->snd_max;
		if (powercc_sender_timeout(sender, direction, seq, &ack))
			powercc_flow_note_loss(&flow->core, softroce_control(flow, direction),
					       POWERCC_EVENT_TIMEOUT, &ack);
	}
	softroce_end_event(flow);

	flow->retrying |= !flow->not_ready;
	flow->nak_pending = false;
	flow->not_ready = false;
	flow->state = SOFTROCE_FLOW_PACING;
}

static enum softroce_verdict flow_take(struct softroce_flow *flow, struct sk_buff *skb,
				       const struct powercc_roce *request, u64 seq)
{
	struct softroce_pacer *pacer = &flow->pacer;
	u64 now_ns = ktime_get_ns();

	/* It may go "back" to a later packet, if an ACK has come for one that it has not built again. */
	if (seq != flow->next_seq)
		flow_rewind(flow, seq, now_ns);
	else if (seq == flow->new_seq && seq <= pacer->sender.snd_una)
		flow->state = SOFTROCE_FLOW_PACING;

	softroce_timers_request(flow, seq != flow->next_seq, now_ns);
	if (seq == flow->new_seq)
		softroce_totals_request(&flow->totals, &flow->core, request);
	flow->last_seq = seq;
	flow->next_seq = seq + powercc_read_psns(&pacer->reads, softroce_read_bytes(request));
	flow->new_seq = max(flow->new_seq, flow->next_seq);
	flow->ifindex = skb->skb_iif;

	if (!softroce_is_paced(&flow->core)) {
		/* First, as packets from before the setting changed may still be held. */
		softroce_flow_run(flow, now_ns);
		if (flow->state == SOFTROCE_FLOW_CLOSED ||
		    softroce_pacer_pass(pacer, &flow->core, seq, request))
			return SOFTROCE_PASSED;
	}
	softroce_pacer_hold(pacer, &flow->core, skb, seq, request);
	if (skb_queue_len(&pacer->queue) > POWERCC_HELD_PACKETS_MAX)
		flow->state = SOFTROCE_FLOW_PASSING;
	softroce_flow_run(flow, now_ns);
	return SOFTROCE_TAKEN;
}

/*
 * Hands over a QP's next request. A flow that began in mid-connection may have missed the packets
 * before it. It then closes, and the QP gets a new one.
 */
enum softroce_verdict softroce_flow_send(struct softroce_flow *flow, struct sk_buff *skb,
					 const struct powercc_roce *request)
{
	enum softroce_verdict verdict = SOFTROCE_REFUSED;
	u64 seq;

	powercc_flow_lock(&flow->core);
	seq = powercc_psn_to_seq(request->psn, flow->next_seq);
	if (flow->state != SOFTROCE_FLOW_CLOSED && !READ_ONCE(flow->ended) && seq <= flow->new_seq)
		verdict = flow_take(flow, skb, request, seq);
	powercc_flow_unlock(&flow->core);
	return verdict;
}
