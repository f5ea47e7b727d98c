/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Paces the data that goes in one direction between this host and one peer. Its QPs share one law,
 * and so one rate, one window and one stream of RTT samples. Those that have data ready wait in a
 * ring, and take turns. A back end drives it through an adapter:
 *
 *	sender.h      for packets, of which the back end sees each ACK and NAK
 *	segmenter.h   for work requests, of which it sees only the completions
 *
 * The pacer numbers the bytes of all its QPs in the order in which they leave. So an ACK on one QP
 * says something about the others, and a QP that has stopped answering cannot hold the window shut.
 *
 *	   left the network   |   in flight   |   not sent
 *	                 acked_bytes      sent_bytes
 */
#ifndef POWERCC_PACER_H
#define POWERCC_PACER_H

#include <law/law.h>

/* Soft-RoCE's rtt_floor_ns. A host's own batching delays a packet this long without congestion. */
#define POWERCC_SOFT_RTT_FLOOR_NS (1ULL * NSEC_PER_MSEC)

/* The longest wait for a turn where holding a packet pins its QP, and for the first probe. */
#define POWERCC_GAP_MAX_NS (100ULL * NSEC_PER_MSEC)

/* RTT samples in one base RTT: enough to see past jitter within a round. */
#define POWERCC_SAMPLES_PER_RTT 4

/* What is sent twice takes two RTTs. Before that, an ACK may only be on its way. */
#define POWERCC_LOSS_RTTS 2

/* A QP that has had no answer to so many probes is stuck. More would only be sent again at once. */
#define POWERCC_PROBES_MAX 2

/* An average, a peak or a streak covers so many events: the samples of a few RTTs. */
#define POWERCC_RECENT_EVENTS 16

/* Data that we READ crosses other queues than data that we send, so each has its own pacer. */
enum powercc_direction {
	POWERCC_OUTBOUND,
	POWERCC_INBOUND,
	POWERCC_DIRECTIONS
};

/**
 * struct powercc_queue - a QP, as one pacer sees it
 * @next: In the ring of those that wait, or NULL.
 * @prev: The same.
 * @credit_bytes: What is left of its turn. A long message leaves a debt.
 * @end_bytes: The number after its last byte.
 * @probes: How often it has sent past a full window. The adapter clears this when the QP is answered.
 * @busy: It counts in the pacer's @busy_qps.
 *
 * All zeroes is one that has not sent.
 */
struct powercc_queue {
	struct powercc_queue *next;
	struct powercc_queue *prev;
	s64 credit_bytes;
	u64 end_bytes;
	u8 probes;
	bool busy;
};

/* A QP's own highest rate, for both directions together. It waits for that outside the ring. */
struct powercc_cap {
	u64 rate_bps;
	u64 due_ns;
};

/**
 * struct powercc_backend_limits - how a back end differs from an ideal one
 * @lateness_ns: How late it may be for a turn. That much is made up.
 * @batch_ns: The least time that it needs for a turn or for an RTT sample.
 * @gap_ns: The longest that it can keep a QP waiting, whatever the rate and the window.
 * @unseen_bytes: How much may have been acknowledged before it learns of that.
 * @lines: By what factor the port may be faster than the line rate says.
 */
struct powercc_backend_limits {
	u64 lateness_ns;
	u64 batch_ns;
	u64 gap_ns;
	u64 unseen_bytes;
	u32 lines;
};

/**
 * struct powercc_pacer - one direction of the path to one peer
 * @first: The QP whose turn it is, or NULL if none waits.
 * @sent_bytes: All that has been sent, with headers.
 * @acked_bytes: The highest number that has been acknowledged or given up.
 * @gone_bytes: How much of @sent_bytes no longer fills the window.
 * @asked_bytes: @sent_bytes after the last request that will be answered.
 * @timed_bytes: The same, for the last one that was also timed.
 * @cut_bytes: @sent_bytes when the law was last told of a loss.
 * @delivered_bytes: Since the last RTT sample.
 * @paced_ns: When the last request was due. It may have left later.
 * @paced_bytes: Its size.
 * @passed_bytes: What has left since then with no reading of the clock. It counts with the next.
 * @active_ns: When a request last left, or the last QP became idle.
 * @rtt_ns: The last sample.
 * @window_bytes: The law's window. This and the next four follow from the law's state.
 * @sample_bytes: How much is sent from one RTT sample to the next.
 * @turn_bytes: How much a QP sends in one turn.
 * @burst_ns: How much idle time may be made up, so that a short message is not spread out.
 * @quantum_ns: The time over which packets are gathered for one timer, or 0.
 * @full_bytes: The size of the longest recent packet.
 * @busy_qps: How many QPs have data that waits or is unacknowledged.
 * @waiting_qps: How many are in the ring.
 * @direction: Constant.
 * @backlogged: A QP has had to wait in the law's present round.
 * @marked: Congestion has been reported, and the law has not acted on it yet.
 * @resumed: Nothing has been timed since the start or the last pause.
 * @limits: The adapter may change them at any time.
 * @params: The law's settings.
 * @law: The rate and the window of all the QPs together.
 *
 * Its owner serialises all calls on it and on its QPs.
 */
struct powercc_pacer {
	struct powercc_queue *first;

	u64 sent_bytes;
	u64 acked_bytes;
	u64 gone_bytes;
	u64 asked_bytes;
	u64 timed_bytes;
	u64 cut_bytes;
	u64 delivered_bytes;

	u64 paced_ns;
	u64 paced_bytes;
	u64 passed_bytes;
	u64 active_ns;
	u64 rtt_ns;

	u64 window_bytes;
	u64 sample_bytes;
	u64 turn_bytes;
	u64 burst_ns;
	u32 quantum_ns;

	u32 full_bytes;
	u32 busy_qps;
	u32 waiting_qps;
	enum powercc_direction direction : 8;
	bool backlogged;
	bool marked;
	bool resumed;

	struct powercc_backend_limits limits;
	struct powercc_params params;
	struct powercc_law law;
};

void powercc_pacer_init(struct powercc_pacer *pacer, enum powercc_direction direction,
			const struct powercc_params *params, struct powercc_backend_limits limits);

/* Takes new settings. With @restart, all that was known of the path is forgotten. */
void powercc_pacer_configure(struct powercc_pacer *pacer, const struct powercc_params *params,
			     bool restart);

/* The published profiles are laws for one flow, and an observed QP obeys no rate. */
static inline bool powercc_may_share(const struct powercc_params *params)
{
	return powercc_is_adaptive(params) && !params->observe_only;
}

static inline bool powercc_pacer_has_rtt(const struct powercc_pacer *pacer)
{
	return pacer->law.last_rtt_ns;
}

/* Whether the window still has room after @bytes more. */
static inline bool powercc_pacer_has_room(const struct powercc_pacer *pacer, u64 bytes)
{
	return pacer->sent_bytes + bytes <
	       pacer->gone_bytes + pacer->window_bytes + pacer->limits.unseen_bytes;
}

static inline bool powercc_pacer_awaits_ack(const struct powercc_pacer *pacer)
{
	return pacer->asked_bytes > pacer->gone_bytes;
}

/* With no answer on its way nothing would open the window again, so one request may always go. */
static inline bool powercc_pacer_window_open(const struct powercc_pacer *pacer)
{
	return powercc_pacer_has_room(pacer, 0) || !powercc_pacer_awaits_ack(pacer);
}

/* When the rate lets the next request go. A new rate moves this time by the difference. */
u64 powercc_pacer_rate_due_ns(const struct powercc_pacer *pacer);

/* When both the rate and the window do, a probe is due, or the longest gap calls for a request. */
u64 powercc_pacer_due_ns(const struct powercc_pacer *pacer);

/* When a timer is to let @pacer->first send, or U64_MAX. That may be a quantum after it is due. */
u64 powercc_pacer_wake_ns(const struct powercc_pacer *pacer);

/* An equal share of the rate, for one busy QP. */
static inline u64 powercc_pacer_share_bps(const struct powercc_pacer *pacer)
{
	return powercc_div(pacer->law.rate_bps, powercc_max(pacer->busy_qps, 1));
}

/* The rest is for the adapters. */

/* After a change of the law's state, or of the limit on a batch. */
void powercc_pacer_read_law(struct powercc_pacer *pacer);

/* The QP has data. Returns whether that ends a pause so long that the law's state has changed. */
bool powercc_pacer_resume(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 now_ns);

/* It has none that waits or is unacknowledged. */
void powercc_pacer_rest(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 now_ns);

/* Each does nothing if the QP is already in, or already out of, the ring. */
void powercc_pacer_join(struct powercc_pacer *pacer, struct powercc_queue *queue);
void powercc_pacer_leave(struct powercc_pacer *pacer, struct powercc_queue *queue);

/* Charges a request to the QP's cap, to its turn, or to both its turn and the rate. */
void powercc_cap_charge(struct powercc_cap *cap, const struct powercc_pacer *pacer, u64 bytes,
			u64 now_ns);
void powercc_pacer_use_turn(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 bytes);
void powercc_pacer_charge(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 bytes,
			  u64 now_ns);

static inline bool powercc_is_nearly(u64 value, u64 full)
{
	return 4 * value >= 3 * full;
}

/* An RTT includes the packet's own transmission, so a short one would give too low a base RTT. */
static inline bool powercc_pacer_is_full_size(const struct powercc_pacer *pacer, u64 packet_bytes)
{
	return powercc_is_nearly(packet_bytes, pacer->full_bytes);
}

/* Whether it is time for an RTT sample, with @bytes more. */
static inline bool powercc_pacer_sample_is_due(const struct powercc_pacer *pacer, u64 bytes)
{
	return pacer->resumed ||
	       pacer->sent_bytes + bytes >= pacer->timed_bytes + pacer->sample_bytes;
}

/* The same for a request that is answered anyway. That is also timed if no other is. */
static inline bool powercc_pacer_wants_sample(const struct powercc_pacer *pacer, u64 bytes)
{
	return pacer->timed_bytes <= pacer->acked_bytes ||
	       powercc_pacer_sample_is_due(pacer, bytes);
}

enum powercc_answer {
	POWERCC_UNANSWERED, /* until a later request is */
	POWERCC_ANSWERED,
	POWERCC_TIMED,
};

/* Numbers the next @bytes, which leave in packets of @packet_bytes. */
void powercc_pacer_send(struct powercc_pacer *pacer, struct powercc_queue *queue, u64 bytes,
			u64 packet_bytes, enum powercc_answer answer);

/* @bytes have left the network, and the last of them came before the number @end_bytes. */
static inline void powercc_pacer_release(struct powercc_pacer *pacer, u64 end_bytes, u64 bytes)
{
	pacer->acked_bytes = powercc_max(pacer->acked_bytes, end_bytes);
	pacer->gone_bytes += bytes;
}

/* The same for bytes that have arrived. */
static inline void powercc_pacer_deliver(struct powercc_pacer *pacer, u64 end_bytes, u64 bytes)
{
	powercc_pacer_release(pacer, end_bytes, bytes);
	pacer->delivered_bytes += bytes;
}

/* Fills in what every event tells the law about the pacer. */
void powercc_pacer_describe(const struct powercc_pacer *pacer, struct powercc_ack *ack);

/* Gives the law @ack, which has its time, its RTT and its number. Returns whether the rate is new. */
bool powercc_pacer_sample(struct powercc_pacer *pacer, struct powercc_ack *ack);

/* An answer that takes longer than this has probably been lost. Needs an RTT. */
u64 powercc_pacer_loss_ns(const struct powercc_pacer *pacer);

/* One overflow hits many QPs. Only the loss of a byte that left after the last cut is a new one. */
static inline bool powercc_pacer_is_since_cut(const struct powercc_pacer *pacer, u64 number)
{
	return number >= pacer->cut_bytes;
}

/* Tells the law of a new loss. */
void powercc_pacer_cut(struct powercc_pacer *pacer);

#endif
