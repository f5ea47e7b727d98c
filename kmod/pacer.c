// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Holds a flow's packets, and lets each go when rate and window allow. */
#include <linux/ktime.h>
#include <linux/random.h>
#include <net/ip.h>
#include <net/ipv6.h>

#include "pacer.h"

struct held_packet {
	u64 seq;
	u64 turn_ns; /* of a READ that has been given one */
	u32 read_bytes;
	u16 bytes;
	bool asks_ack;
};

/* At the end of the control block: the IP layer still needs what it keeps at the start. */
static struct held_packet *held(struct sk_buff *skb)
{
	BUILD_BUG_ON(sizeof(struct held_packet) + sizeof(struct inet_skb_parm) > sizeof(skb->cb));
	BUILD_BUG_ON(sizeof(struct held_packet) + sizeof(struct inet6_skb_parm) > sizeof(skb->cb));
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

/* For a READ, those of its responses. */
static u64 wire_bytes(const struct powercc_pacer *pacer, const struct held_packet *packet)
{
	return (u64)packet->bytes * powercc_pacer_psns(pacer, packet->read_bytes) +
	       packet->read_bytes;
}

static void note_sent(struct powercc_pacer *pacer, const struct powercc_params *params,
		      const struct held_packet *packet, u64 paced_ns, u64 now_ns)
{
	u32 psns = powercc_pacer_psns(pacer, packet->read_bytes);
	u64 bytes = wire_bytes(pacer, packet);

	if (packet->asks_ack)
		powercc_sender_asked(&pacer->sender, params, packet->seq, now_ns);
	powercc_sender_sent(&pacer->sender, packet->seq, bytes, paced_ns);
	pacer->read_bytes = packet->read_bytes;
	if (pacer->read_bytes)
		powercc_sender_reads(&pacer->sender, packet->seq + psns);
	pacer->sent_bytes += bytes;
	pacer->active_ns = paced_ns;
}

/* Takes note of a packet that leaves as it is, without the pacer. Nothing is held. */
void powercc_pacer_pass(struct powercc_pacer *pacer, const struct powercc_params *params, u64 seq,
			const struct powercc_request *request, u64 now_ns)
{
	const struct held_packet packet = describe(seq, request);

	note_sent(pacer, params, &packet, now_ns, now_ns);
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

static void transmit(struct powercc_pacer *pacer, const struct powercc_params *params,
		     struct sk_buff *skb, bool paced)
{
	powercc_count(pacer->dev,
		      paced ? POWERCC_COUNTER_packets_paced : POWERCC_COUNTER_packets_unpaced);
	if (!pacer->dev->provider.packets->transmit(skb, paced && params->ecn))
		powercc_count(pacer->dev, POWERCC_COUNTER_transmit_errors);
}

/*
 * The short way, for a flow that holds nothing: sends the packet if it is due and can go as it is.
 * The sender does not learn of a failure, which would end its QP while a carrier is down.
 */
bool powercc_pacer_try_send(struct powercc_pacer *pacer, const struct powercc_params *params,
			    struct sk_buff *skb, u64 seq, const struct powercc_request *request,
			    u64 now_ns)
{
	const struct powercc_sender *sender = &pacer->sender;
	const struct held_packet packet = describe(seq, request);

	if (powercc_sender_next_send_ns(sender, params) > now_ns ||
	    !powercc_sender_window_open(sender, params) ||
	    (!packet.asks_ack && powercc_sender_wants_ack(sender, params, packet.bytes, now_ns)))
		return false;

	note_sent(pacer, params, &packet, now_ns, now_ns);
	transmit(pacer, params, skb, true);
	return true;
}

/* Whether packets are held, and all of them come before @seq. */
bool powercc_pacer_holds_before(const struct powercc_pacer *pacer, u64 seq)
{
	struct sk_buff *last = skb_peek_tail(&pacer->queue);

	return last && held(last)->seq < seq;
}

enum manner {
	UNPACED,
	PACED,
	PACED_AND_ANSWERED
};

static void send_first(struct powercc_pacer *pacer, const struct powercc_params *params,
		       enum manner manner, u64 paced_ns)
{
	const struct powercc_packet_ops *ops = pacer->dev->provider.packets;
	struct sk_buff *skb = __skb_dequeue(&pacer->queue);
	struct held_packet *packet = held(skb);

	if (manner == PACED_AND_ANSWERED && !packet->asks_ack && ops->request_ack(skb)) {
		packet->asks_ack = true;
		powercc_count(pacer->dev, POWERCC_COUNTER_acks_requested);
	}
	/* A fresh time: the packets before this one may have taken a while. */
	note_sent(pacer, params, packet, paced_ns, packet->asks_ack ? ktime_get_ns() : 0);
	transmit(pacer, params, skb, manner != UNPACED);
}

/* Sends the first packet now, whatever rate and window say, to get an answer from the peer. */
void powercc_pacer_probe(struct powercc_pacer *pacer, const struct powercc_params *params,
			 u64 now_ns)
{
	powercc_count(pacer->dev, POWERCC_COUNTER_probes);
	send_first(pacer, params, PACED_AND_ANSWERED, now_ns);
}

/* How long a shut window waits for an ACK before it lets one more packet go. */
static u64 probe_delay_ns(const struct powercc_pacer *pacer)
{
	u64 rtt_ns = pacer->sender.law.last_rtt_ns;

	return rtt_ns ? POWERCC_PROBE_RTTS * rtt_ns : POWERCC_GAP_MAX_NS;
}

static bool brings_burst(const struct powercc_pacer *pacer, u32 read_bytes)
{
	return powercc_pacer_psns(pacer, read_bytes) > 1;
}

/* After the first packet or the rate has changed. */
static void tell_turns(struct powercc_pacer *pacer)
{
	struct sk_buff *first = skb_peek(&pacer->queue);
	bool waits = first && brings_burst(pacer, held(first)->read_bytes);

	powercc_turns_wait(&pacer->dev->turns, &pacer->waiting_kbps,
			   waits ? pacer->sender.law.rate_bps : 0);
}

/* A fast flow waits for a slow one no longer than for a READ of its own. */
static void take_turn(struct powercc_pacer *pacer, struct held_packet *packet, u64 now_ns,
		      u64 latest_ns)
{
	u64 bytes = wire_bytes(pacer, packet);

	tell_turns(pacer);
	latest_ns =
		min(latest_ns, now_ns + powercc_send_time_ns(bytes, pacer->sender.law.rate_bps));
	packet->turn_ns = powercc_turns_take(&pacer->dev->turns, bytes, now_ns, latest_ns);
}

/* Returns when the next packet is due, or U64_MAX if nothing is held. */
static u64 send_due(struct powercc_pacer *pacer, const struct powercc_params *params, u64 now_ns)
{
	const struct powercc_sender *sender = &pacer->sender;
	/* A flow makes up for its timer's lateness, but not for a time when it could not send. */
	u64 since_ns = clamp(pacer->ready_ns, now_ns - POWERCC_CATCH_UP_NS, now_ns);
	struct sk_buff *skb;

	while ((skb = skb_peek(&pacer->queue))) {
		struct held_packet *packet = held(skb);
		/* The sender's retransmit timer runs while we hold: stay ahead of it. */
		u64 latest_ns = pacer->active_ns + pacer->gap_max_ns;
		u64 due_ns = powercc_sender_next_send_ns(sender, params);
		bool shut = !powercc_sender_window_open(sender, params);

		if (shut)
			due_ns = max(due_ns, pacer->active_ns + probe_delay_ns(pacer));
		due_ns = min(due_ns, latest_ns);

		if (due_ns <= now_ns && !packet->turn_ns && brings_burst(pacer, packet->read_bytes))
			take_turn(pacer, packet, now_ns, latest_ns);
		due_ns = max(due_ns, packet->turn_ns);

		if (due_ns > now_ns) {
			pacer->ready_ns = shut ? U64_MAX : due_ns;
			pacer->backlogged_until = packet->seq + 1;
			return due_ns;
		}

		if (shut)
			powercc_pacer_probe(pacer, params, now_ns);
		else if (powercc_sender_wants_ack(sender, params, packet->bytes, now_ns))
			send_first(pacer, params, PACED_AND_ANSWERED, max(due_ns, since_ns));
		else
			send_first(pacer, params, PACED, max(due_ns, since_ns));
	}

	pacer->ready_ns = U64_MAX;
	return U64_MAX;
}

/* Sends what is due. Returns when to call again, or U64_MAX if nothing is held. */
u64 powercc_pacer_run(struct powercc_pacer *pacer, const struct powercc_params *params, u64 now_ns)
{
	u64 quantum_ns = min(powercc_quantum_ns(params), POWERCC_CATCH_UP_NS / 2);
	struct powercc_sender *sender = &pacer->sender;
	u32 held_before = skb_queue_len(&pacer->queue);
	u64 due_ns = send_due(pacer, params, now_ns);
	u64 others_bytes;

	tell_turns(pacer);
	if (!powercc_sender_bursts(sender, params)) {
		sender->burst_ns = 0;
		return due_ns;
	}
	if (held_before > skb_queue_len(&pacer->queue) + 1)
		sender->burst_ns = min(ktime_get_ns() - now_ns, quantum_ns);
	if (pacer->ready_ns == U64_MAX)
		return due_ns;

	/* But no longer than until the last that is held is due. */
	others_bytes = (u64)sender->last_sent_bytes * (skb_queue_len(&pacer->queue) - 1);
	return due_ns + min(quantum_ns, powercc_send_time_ns(others_bytes, sender->law.rate_bps));
}

/* Sends everything now, as if the module were not there. */
void powercc_pacer_flush(struct powercc_pacer *pacer, const struct powercc_params *params)
{
	while (!skb_queue_empty(&pacer->queue))
		send_first(pacer, params, UNPACED, ktime_get_ns());
	tell_turns(pacer);
}

void powercc_pacer_drop(struct powercc_pacer *pacer, enum powercc_counter_id cause)
{
	struct sk_buff *skb;

	while ((skb = __skb_dequeue(&pacer->queue))) {
		powercc_count(pacer->dev, cause);
		kfree_skb(skb);
	}
	tell_turns(pacer);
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

	if (!brings_burst(pacer, pacer->read_bytes))
		return 0;
	return powercc_send_time_ns(sender->last_sent_bytes, sender->law.committed_bps);
}

/*
 * After a timeout. Senders that lost their packets together time out together, and would collide
 * again and again. So the retransmission waits for a random part of the timeout.
 */
void powercc_pacer_back_off(struct powercc_pacer *pacer, u64 now_ns, u64 timeout_ns)
{
	u32 longest_ns = powercc_min(pacer->gap_max_ns, timeout_ns) / 2;

	pacer->sender.last_sent_ns = now_ns + reciprocal_scale(get_random_u32(), longest_ns);
	pacer->sender.last_sent_bytes = 0;
	pacer->active_ns = now_ns;
}
