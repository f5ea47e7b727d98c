// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Holds a flow's packets, and lets each go when rate and window allow. */
#include <linux/ktime.h>

#include "pacer.h"

struct held_packet {
	u64 seq;
	u32 read_bytes;
	u16 bytes;
	bool asks_ack;
};

/* At the end of the control block: the IP layer still needs what it keeps at the start. */
static struct held_packet *held(struct sk_buff *skb)
{
	return (struct held_packet *)(skb->cb + sizeof(skb->cb) - sizeof(struct held_packet));
}

/* For a pacer that is zeroed. */
void powercc_pacer_init(struct powercc_pacer *pacer, struct powercc_device *dev,
			const struct powercc_params *params, u64 seq)
{
	pacer->dev = dev;
	pacer->gap_max_ns = POWERCC_GAP_UNPAIRED_NS;
	pacer->ready_ns = U64_MAX;
	__skb_queue_head_init(&pacer->queue);
	powercc_sender_init(&pacer->sender, params, seq);
}

static struct held_packet describe(u64 seq, const struct powercc_request *request)
{
	return (struct held_packet){
		.seq = seq,
		.read_bytes = request->read_bytes,
		.bytes = request->bytes,
		.asks_ack = request->asks_ack,
	};
}

static void note_sent(struct powercc_pacer *pacer, const struct held_packet *packet, u64 paced_ns)
{
	u32 psns = powercc_pacer_psns(pacer, packet->read_bytes);
	u64 bytes = (u64)packet->bytes * psns + packet->read_bytes;

	/* A fresh time: the packets before this one may have taken a while. */
	if (packet->asks_ack)
		powercc_sender_asked(&pacer->sender, packet->seq, ktime_get_ns());
	powercc_sender_sent(&pacer->sender, packet->seq, bytes, paced_ns);
	pacer->read_bytes = packet->read_bytes;
	if (pacer->read_bytes)
		powercc_sender_reads(&pacer->sender, packet->seq + psns);
	pacer->sent_bytes += bytes;
	pacer->active_ns = paced_ns;
}

/* Takes note of a packet that leaves as it is, without the pacer. Nothing is held. */
void powercc_pacer_pass(struct powercc_pacer *pacer, u64 seq, const struct powercc_request *request,
			u64 now_ns)
{
	const struct held_packet packet = describe(seq, request);

	note_sent(pacer, &packet, now_ns);
	/* Or the law would never raise the rate that it reports. */
	pacer->backlogged_until = pacer->sender.snd_nxt;
	powercc_count(pacer->dev, POWERCC_COUNTER_packets_unpaced);
}

void powercc_pacer_hold(struct powercc_pacer *pacer, struct sk_buff *skb, u64 seq,
			const struct powercc_request *request)
{
	*held(skb) = describe(seq, request);
	__skb_queue_tail(&pacer->queue, skb);
}

/* Whether packets are held, and all of them come before @seq. */
bool powercc_pacer_holds_before(const struct powercc_pacer *pacer, u64 seq)
{
	struct sk_buff *last = skb_peek_tail(&pacer->queue);

	return last && held(last)->seq < seq;
}

/* @params is NULL for a packet that is let through unpaced. */
static void send_first(struct powercc_pacer *pacer, const struct powercc_params *params,
		       bool wants_ack, u64 paced_ns)
{
	const struct powercc_packet_ops *ops = pacer->dev->provider.packets;
	struct sk_buff *skb = __skb_dequeue(&pacer->queue);
	struct held_packet *packet = held(skb);

	if (wants_ack && !packet->asks_ack && ops->request_ack(skb)) {
		packet->asks_ack = true;
		powercc_count(pacer->dev, POWERCC_COUNTER_acks_requested);
	}
	note_sent(pacer, packet, paced_ns);

	powercc_count(pacer->dev,
		      params ? POWERCC_COUNTER_packets_paced : POWERCC_COUNTER_packets_unpaced);
	if (!ops->transmit(skb, params && params->ecn))
		powercc_count(pacer->dev, POWERCC_COUNTER_transmit_errors);
}

/* Sends the first packet now, whatever rate and window say, to get an answer from the peer. */
void powercc_pacer_probe(struct powercc_pacer *pacer, const struct powercc_params *params,
			 u64 now_ns)
{
	powercc_count(pacer->dev, POWERCC_COUNTER_probes);
	send_first(pacer, params, true, now_ns);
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
		u64 latest_ns = pacer->active_ns + pacer->gap_max_ns;
		u64 due_ns = powercc_sender_next_send_ns(sender);
		bool shut = !powercc_sender_window_open(sender, params);

		if (shut)
			due_ns = max(due_ns, pacer->active_ns + probe_delay_ns(pacer));
		due_ns = min(due_ns, latest_ns);

		if (due_ns > now_ns) {
			pacer->ready_ns = shut ? U64_MAX : due_ns;
			pacer->backlogged_until = packet->seq + 1;
			return due_ns;
		}

		if (shut)
			powercc_pacer_probe(pacer, params, now_ns);
		else
			send_first(pacer, params,
				   powercc_sender_wants_ack(sender, params, packet->bytes, now_ns),
				   max(due_ns, since_ns));
	}

	pacer->ready_ns = U64_MAX;
	return U64_MAX;
}

/* Sends everything now, as if the module were not there. */
void powercc_pacer_flush(struct powercc_pacer *pacer)
{
	while (!skb_queue_empty(&pacer->queue))
		send_first(pacer, NULL, false, ktime_get_ns());
}

void powercc_pacer_drop(struct powercc_pacer *pacer, enum powercc_counter_id cause)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(&pacer->queue))) {
		powercc_count(pacer->dev, cause);
		kfree_skb(skb);
	}
}

void powercc_pacer_set_mtu(struct powercc_pacer *pacer, u32 mtu)
{
	struct powercc_sender *sender = &pacer->sender;
	bool was_known = pacer->mtu;

	pacer->mtu = mtu;
	/* A READ that has left already was counted as one response. */
	if (!was_known && pacer->read_bytes && sender->snd_nxt > sender->snd_una)
		powercc_sender_reads(sender, sender->snd_nxt - 1 +
						     powercc_pacer_psns(pacer, pacer->read_bytes));
}

/* The time from one READ to the next, or 0 if they are no larger than a packet. */
u64 powercc_pacer_read_step_ns(const struct powercc_pacer *pacer)
{
	const struct powercc_sender *sender = &pacer->sender;

	if (pacer->read_bytes <= pacer->mtu)
		return 0;
	return powercc_send_time_ns(sender->last_sent_bytes, sender->law.committed_bps);
}

/* After the sender has taken @ack, which was a response to a READ. */
void powercc_pacer_got_data(struct powercc_pacer *pacer, const struct powercc_ack *ack)
{
	struct powercc_sender *sender = &pacer->sender;

	pacer->active_ns = ack->now_ns;
	if (ack->rtt_ns && ack->step_ns && sender->timed_head == sender->timed_tail)
		powercc_sender_yield(sender, ack->rtt_ns);
}
