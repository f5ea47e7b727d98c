/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The pacer's adapter for work requests, above a NIC where the only events are a post and a
 * completion. Requests are cut into segments, which the pacer lets go one at a time.
 *
 * A segment leaves at line rate, and completes when its last packet is acknowledged. Its time would
 * grow with its size, so for each RTT sample a segment of one packet is cut off and timed:
 *
 *	request   |p|   segment   |p|   segment   |p| rest |
 *
 * The NIC repairs losses without a word. A loss shows only as an RTT that has doubled, or as a
 * segment that those of other QPs overtake. Such a segment stays in the window, as the NIC will send
 * it again, unpaced.
 *
 * A long message that cannot be cut stays outside the law. It leaves at line rate whenever it is
 * posted, and its completion time cannot tell a queue from the message's own length.
 */
#ifndef POWERCC_SEGMENTER_H
#define POWERCC_SEGMENTER_H

#include "pacer.h"

/* What a packet is taken to add to its payload. */
#define POWERCC_HEADER_BYTES 64

/* A request of up to this size is small: reading the clock for it would cost too much. */
#define POWERCC_SMALL_BYTES 256

/* A message that cannot be cut is paced up to this size. Any buffer takes so much at once. */
#define POWERCC_WHOLE_BYTES_MAX 32768

/* A QP's segments in one direction. */
struct powercc_stream_lane {
	struct powercc_queue queue;
	u32 segments; /* in flight, and within the law */
	bool ready; /* it has one to send */
};

/* A QP. It is ready for one direction at most, that of its oldest request, and so keeps its order. */
struct powercc_stream {
	struct powercc_stream_lane lanes[POWERCC_DIRECTIONS];
	struct powercc_cap cap; /* if @capped */
	u32 uncut; /* long messages in flight */
	u8 probation; /* its receiver counts as slow until so many more segments have completed */
	bool capped;
};

/* The owner keeps this until the segment completes. All zeroes makes the completion say nothing. */
struct powercc_segment {
	u64 end_bytes;
	u64 sent_ns;
	u32 bytes; /* with headers, as far as they fill the window */
	u32 port_ns : 29; /* how long it may have waited for its own port */
	u32 paced : 1;
	u32 timed : 1;
	u32 uncut : 1;
};

/**
 * struct powercc_segmenter - one direction of the path to one peer
 * @pacer: Its @gone_bytes are what has completed, and @excused_bytes.
 * @whole_bytes: The longest request that goes whole if no QP waits.
 * @passing_bytes: How much may pass between two readings of the clock.
 * @segment_bytes: The payload of a segment.
 * @segment_ns: Its time at the law's rate.
 * @crowded_bytes: The pacer's @sent_bytes when the path was last not known to be free.
 * @overtaken_bytes: How much was overtaken at the last sample.
 * @excused_bytes: How much of that is taken for stuck, and does not fill the window.
 * @base_bytes: The size of the segment that gave the base RTT.
 * @port_free_ns: When the port will have sent the last segment, if that is within @poll_ns.
 * @poll_ns: The usual time between two of the owner's polls.
 * @mtu_shift: A packet's payload is 2 to this power.
 * @still_samples: How many in a row have found @overtaken_bytes unchanged.
 * @losses: How many in a row, with no sample between them.
 *
 * Its owner serialises all calls on it and on its streams.
 */
struct powercc_segmenter {
	struct powercc_pacer pacer;

	u64 whole_bytes;
	u64 passing_bytes;
	u64 segment_bytes;
	u64 segment_ns;

	u64 crowded_bytes;
	u64 overtaken_bytes;
	u64 excused_bytes;
	u64 base_bytes;

	u64 port_free_ns;
	u64 poll_ns;
	u8 mtu_shift;
	u8 still_samples;
	u8 losses;
};

/* @mtu is a power of two. The line rate is @exact if the user has set it, and not the port. */
void powercc_segmenter_init(struct powercc_segmenter *segmenter, enum powercc_direction direction,
			    const struct powercc_params *params, u32 mtu, bool exact);

static inline u64 powercc_segmenter_wire_bytes(const struct powercc_segmenter *segmenter,
					       u64 payload_bytes)
{
	return payload_bytes + (1 + (powercc_excess(payload_bytes, 1) >> segmenter->mtu_shift)) *
				       POWERCC_HEADER_BYTES;
}

/*
 * Whether requests may pass: go at once, with no reading of the clock and no completion. Their bytes
 * count with the next segment's, and there has to be one now and then.
 */
static inline bool powercc_segmenter_is_free(const struct powercc_segmenter *segmenter)
{
	return !segmenter->pacer.first && powercc_pacer_window_open(&segmenter->pacer);
}

/* Lets a request pass, unless too much has already. */
static inline bool powercc_segmenter_pass(struct powercc_segmenter *segmenter, u64 payload_bytes)
{
	u64 bytes = segmenter->pacer.passed_bytes;

	if (payload_bytes <= POWERCC_SMALL_BYTES) {
		bytes += payload_bytes + POWERCC_HEADER_BYTES;
		if (bytes > POWERCC_WHOLE_BYTES_MAX / 2)
			return false;
	} else {
		bytes += powercc_segmenter_wire_bytes(segmenter, payload_bytes);
		if (bytes > segmenter->passing_bytes)
			return false;
	}
	segmenter->pacer.passed_bytes = bytes;
	return true;
}

/* Whether later segments have left this one well behind. It then gives no sample. */
static inline bool powercc_segmenter_is_overdue(const struct powercc_segmenter *segmenter,
						const struct powercc_segment *segment)
{
	return segment->paced && segment->end_bytes + segmenter->pacer.window_bytes / 2 <
					 segmenter->pacer.acked_bytes;
}

/*
 * Whether a QP whose @oldest segment in flight is this one is to send nothing until its next
 * completion: it is retransmitting, or its receiver does not answer, or may send an RNR NAK.
 */
static inline bool powercc_segmenter_is_stuck(const struct powercc_segmenter *segmenter,
					      const struct powercc_stream *stream,
					      const struct powercc_segment *oldest)
{
	u32 probes = stream->lanes[POWERCC_OUTBOUND].queue.probes +
		     stream->lanes[POWERCC_INBOUND].queue.probes;

	return probes >= POWERCC_PROBES_MAX || stream->probation ||
	       powercc_segmenter_is_overdue(segmenter, oldest);
}

static inline bool powercc_stream_is_within_cap(const struct powercc_stream *stream, u64 now_ns)
{
	return !stream->capped || stream->cap.due_ns <= now_ns;
}

/* A QP that was not waiting has a request. Returns whether it may send without joining the ring. */
bool powercc_segmenter_offer(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
			     u64 now_ns);

/*
 * Says whether the QP is @ready to send a segment, after anything that may have changed that. Returns
 * when to say so again because the QP waits for its cap, or U64_MAX.
 */
u64 powercc_segmenter_update(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
			     bool ready, u64 now_ns);

/* The QP that is to send the next segment, at powercc_pacer_due_ns(). One has to wait. */
struct powercc_stream *powercc_segmenter_turn(const struct powercc_segmenter *segmenter);

/*
 * How much of the @payload_bytes that are left of a request go into its next segment. The QP can have
 * @most_segments of this kind in flight.
 */
u64 powercc_segmenter_cut(const struct powercc_segmenter *segmenter,
			  const struct powercc_stream *stream, u64 payload_bytes,
			  u64 most_segments);

/* @now_ns is from before the post. The segment needs a completion. */
struct powercc_segment powercc_segmenter_sent(struct powercc_segmenter *segmenter,
					      struct powercc_stream *stream, u64 payload_bytes,
					      u64 now_ns);

/* The same for a message past POWERCC_WHOLE_BYTES_MAX that cannot be cut. It needs no completion. */
struct powercc_segment powercc_segmenter_sent_uncut(struct powercc_segmenter *segmenter,
						    struct powercc_stream *stream,
						    u64 payload_bytes, u64 now_ns);

/*
 * Once for each segment, when it has completed or been given up, and before it gives a sample.
 * @now_ns may be an earlier time, which saves reading the clock.
 */
void powercc_segmenter_completed(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
				 const struct powercc_segment *segment, u64 now_ns);

/* A segment that took a receive has completed. If it is overdue, RNR NAKs have probably delayed it. */
static inline void powercc_segmenter_received(const struct powercc_segmenter *segmenter,
					      struct powercc_stream *stream,
					      const struct powercc_segment *segment)
{
	if (powercc_segmenter_is_overdue(segmenter, segment))
		stream->probation = 2 * POWERCC_RECENT_EVENTS;
}

/* A timed segment was found by a poll that came @gap_ns after the one before. */
void powercc_segmenter_polled(struct powercc_segmenter *segmenter, u64 gap_ns);

/* It completed at some time between @earliest_ns and @latest_ns. Returns its likely RTT. */
u64 powercc_segmenter_sample(struct powercc_segmenter *segmenter,
			     const struct powercc_segment *segment, u64 payload_bytes,
			     u64 earliest_ns, u64 latest_ns);

#endif
