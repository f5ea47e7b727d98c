/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What surrounds the law in one flow: when the next packet may leave, the window, go-back-N,
 * which packets ask for an ACK, and the RTT samples that those ACKs give.
 *
 * Sequence numbers count packets.
 *
 *	   acknowledged   |   in flight   |   to be sent again   |   never sent
 *	               snd_una         snd_nxt                snd_max
 */
#ifndef POWERCC_SENDER_H
#define POWERCC_SENDER_H

#include <powercc/law.h>
#include <powercc/psn.h>

/* The low bits of both: far more than can be in flight, and 9 minutes. */
#define POWERCC_TIMED_NS_BITS 39

struct powercc_timed_packet {
	u64 psn : 63 - POWERCC_TIMED_NS_BITS;
	u64 again : 1;
	u64 sent_ns : POWERCC_TIMED_NS_BITS;
};

/* Its owner serialises all calls. */
struct powercc_sender {
	struct powercc_law law;
	u64 snd_una;
	u64 snd_nxt;
	u64 snd_max;
	u64 inflight_bytes;

	u64 last_sent_ns;
	u64 rewound_ns; /* when the last packet before the last rewind left */

	u64 asked_until; /* an ACK is on its way for everything before this */
	u64 asked_ns;

	/* A ring, oldest first. */
	struct powercc_timed_packet timed[POWERCC_TIMED_PACKETS];
	u8 timed_head;
	u8 timed_tail;

	bool refused; /* the receiver has discarded the first copy of all that is sent again */
	u32 last_sent_bytes;
	u32 burst_ns; /* how long the host took to send the last burst, or 0 */
};

static inline void powercc_sender_init(struct powercc_sender *sender,
				       const struct powercc_params *params, u64 seq)
{
	*sender = (struct powercc_sender){ .snd_una = seq, .snd_nxt = seq, .snd_max = seq };
	powercc_law_init(&sender->law, params);
}

/* Derived from the present rate, so a new rate moves it by the difference. */
static inline u64 powercc_sender_next_send_ns(const struct powercc_sender *sender,
					      const struct powercc_params *params)
{
	return sender->last_sent_ns +
	       powercc_send_time_ns(sender->last_sent_bytes, sender->law.rate_bps) +
	       powercc_law_pause_ns(&sender->law, params, sender->inflight_bytes,
				    sender->last_sent_bytes);
}

static inline bool powercc_sender_awaits_ack(const struct powercc_sender *sender)
{
	return sender->asked_until > sender->snd_una;
}

/* Without an ACK on its way nothing would open the window again, so one packet may always go. */
static inline bool powercc_sender_window_open(const struct powercc_sender *sender,
					      const struct powercc_params *params)
{
	return !powercc_sender_awaits_ack(sender) ||
	       sender->inflight_bytes < powercc_law_window_bytes(&sender->law, params);
}

static inline u64 powercc_quantum_ns(const struct powercc_params *params)
{
	return params->rtt_floor_ns / POWERCC_QUANTUM_PART;
}

/* Whether several packets are due in each quantum. They then leave together, to save timers. */
static inline bool powercc_sender_bursts(const struct powercc_sender *sender,
					 const struct powercc_params *params)
{
	return params->rtt_floor_ns &&
	       powercc_bytes_in(powercc_quantum_ns(params), sender->law.rate_bps) >=
		       (u64)POWERCC_BURST_PACKETS_MIN * sender->last_sent_bytes;
}

/* Whether a packet of @bytes that leaves now should ask for an ACK. */
static inline bool powercc_sender_wants_ack(const struct powercc_sender *sender,
					    const struct powercc_params *params, u64 bytes,
					    u64 now_ns)
{
	u64 samples = powercc_sender_bursts(sender, params) ? POWERCC_SAMPLES_PER_RTT_IN_BURSTS :
							      POWERCC_SAMPLES_PER_RTT;

	/* Until the first sample, the base RTT is only a guess. */
	if (!sender->law.last_rtt_ns)
		return true;
	if (powercc_excess(now_ns, sender->asked_ns) * samples >= powercc_law_rtt_ns(&sender->law))
		return true;
	return !powercc_sender_awaits_ack(sender) &&
	       sender->inflight_bytes + bytes >= powercc_law_window_bytes(&sender->law, params);
}

/*
 * An ACK for a packet sent twice may answer either copy (Karn's rule), unless the receiver has
 * refused the first, or that is long gone and no other packet is in flight. Without the exceptions,
 * a flow that has much to send again and a low rate would have no sample to raise it by.
 */
static inline bool powercc_sender_can_time(const struct powercc_sender *sender, u64 seq, u64 now_ns)
{
	u64 lifetime_ns = powercc_max(POWERCC_PACKET_LIFETIME_NS,
				      POWERCC_PROBE_RTTS * sender->law.last_rtt_ns);

	return seq >= sender->snd_max || (sender->refused && sender->law.last_rtt_ns) ||
	       (seq == sender->snd_una && now_ns >= sender->rewound_ns + lifetime_ns);
}

/* The packet about to be passed to powercc_sender_sent() asks for an ACK. */
static inline void powercc_sender_asked(struct powercc_sender *sender,
					const struct powercc_params *params, u64 seq, u64 now_ns)
{
	sender->asked_until = seq + 1;
	if (now_ns - sender->asked_ns < powercc_quantum_ns(params))
		return;

	sender->asked_ns = now_ns;
	if (powercc_sender_can_time(sender, seq, now_ns) &&
	    (u8)(sender->timed_tail - sender->timed_head) < POWERCC_TIMED_PACKETS) {
		sender->timed[sender->timed_tail++ % POWERCC_TIMED_PACKETS] =
			(struct powercc_timed_packet){ .psn = seq,
						       .again = seq < sender->snd_max,
						       .sent_ns = now_ns };
	}
}

/* @paced_ns is when the packet was meant to leave, so that a late timer costs no rate. */
static inline void powercc_sender_sent(struct powercc_sender *sender, u64 seq, u64 bytes,
				       u64 paced_ns)
{
	sender->last_sent_ns = paced_ns;
	sender->last_sent_bytes = bytes;
	if (seq < sender->snd_una)
		return;

	sender->inflight_bytes += bytes;
	sender->snd_nxt = seq + 1;
	sender->snd_max = powercc_max(sender->snd_max, seq + 1);
}

/* The request just sent was a READ, whose responses take the numbers up to @end_seq. */
static inline void powercc_sender_reads(struct powercc_sender *sender, u64 end_seq)
{
	sender->asked_until = end_seq;
	sender->snd_nxt = powercc_max(sender->snd_nxt, end_seq);
	sender->snd_max = powercc_max(sender->snd_max, end_seq);
}

/* The flow has moved to another path, of which it knows nothing. */
static inline void powercc_sender_restart(struct powercc_sender *sender,
					  const struct powercc_params *params)
{
	powercc_law_init(&sender->law, params);
	sender->last_sent_bytes = 0;
	sender->asked_until = 0;
	sender->timed_head = sender->timed_tail;
}

/*
 * Go-back-N: everything from @seq on will be sent again, and is no longer in flight. @refused says
 * that a NAK asked for it.
 */
static inline void powercc_sender_rewind(struct powercc_sender *sender, u64 seq, bool refused)
{
	sender->refused = refused;
	sender->snd_una = seq;
	sender->snd_nxt = seq;
	sender->asked_until = seq;
	sender->rewound_ns = sender->last_sent_ns;
	sender->inflight_bytes = 0;
	sender->timed_head = sender->timed_tail;
}

static inline bool powercc_sender_expects(const struct powercc_sender *sender, u64 ack_seq)
{
	return ack_seq >= sender->snd_una && ack_seq <= sender->snd_max;
}

/* The RTT of the last packet that @ack_seq covers, or 0 if it was not timed. */
static inline u64 powercc_sender_take_sample(struct powercc_sender *sender, u64 ack_seq, u64 now_ns)
{
	u64 rtt_ns = 0;

	for (; sender->timed_head != sender->timed_tail; sender->timed_head++) {
		const struct powercc_timed_packet *packet =
			&sender->timed[sender->timed_head % POWERCC_TIMED_PACKETS];
		u64 seq = powercc_psn_to_seq(packet->psn, ack_seq);

		if (seq >= ack_seq)
			break;
		if (seq + 1 != ack_seq)
			continue;

		rtt_ns = (now_ns - packet->sent_ns) % (1ULL << POWERCC_TIMED_NS_BITS);
		/* A NAK may be for a packet that was only overtaken. */
		if (packet->again && sender->law.last_rtt_ns && rtt_ns < sender->law.base_rtt_ns)
			rtt_ns = 0;
	}
	/* An ACK is stamped before it gets the lock, and so may seem older than its packet. */
	return rtt_ns >> (POWERCC_TIMED_NS_BITS - 1) ? 0 : rtt_ns;
}

/* Both hosts were busy with the rest of the packet's burst, which is no queue. */
static inline u64 powercc_sender_excuse(const struct powercc_sender *sender, u64 rtt_ns)
{
	return powercc_max(powercc_excess(rtt_ns, 2ULL * sender->burst_ns),
			   powercc_min(rtt_ns, sender->law.base_rtt_ns));
}

/*
 * An ACK that the sender expects; its RTT and snd_nxt are filled in here. The law sees only ACKs
 * of timed packets: the others count as if the receiver had merged them into the next.
 * Returns whether the law ran.
 */
static inline bool powercc_sender_ack(struct powercc_sender *sender,
				      const struct powercc_params *params, struct powercc_ack *ack)
{
	/* By the mean size of the packets in flight, which saves keeping each one's. */
	sender->inflight_bytes =
		ack->ack_seq >= sender->snd_nxt ?
			0 :
			powercc_mul_div(sender->inflight_bytes, sender->snd_nxt - ack->ack_seq,
					sender->snd_nxt - sender->snd_una);
	sender->snd_una = ack->ack_seq;
	sender->snd_nxt = powercc_max(sender->snd_nxt, ack->ack_seq);

	ack->rtt_ns = powercc_sender_excuse(
		sender, powercc_sender_take_sample(sender, ack->ack_seq, ack->now_ns));
	ack->snd_nxt = sender->snd_nxt;
	return ack->rtt_ns && powercc_law_ack(&sender->law, params, *ack);
}

/* A NAK for the missing packet @seq: a rewind, an ACK event with no sample, and a loss. */
static inline void powercc_sender_nak(struct powercc_sender *sender,
				      const struct powercc_params *params, u64 seq, u64 now_ns)
{
	powercc_sender_rewind(sender, seq, true);
	powercc_law_ack(&sender->law, params,
			(struct powercc_ack){ .now_ns = now_ns, .ack_seq = seq, .snd_nxt = seq });
	powercc_law_loss(&sender->law, params);
}

#endif
