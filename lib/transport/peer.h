/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the QPs that send to one peer share: one law, and so one rate, one window and one stream of
 * RTT samples. The QPs that have a packet ready wait in a ring, and take turns.
 *
 * The peer numbers the bytes of all its QPs in the order in which they leave. An ACK on any QP
 * then says that all earlier bytes have left the network, whether they arrived or not. So a QP
 * that has stopped answering cannot hold the window shut for the others.
 *
 *	   left the network   |   in flight   |   not sent
 *	                 acked_bytes      sent_bytes
 */
#ifndef POWERCC_PEER_H
#define POWERCC_PEER_H

#include <law/law.h>

/* Soft-RoCE's rtt_floor_ns. rxe works in batches of dozens of packets, which is not congestion. */
#define POWERCC_SOFT_RTT_FLOOR_NS (1ULL * NSEC_PER_MSEC)

/*
 * The longest pause between two packets of a backlogged QP, whatever the rate and the window. It
 * bounds how long a packet is held, and how late a QP finds out that its peer is gone.
 */
#define POWERCC_GAP_MAX_NS (100ULL * NSEC_PER_MSEC)

struct powercc_sender;

/**
 * struct powercc_peer - the path to one peer
 * @params: The law's settings.
 * @law: The rate and the window of all the QPs together.
 * @first: The QP whose turn it is, or NULL if none waits.
 * @sent_bytes: All that has been sent.
 * @acked_bytes: How much of that has left the network.
 * @asked_bytes: @sent_bytes after the last packet that asked for an ACK.
 * @timed_bytes: The same, for the last one that was also timed.
 * @sampled_bytes: @acked_bytes at the last RTT sample.
 * @cut_bytes: @sent_bytes when the law was last told of a loss.
 * @paced_ns: When the last packet was due. It may have left later or, in a burst, earlier.
 * @active_ns: When a packet last left, or the last QP became idle.
 * @paced_bytes: The size of the last packet.
 * @burst_bytes: How much more may leave ahead of its time.
 * @full_bytes: The size of the longest recent packet.
 * @turn_bytes: What @first has sent in this turn.
 * @busy_qps: How many QPs have a packet that waits or is unacknowledged.
 * @waiting_qps: How many are in the ring.
 * @lateness_ns: How much of a timer's lateness may be made up. Constant.
 * @rate_limited: A packet has been waiting for the rate, and not for the window.
 * @backlogged: A packet has had to wait in the law's present round.
 * @marked: Congestion has been reported, and the law has not acted on it yet.
 *
 * Its owner serialises all calls on the peer and on its senders.
 */
struct powercc_peer {
	struct powercc_params params;
	struct powercc_law law;
	struct powercc_sender *first;

	u64 sent_bytes;
	u64 acked_bytes;
	u64 asked_bytes;
	u64 timed_bytes;
	u64 sampled_bytes;
	u64 cut_bytes;

	u64 paced_ns;
	u64 active_ns;
	u32 paced_bytes;
	u32 burst_bytes;
	u32 full_bytes;
	u32 turn_bytes;
	u32 busy_qps;
	u32 waiting_qps;
	u32 lateness_ns;
	bool rate_limited;
	bool backlogged;
	bool marked;
};

/* @lateness_ns is at least a quantum, or the wait for a burst would cost rate. */
void powercc_peer_init(struct powercc_peer *peer, const struct powercc_params *params,
		       u32 lateness_ns);

/* Takes new settings. With @restart, all that was known of the path is forgotten. */
void powercc_peer_configure(struct powercc_peer *peer, const struct powercc_params *params,
			    bool restart);

/* Without an ACK on its way nothing would open the window again, so one packet may always go. */
bool powercc_peer_window_open(const struct powercc_peer *peer);

/* When the rate lets the next packet go. A new rate moves this time by the difference. */
u64 powercc_peer_rate_due_ns(const struct powercc_peer *peer);

/* When both the rate and the window do, a probe is due, or the longest gap calls for a packet. */
u64 powercc_peer_due_ns(const struct powercc_peer *peer);

/*
 * When the owner is to let @peer->first send, or U64_MAX if no QP waits. A fast peer waits a little
 * longer than it has to, so that one timer serves several packets.
 */
u64 powercc_peer_wake_ns(const struct powercc_peer *peer);

/* An equal share of the rate, for one busy QP. */
static inline u64 powercc_peer_share_bps(const struct powercc_peer *peer)
{
	return powercc_div(peer->law.rate_bps, powercc_max(peer->busy_qps, 1));
}

/* The rest is for sender.c. */

/* Whether a request that asks for an ACK is to give an RTT sample. */
bool powercc_peer_times(const struct powercc_peer *peer, u64 bytes, u64 packet_bytes);

bool powercc_peer_wants_ack(const struct powercc_peer *peer, u64 bytes);

/* The time over which packets are gathered into a burst, or 0 if too few are due in it. */
u64 powercc_peer_quantum_ns(const struct powercc_peer *peer);

/* How much a QP sends in one turn. */
u64 powercc_peer_turn_bytes(const struct powercc_peer *peer);

/* Charges a packet to the rate. */
void powercc_peer_pace(struct powercc_peer *peer, u64 bytes, u64 now_ns);

#endif
