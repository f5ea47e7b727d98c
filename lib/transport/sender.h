/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The pacer's adapter for packets. It follows one QP's go-back-N, says which packets ask for an ACK,
 * and takes RTT samples and losses from what comes back. Sequence numbers count packets.
 *
 *	   acknowledged   |   in flight   |   to be sent again   |   never sent
 *	               snd_una         snd_nxt                snd_max
 *
 * The owner offers each packet with powercc_sender_offer(). If that says to wait, the owner offers
 * it again when it is the QP's turn at powercc_pacer_wake_ns(), at the QP's own @wake_ns, and after
 * each of the QP's ACKs and losses. Any call here may change those times. When the QP has no more
 * packets, the owner calls powercc_sender_withdraw().
 *
 * A QP offers only its oldest packet, and so keeps its order and waits in one pacer's ring at most.
 */
#ifndef POWERCC_SENDER_H
#define POWERCC_SENDER_H

#include "pacer.h"
#include "psn.h"

/* Only the low bits are kept: more packets and bytes than can be in flight, and 4 s. */
struct powercc_timed_packet {
	u32 psn : 24;
	u32 again : 1;
	u32 direction : 1;
	u32 end_bytes;
	u32 sent_ns;
};

/**
 * struct powercc_lane - a QP's packets in one direction
 * @queue: Its place at that direction's pacer.
 * @first_seq: Those in flight lie between this and @end_seq, mixed with the other direction's.
 * @end_seq: The end of its last request.
 * @inflight_bytes: Their size.
 * @una_bytes: The pacer's number for the first of them, or a lower one.
 */
struct powercc_lane {
	struct powercc_queue queue;
	u64 first_seq;
	u64 end_seq;
	u64 inflight_bytes;
	u64 una_bytes;
};

/**
 * struct powercc_sender - a QP that its host paces
 * @pacers: Those of its peer, by direction.
 * @lanes: By direction.
 * @cap: Its line rate, or less.
 * @snd_una: See above.
 * @snd_nxt: See above.
 * @snd_max: See above.
 * @asked_seq: The end of the last request that has left and is to be answered.
 * @asked_ns: When it last asked for an ACK, or last had no need of one.
 * @progress_ns: Since when it has waited for that answer with none coming.
 * @went_back_ns: When its timer last fired.
 * @wake_ns: When its packet is to be offered again at the latest, or U64_MAX if it has none.
 * @read_bytes: The size of its last READ.
 * @timed: A ring, oldest first. It covers a queue of one base RTT, and the samples thin out beyond.
 * @timed_head: Its start.
 * @timed_tail: Its end.
 * @timeouts: How often its timer has fired since the last ACK, up to a few.
 * @direction: That of its oldest packet, or of the last that it had.
 * @silent: Its timer has fired, and that was taken for a loss. Until an ACK comes it sends one packet
 *	at a time, and is not busy.
 * @refused: The first copy of all that is sent again is gone, or the receiver has discarded it.
 *
 * Its owner serialises all calls on it, on both pacers and on their other senders.
 */
struct powercc_sender {
	struct powercc_pacer *pacers;
	struct powercc_lane lanes[POWERCC_DIRECTIONS];
	struct powercc_cap cap;

	u64 snd_una;
	u64 snd_nxt;
	u64 snd_max;
	u64 asked_seq;

	u64 asked_ns;
	u64 progress_ns;
	u64 went_back_ns;
	u64 wake_ns;
	u32 read_bytes;

	struct powercc_timed_packet timed[2 * POWERCC_SAMPLES_PER_RTT];
	u8 timed_head;
	u8 timed_tail;
	u8 timeouts;
	enum powercc_direction direction : 8;
	bool refused;
	bool silent;
};

/* A request. A READ has the bytes and the sequence numbers of its responses. */
struct powercc_request {
	u64 seq;
	u64 bytes;
	u32 packets;
	bool asks_ack;
	bool outside_law; /* only the QP's cap applies, and the pacer is not charged */
};

enum powercc_verdict {
	POWERCC_WAIT,
	POWERCC_SEND,
	POWERCC_SEND_WITH_ACKREQ, /* the request does not ask for an ACK, and is to */
	POWERCC_PROBE, /* the same, and the window is full */
};

/* Sets up a peer's pacer for each direction. @lateness_ns is at least a quantum, or costs rate. */
void powercc_packet_pacers_init(struct powercc_pacer *pacers, const struct powercc_params *params,
				u32 lateness_ns);

/* The QP whose turn it is. One has to wait. */
struct powercc_sender *powercc_first_sender(const struct powercc_pacer *pacer);

void powercc_sender_init(struct powercc_sender *sender, struct powercc_pacer *pacers, u64 seq,
			 u64 line_rate_bps);

/* Leaves its pacers for @pacers, which may be the same. What it has timed is void. */
void powercc_sender_move(struct powercc_sender *sender, struct powercc_pacer *pacers, u64 now_ns);

/* The one for its oldest packet. */
static inline struct powercc_pacer *powercc_sender_pacer(const struct powercc_sender *sender)
{
	return &sender->pacers[sender->direction];
}

/*
 * The QP's oldest packet, which it offers or sends next, is for @direction. Returns whether that
 * pacer had been idle for so long that its law's state has changed.
 */
bool powercc_sender_resume(struct powercc_sender *sender, enum powercc_direction direction,
			   u64 now_ns);

/* Unless the verdict is POWERCC_WAIT, the owner sends the request and calls powercc_sender_sent(). */
enum powercc_verdict powercc_sender_offer(struct powercc_sender *sender,
					  const struct powercc_request *request, u64 now_ns);

/* Also for a request that leaves without having been offered. */
void powercc_sender_sent(struct powercc_sender *sender, const struct powercc_request *request,
			 u64 now_ns);

/* The QP has no packet to send. */
void powercc_sender_withdraw(struct powercc_sender *sender, u64 now_ns);

static inline bool powercc_sender_expects(const struct powercc_sender *sender, u64 ack_seq)
{
	return ack_seq >= sender->snd_una && ack_seq <= sender->snd_max;
}

/*
 * An ACK that the sender expects, for all before @ack_seq, which came at @arrived_ns and answers a
 * request for @direction. The caller sets the time in @ack, which is the law's and may be later, and
 * the rest is filled in here. That direction's law sees only ACKs of timed packets, which get an RTT.
 * Returns whether it has set a new rate.
 */
bool powercc_sender_ack(struct powercc_sender *sender, enum powercc_direction direction,
			u64 ack_seq, u64 arrived_ns, struct powercc_ack *ack);

/*
 * Go-back-N: everything from @seq on will be sent again, and is no longer in flight. The receiver
 * has refused it, but that is no sign of congestion, or the law has been told already.
 */
void powercc_sender_rewind(struct powercc_sender *sender, u64 seq);

/*
 * The same, after a NAK for the missing packet @seq or after the QP's timer has fired. Each returns
 * whether the law for @direction, which is that packet's, was told of a loss. It has then filled in
 * @ack as powercc_sender_ack() does.
 */
bool powercc_sender_nak(struct powercc_sender *sender, enum powercc_direction direction, u64 seq,
			struct powercc_ack *ack);
bool powercc_sender_timeout(struct powercc_sender *sender, enum powercc_direction direction,
			    u64 seq, struct powercc_ack *ack);

#endif
