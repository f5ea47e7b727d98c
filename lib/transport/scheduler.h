/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Paces the QPs to one peer from above the NIC, where the only events are a post and a completion.
 * Requests are cut into segments, which leave by the law's rate and window, the QPs taking turns.
 *
 * A segment leaves at line rate, and completes when its last packet is acknowledged. Its time would
 * grow with its size, so a few times in an RTT a segment of one packet is cut off and timed:
 *
 *	request   |p|   segment   |p|   segment   |p| rest |
 *
 * Bytes are numbered as in peer.h, across the QPs. The NIC repairs losses without a word. A loss shows
 * only as an RTT that has doubled, or as a segment that those of other QPs overtake. Such a segment
 * stays in the window, as the NIC will send it again, unpaced.
 *
 * A long message that cannot be cut stays outside the law. It leaves at line rate whenever it is
 * posted, and its completion time cannot tell a queue from the message's own length.
 */
#ifndef POWERCC_SCHEDULER_H
#define POWERCC_SCHEDULER_H

#include <law/law.h>

/* What a packet is taken to add to its payload. */
#define POWERCC_HEADER_BYTES 64

/* A request of up to this size is small: reading the clock for it would cost too much. */
#define POWERCC_SMALL_BYTES 256

/* A message that cannot be cut is paced up to this size, which is about two initial windows. */
#define POWERCC_WHOLE_BYTES_MAX 32768

/* Probes that a QP sends past a full window. After a timeout, the NIC sends them all again at once. */
#define POWERCC_PROBES_MAX 2

/* A slow receiver counts as normal again when it has taken so many messages in a row in time. */
#define POWERCC_PROBATION_MESSAGES 32

/* A QP, as the scheduler sees it. All zeroes is one that has not sent. */
struct powercc_queue {
	struct powercc_queue *next; /* in the ring of those that wait, or NULL */
	struct powercc_queue *prev;
	s64 credit_bytes; /* left of its turn; a message that cannot be cut leaves a debt */
	u64 end_bytes; /* the number after its last byte */
	u32 uncut; /* long messages in flight */
	u8 probes; /* since its last completion */
	u8 probation; /* while not 0, its receiver counts as slow */
};

/* The owner keeps this until the segment completes. All zeroes makes the completion say nothing. */
struct powercc_segment {
	u64 end_bytes;
	u64 sent_ns; /* 0 unless it is timed */
	u32 bytes; /* with headers, as far as they fill the window */
	u32 port_ns : 31; /* how long it may have waited for its own port */
	u32 uncut : 1;
};

/**
 * struct powercc_scheduler - the path to one peer
 * @params: The law's settings.
 * @law: The rate and the window of all the QPs together.
 * @first: The QP whose turn it is, or NULL if none waits.
 * @sent_bytes: All that has been sent, with headers.
 * @acked_bytes: The end of the latest segment that has completed.
 * @completed_bytes: How much has completed. The rest of @acked_bytes has been overtaken.
 * @timed_bytes: @sent_bytes after the last timed segment.
 * @sampled_bytes: @completed_bytes at the last RTT sample.
 * @cut_bytes: @sent_bytes when the law was last told of a loss.
 * @started_bytes: Where the segment that gave the law its first RTT began.
 * @overtaken_bytes: How much was overtaken at the last sample.
 * @excused_bytes: How much of that is taken for stuck, and does not fill the window.
 * @paced_ns: When the last segment was due.
 * @paced_bytes: Its size.
 * @passed_bytes: That of the requests that have passed since.
 * @active_ns: When it left.
 * @port_free_ns: When the port will have sent it, if that is within @poll_ns.
 * @extra_bytes: By how much it, or a usual segment, is longer than a packet.
 * @window_bytes: The law's window.
 * @burst_bytes: The longest request that goes whole on an idle path.
 * @passing_bytes: How much may pass between two readings of the clock.
 * @segment_bytes: The payload of a segment.
 * @poll_ns: The usual time between two of the owner's polls.
 * @credit_ns: How much lateness or idle time may be made up.
 * @base_bytes: The size of the segment that gave the base RTT.
 * @full_bytes: The size of the longest recent packet.
 * @mtu_shift: A packet's payload is 2 to this power.
 * @still_samples: How many in a row have found @overtaken_bytes unchanged.
 * @losses: How many in a row, with no sample between them.
 * @capped: The line rate is a limit that the user has set, and not just what the port reports.
 * @backlogged: A QP has had to wait in the law's present round.
 *
 * Its owner serialises all calls on it and on its queues.
 */
struct powercc_scheduler {
	struct powercc_params params;
	struct powercc_law law;
	struct powercc_queue *first;

	u64 sent_bytes;
	u64 acked_bytes;
	u64 completed_bytes;
	u64 timed_bytes;
	u64 sampled_bytes;
	u64 cut_bytes;
	u64 started_bytes;
	u64 overtaken_bytes;
	u64 excused_bytes;

	u64 paced_ns;
	u64 paced_bytes;
	u64 passed_bytes;
	u64 active_ns;
	u64 port_free_ns;
	u64 extra_bytes;

	u64 window_bytes;
	u64 burst_bytes;
	u64 passing_bytes;
	u64 segment_bytes;
	u64 poll_ns;
	u64 credit_ns;

	u64 base_bytes;
	u32 full_bytes;
	u8 mtu_shift;
	u8 still_samples;
	u8 losses;
	bool capped;
	bool backlogged;
};

/* @mtu is a power of two. */
void powercc_scheduler_init(struct powercc_scheduler *scheduler,
			    const struct powercc_params *params, u32 mtu, bool capped);

/* A segment counts until its last packet is acknowledged, so there is room for one more. */
static inline bool powercc_scheduler_window_open(const struct powercc_scheduler *scheduler)
{
	return powercc_excess(scheduler->sent_bytes - scheduler->completed_bytes,
			      scheduler->excused_bytes) <
	       scheduler->window_bytes + scheduler->extra_bytes;
}

static inline u64 powercc_scheduler_wire_bytes(const struct powercc_scheduler *scheduler,
					       u64 payload_bytes)
{
	return payload_bytes + (1 + (powercc_excess(payload_bytes, 1) >> scheduler->mtu_shift)) *
				       POWERCC_HEADER_BYTES;
}

/*
 * Whether requests may pass: go at once, with no reading of the clock and no completion. Their bytes
 * count with the next segment's, and there has to be one now and then.
 */
static inline bool powercc_scheduler_is_free(const struct powercc_scheduler *scheduler)
{
	return !scheduler->first && powercc_scheduler_window_open(scheduler);
}

/*
 * Lets a request pass if it may. A small request of an @idle QP does not need the path to be @free,
 * as stuck QPs may have filled the window.
 */
static inline bool powercc_scheduler_pass(struct powercc_scheduler *scheduler, u64 payload_bytes,
					  bool free, bool idle)
{
	u64 bytes = scheduler->passed_bytes;

	if (payload_bytes <= POWERCC_SMALL_BYTES) {
		bytes += payload_bytes + POWERCC_HEADER_BYTES;
		if (bytes > POWERCC_INITIAL_WINDOW_BYTES || !(free || idle))
			return false;
	} else {
		bytes += powercc_scheduler_wire_bytes(scheduler, payload_bytes);
		if (bytes > scheduler->passing_bytes || !free)
			return false;
	}
	scheduler->passed_bytes = bytes;
	return true;
}

/* Whether later segments have left this one well behind. It then gives no sample. */
static inline bool powercc_scheduler_is_overdue(const struct powercc_scheduler *scheduler,
						const struct powercc_segment *segment)
{
	return segment->end_bytes &&
	       segment->end_bytes + scheduler->window_bytes / 2 < scheduler->acked_bytes;
}

/*
 * Whether a QP whose @oldest segment in flight is this one is to stay out of the ring until its next
 * completion: it is retransmitting, or its receiver does not answer, or may send an RNR NAK.
 */
static inline bool powercc_scheduler_is_stuck(const struct powercc_scheduler *scheduler,
					      const struct powercc_queue *queue,
					      const struct powercc_segment *oldest)
{
	return queue->probes >= POWERCC_PROBES_MAX || queue->probation ||
	       powercc_scheduler_is_overdue(scheduler, oldest);
}

/* When the rate alone allows the next segment. */
u64 powercc_scheduler_rate_due_ns(const struct powercc_scheduler *scheduler);

/* A QP that was not waiting has a request. Returns whether it may send without joining the ring. */
bool powercc_scheduler_offer(struct powercc_scheduler *scheduler, u64 now_ns);

/* Each does nothing if the QP is already in, or already out of, the ring. */
void powercc_scheduler_join(struct powercc_scheduler *scheduler, struct powercc_queue *queue);
void powercc_scheduler_leave(struct powercc_scheduler *scheduler, struct powercc_queue *queue);

/* When a QP of the ring may send. Any other call may change that. */
u64 powercc_scheduler_due_ns(const struct powercc_scheduler *scheduler);

/* The QP of the ring that is to send the next segment. */
struct powercc_queue *powercc_scheduler_turn(struct powercc_scheduler *scheduler);

/*
 * How much of the @payload_bytes that are left of a request go into its next segment. The QP can have
 * @most_segments of this kind in flight.
 */
u64 powercc_scheduler_cut(const struct powercc_scheduler *scheduler, u64 payload_bytes,
			  u64 most_segments);

/* @now_ns is from before the post. The segment needs a completion. */
struct powercc_segment powercc_scheduler_sent(struct powercc_scheduler *scheduler,
					      struct powercc_queue *queue, u64 payload_bytes,
					      u64 now_ns);

/* The same for a message past POWERCC_WHOLE_BYTES_MAX that cannot be cut. It needs no completion. */
struct powercc_segment powercc_scheduler_sent_uncut(struct powercc_scheduler *scheduler,
						    struct powercc_queue *queue, u64 payload_bytes,
						    u64 now_ns);

/* Once for each segment, when it has completed or been given up, and before it gives a sample. */
static inline void powercc_scheduler_completed(struct powercc_scheduler *scheduler,
					       struct powercc_queue *queue,
					       const struct powercc_segment *segment)
{
	scheduler->acked_bytes = powercc_max(scheduler->acked_bytes, segment->end_bytes);
	scheduler->completed_bytes += segment->bytes;
	queue->uncut -= segment->uncut;
	queue->probes = 0;
}

/* A segment that took a receive has completed. If it is overdue, RNR NAKs have probably delayed it. */
static inline void powercc_scheduler_received(const struct powercc_scheduler *scheduler,
					      struct powercc_queue *queue,
					      const struct powercc_segment *segment)
{
	if (powercc_scheduler_is_overdue(scheduler, segment))
		queue->probation = POWERCC_PROBATION_MESSAGES;
	else if (queue->probation)
		queue->probation--;
}

/* A timed segment was found by a poll that came @gap_ns after the one before. */
void powercc_scheduler_polled(struct powercc_scheduler *scheduler, u64 gap_ns);

/* It completed at some time between @earliest_ns and @latest_ns. Returns its likely RTT. */
u64 powercc_scheduler_sample(struct powercc_scheduler *scheduler,
			     const struct powercc_segment *segment, u64 payload_bytes,
			     u64 earliest_ns, u64 latest_ns);

#endif
