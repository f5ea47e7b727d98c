/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One QP's transport state: when its next packet may leave, go-back-N, which packets ask for an ACK,
 * and the RTT samples that those ACKs give to its peer's law.
 *
 * Sequence numbers count packets.
 *
 *	   acknowledged   |   in flight   |   to be sent again   |   never sent
 *	               snd_una         snd_nxt                snd_max
 *
 * The owner offers each packet with powercc_sender_offer(). If that says to wait, the owner offers
 * it again when the QP is its peer's @first at powercc_peer_wake_ns(), at the QP's own @wake_ns, and
 * after each of the QP's ACKs and losses. Any call here may change those times. When the QP has no
 * more packets, the owner calls powercc_sender_withdraw().
 */
#ifndef POWERCC_SENDER_H
#define POWERCC_SENDER_H

#include "peer.h"
#include "psn.h"

/* Packets timed at once. Covers a queue of one base RTT, and thins out beyond; a power of two. */
#define POWERCC_TIMED_PACKETS 8

/* Only the low bits are kept: more packets and bytes than can be in flight, and 4 s. */
struct powercc_timed_packet {
	u32 psn : 24;
	u32 again : 1;
	u32 peer_bytes;
	u32 sent_ns;
};

/**
 * struct powercc_sender - a QP that its host paces
 * @peer: Whose rate it shares.
 * @next: In the peer's ring of waiting QPs, or NULL.
 * @prev: The same.
 * @snd_una: See above.
 * @snd_nxt: See above.
 * @snd_max: See above.
 * @inflight_bytes: From @snd_una to @snd_nxt.
 * @una_bytes: The peer's number for the byte at @snd_una, or a lower one.
 * @nxt_bytes: That for the end of the QP's last packet.
 * @line_rate_bps: The QP's own highest rate.
 * @paced_ns: When its last packet was due, by that rate.
 * @asked_ns: When it last asked for an ACK, or last had no need of one.
 * @progress_ns: Since when it has waited for an ACK with none coming.
 * @wake_ns: When its packet is to be offered again at the latest, or U64_MAX.
 * @paced_bytes: The size of its last packet.
 * @timed: A ring, oldest first.
 * @timed_head: Its start.
 * @timed_tail: Its end.
 * @timeouts: How often its timer has fired since the last ACK, up to a few.
 * @busy: It counts in the peer's @busy_qps.
 * @reads: The last request was answered by more than one packet.
 * @silent: Its timer has fired, and that was taken for a loss. Until an ACK comes it sends one packet
 *	at a time, and is not busy.
 * @refused: The receiver has discarded the first copy of all that is sent again.
 *
 * Its owner serialises all calls on it, on its peer and on the peer's other senders.
 */
struct powercc_sender {
	struct powercc_peer *peer;
	struct powercc_sender *next;
	struct powercc_sender *prev;

	u64 snd_una;
	u64 snd_nxt;
	u64 snd_max;
	u64 inflight_bytes;
	u64 una_bytes;
	u64 nxt_bytes;

	u64 line_rate_bps;
	u64 paced_ns;
	u64 asked_ns;
	u64 progress_ns;
	u64 wake_ns;
	u32 paced_bytes;

	struct powercc_timed_packet timed[POWERCC_TIMED_PACKETS];
	u8 timed_head;
	u8 timed_tail;
	u8 timeouts;
	bool busy;
	bool reads;
	bool refused;
	bool silent;
};

/* A request. A READ has the bytes and the sequence numbers of its responses. */
struct powercc_request {
	u64 seq;
	u64 bytes;
	u32 packets;
	bool asks_ack;
	bool outside_law; /* only the QP's own line rate applies, and the peer is not charged */
};

enum powercc_verdict {
	POWERCC_WAIT,
	POWERCC_SEND,
	POWERCC_SEND_WITH_ACKREQ, /* the request does not ask for an ACK, and is to */
	POWERCC_PROBE, /* the same, and the window is full */
};

void powercc_sender_init(struct powercc_sender *sender, struct powercc_peer *peer, u64 seq,
			 u64 line_rate_bps);

/* Leaves its peer for @peer, which may be the same one. What it has timed is void. */
void powercc_sender_move(struct powercc_sender *sender, struct powercc_peer *peer, u64 now_ns);

/*
 * The QP has a packet to send again. Returns whether its peer had been idle for so long that the
 * law's state has changed.
 */
bool powercc_sender_resume(struct powercc_sender *sender, u64 now_ns);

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
 * An ACK that the sender expects, for all before @ack_seq, which came at @arrived_ns. The caller
 * sets the time in @ack, which is the law's and may be later, and the rest is filled in here. The
 * law sees only ACKs of timed packets, which get an RTT. Returns whether it has set a new rate.
 */
bool powercc_sender_ack(struct powercc_sender *sender, u64 ack_seq, u64 arrived_ns,
			struct powercc_ack *ack);

/*
 * Go-back-N: everything from @seq on will be sent again, and is no longer in flight. The receiver
 * has refused it, but that is no sign of congestion, or the law has been told already.
 */
void powercc_sender_rewind(struct powercc_sender *sender, u64 seq);

/*
 * The same, after a NAK for the missing packet @seq or after the QP's timer has fired. Each returns
 * whether the law was told of a loss, and has then filled in @ack as powercc_sender_ack() does.
 */
bool powercc_sender_nak(struct powercc_sender *sender, u64 seq, struct powercc_ack *ack);
bool powercc_sender_timeout(struct powercc_sender *sender, u64 seq, struct powercc_ack *ack);

#endif
