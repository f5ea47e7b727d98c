// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Holds a flow's packets, and lets each go when rate and window allow. */
#include <linux/ktime.h>

#include "pacer.h"

struct held_packet {
	u64 seq;
	u32 bytes;
	bool asks_ack;
};

/* At the end of the control block: the IP layer still needs what it keeps at the start. */
static struct held_packet *held(struct sk_buff *skb)
{
	return (struct held_packet *)(skb->cb + sizeof(skb->cb) - sizeof(struct held_packet));
}

void powercc_pacer_init(struct powercc_pacer *pacer, struct powercc_device *dev,
			const struct powercc_params *params, u64 seq)
{
	pacer->dev = dev;
	pacer->gap_max_ns = POWERCC_GAP_UNPAIRED_NS;
	pacer->ready_ns = U64_MAX;
	pacer->sent_bytes = 0;
	pacer->backlogged_until = 0;
	__skb_queue_head_init(&pacer->queue);
	powercc_sender_init(&pacer->sender, params, seq);
}

/* Takes note of a packet that leaves as it is, without the pacer. Nothing is held. */
void powercc_pacer_pass(struct powercc_pacer *pacer, u64 seq, const struct powercc_request *request,
			u64 now_ns)
{
	if (request->bytes && request->asks_ack)
		powercc_sender_asked(&pacer->sender, seq, now_ns);
	powercc_sender_sent(&pacer->sender, seq, request->bytes, now_ns);
	pacer->sent_bytes += request->bytes;
	/* Or the law would never raise the rate that it reports. */
	pacer->backlogged_until = seq + 1;
	powercc_count(pacer->dev, POWERCC_COUNTER_packets_unpaced);
}

void powercc_pacer_hold(struct powercc_pacer *pacer, struct sk_buff *skb, u64 seq,
			const struct powercc_request *request)
{
	*held(skb) = (struct held_packet){
		.seq = seq,
		.bytes = request->bytes,
		.asks_ack = request->asks_ack,
	};
	__skb_queue_tail(&pacer->queue, skb);
}

static void send_first(struct powercc_pacer *pacer, bool wants_ack, u64 paced_ns,
		       enum powercc_counter_id counter)
{
	struct sk_buff *skb = __skb_dequeue(&pacer->queue);
	const struct held_packet *packet = held(skb);
	struct powercc_device *dev = pacer->dev;
	bool asks_ack = packet->asks_ack;

	if (packet->bytes) {
		if (wants_ack && !asks_ack && dev->ops->request_ack(skb)) {
			asks_ack = true;
			powercc_count(dev, POWERCC_COUNTER_acks_requested);
		}
		/* A fresh time: the packets before this one may have taken a while. */
		if (asks_ack)
			powercc_sender_asked(&pacer->sender, packet->seq, ktime_get_ns());
	}
	powercc_sender_sent(&pacer->sender, packet->seq, packet->bytes, paced_ns);
	pacer->sent_bytes += packet->bytes;

	powercc_count(dev, packet->bytes ? counter : POWERCC_COUNTER_packets_unpaced);
	if (!dev->ops->transmit(skb))
		powercc_count(dev, POWERCC_COUNTER_transmit_errors);
}

/* Sends the first packet now, whatever rate and window say, to get an answer from the peer. */
void powercc_pacer_probe(struct powercc_pacer *pacer, u64 now_ns)
{
	powercc_count(pacer->dev, POWERCC_COUNTER_probes);
	send_first(pacer, true, now_ns, POWERCC_COUNTER_packets_paced);
}

/* How long a shut window waits for an ACK before it lets one more packet go. */
static u64 probe_delay_ns(const struct powercc_pacer *pacer)
{
	u64 rtt_ns = pacer->sender.law.last_rtt_ns;

	return rtt_ns ? POWERCC_PROBE_RTTS * rtt_ns : POWERCC_GAP_MAX_NS;
}

/* Sends what is due. Returns when to call again, or U64_MAX if nothing is held. */
u64 powercc_pacer_run(struct powercc_pacer *pacer, const struct powercc_params *params, u64 now_ns)
{
	const struct powercc_sender *sender = &pacer->sender;
	/* A flow makes up for its timer's lateness, but not for a time when it could not send. */
	u64 since_ns = clamp(pacer->ready_ns, now_ns - POWERCC_CATCH_UP_NS, now_ns);
	struct sk_buff *skb;

	while ((skb = skb_peek(&pacer->queue))) {
		const struct held_packet *packet = held(skb);
		/* The sender's retransmit timer runs while we hold: stay ahead of it. */
		u64 latest_ns = sender->last_sent_ns + pacer->gap_max_ns;
		u64 due_ns = packet->bytes ? powercc_sender_next_send_ns(sender) : 0;
		bool shut = packet->bytes && !powercc_sender_window_open(sender, params);

		if (shut)
			due_ns = max(due_ns, sender->last_sent_ns + probe_delay_ns(pacer));
		due_ns = min(due_ns, latest_ns);

		if (due_ns > now_ns) {
			pacer->ready_ns = shut ? U64_MAX : due_ns;
			pacer->backlogged_until = packet->seq + 1;
			return due_ns;
		}

		if (shut)
			powercc_pacer_probe(pacer, now_ns);
		else
			send_first(pacer,
				   powercc_sender_wants_ack(sender, params, packet->bytes, now_ns),
				   max(due_ns, since_ns), POWERCC_COUNTER_packets_paced);
	}

	pacer->ready_ns = U64_MAX;
	return U64_MAX;
}

/* Sends everything now, as if the module were not there. */
void powercc_pacer_flush(struct powercc_pacer *pacer)
{
	while (!skb_queue_empty(&pacer->queue))
		send_first(pacer, false, ktime_get_ns(), POWERCC_COUNTER_packets_unpaced);
}

void powercc_pacer_drop(struct powercc_pacer *pacer, enum powercc_counter_id cause)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(&pacer->queue))) {
		powercc_count(pacer->dev, cause);
		kfree_skb(skb);
	}
}
