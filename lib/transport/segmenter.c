// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "segmenter.h"

/* A shorter segment would leave a core too little time to post it and to poll its completion. */
#define SEGMENT_MIN_NS (2 * NSEC_PER_USEC)

/* On a free path, shorter segments make the traffic no smoother, and only cost CPU time. */
#define FREE_SEGMENT_NS (20 * NSEC_PER_USEC)

/* With one segment in flight, the link idles for an RTT after each. At this length, that is a tenth. */
#define LONE_SEGMENT_WINDOWS 8

/* A bond, a virtual function or an old libibverbs may report a fraction of the port's speed. */
#define LINES_MAX 8

static u64 mtu_bytes(const struct powercc_segmenter *segmenter)
{
	return 1ULL << segmenter->mtu_shift;
}

static u64 whole_packets(const struct powercc_segmenter *segmenter, u64 bytes)
{
	return powercc_max(bytes & -mtu_bytes(segmenter), mtu_bytes(segmenter));
}

static struct powercc_stream_lane *lane_of(const struct powercc_segmenter *segmenter,
					   struct powercc_stream *stream)
{
	return &stream->lanes[segmenter->pacer.direction];
}

static bool has_path_to_itself(const struct powercc_pacer *pacer)
{
	return powercc_pacer_has_rtt(pacer) &&
	       powercc_is_nearly(pacer->law.rate_bps, pacer->params.line_rate_bps);
}

/* An incast begins at the line rate too, so segments grow only with the time for which that lasts. */
static u64 batch_ns(struct powercc_segmenter *segmenter)
{
	const struct powercc_pacer *pacer = &segmenter->pacer;
	u64 free_ns;

	if (pacer->resumed || !has_path_to_itself(pacer))
		segmenter->crowded_bytes = pacer->sent_bytes;
	free_ns = powercc_send_time_ns(pacer->sent_bytes - segmenter->crowded_bytes,
				       pacer->params.line_rate_bps);
	return powercc_max(
		powercc_clamp(free_ns / POWERCC_RECENT_EVENTS, SEGMENT_MIN_NS, FREE_SEGMENT_NS),
		segmenter->poll_ns);
}

/* These follow from the law's state, and are needed far more often than that changes. */
static void size_segments(struct powercc_segmenter *segmenter)
{
	struct powercc_pacer *pacer = &segmenter->pacer;
	u64 burst_bytes = powercc_law_burst_bytes(&pacer->law, &pacer->params);
	u64 least_ns = batch_ns(segmenter);

	if (least_ns != pacer->limits.batch_ns) {
		pacer->limits.batch_ns = least_ns;
		powercc_pacer_read_law(pacer);
	}
	segmenter->segment_bytes = whole_packets(segmenter, pacer->sample_bytes);
	segmenter->segment_ns = powercc_send_time_ns(pacer->sample_bytes, pacer->law.rate_bps);
	segmenter->whole_bytes = powercc_max(segmenter->segment_bytes, burst_bytes);
	segmenter->passing_bytes = burst_bytes && !pacer->resumed ? segmenter->segment_bytes : 0;
	pacer->limits.lateness_ns = segmenter->segment_ns + segmenter->poll_ns;
}

void powercc_segmenter_init(struct powercc_segmenter *segmenter, enum powercc_direction direction,
			    const struct powercc_params *params, u32 mtu, bool exact)
{
	/* No timer of the NIC's runs for a request that it does not have yet. */
	const struct powercc_backend_limits limits = {
		.gap_ns = POWERCC_RTT_MAX_NS,
		.lines = exact ? 1 : LINES_MAX,
	};

	*segmenter = (struct powercc_segmenter){ .mtu_shift = __builtin_ctz(mtu) };
	powercc_pacer_init(&segmenter->pacer, direction, params, limits);
	size_segments(segmenter);
}

static void resume(struct powercc_segmenter *segmenter, struct powercc_stream *stream, u64 now_ns)
{
	if (powercc_pacer_resume(&segmenter->pacer, &lane_of(segmenter, stream)->queue, now_ns))
		size_segments(segmenter);
}

static void rest_if_done(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
			 u64 now_ns)
{
	struct powercc_stream_lane *lane = lane_of(segmenter, stream);

	if (!lane->ready && !lane->segments)
		powercc_pacer_rest(&segmenter->pacer, &lane->queue, now_ns);
}

bool powercc_segmenter_offer(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
			     u64 now_ns)
{
	resume(segmenter, stream, now_ns);
	return !segmenter->pacer.first && powercc_stream_is_within_cap(stream, now_ns) &&
	       now_ns >= powercc_pacer_due_ns(&segmenter->pacer);
}

u64 powercc_segmenter_update(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
			     bool ready, u64 now_ns)
{
	struct powercc_stream_lane *lane = lane_of(segmenter, stream);

	lane->ready = ready;
	if (ready)
		resume(segmenter, stream, now_ns);
	if (ready && powercc_stream_is_within_cap(stream, now_ns)) {
		powercc_pacer_join(&segmenter->pacer, &lane->queue);
		return U64_MAX;
	}
	powercc_pacer_leave(&segmenter->pacer, &lane->queue);
	rest_if_done(segmenter, stream, now_ns);
	return ready ? stream->cap.due_ns : U64_MAX;
}

struct powercc_stream *powercc_segmenter_turn(const struct powercc_segmenter *segmenter)
{
	const struct powercc_pacer *pacer = &segmenter->pacer;
	struct powercc_stream_lane *lane =
		container_of(pacer->first, struct powercc_stream_lane, queue);

	return container_of(lane - pacer->direction, struct powercc_stream, lanes[0]);
}

/* For a QP that can have only @most_segments in flight, which have to fill the window. */
static u64 long_segment_bytes(const struct powercc_segmenter *segmenter, u64 most_segments)
{
	u64 bytes = powercc_div(segmenter->pacer.window_bytes, most_segments);

	if (has_path_to_itself(&segmenter->pacer))
		bytes = powercc_max(bytes,
				    powercc_div(LONE_SEGMENT_WINDOWS * bytes, most_segments));
	return whole_packets(segmenter, bytes);
}

/* A capped QP's segments take as long at its cap as the others' do at the law's rate. */
static u64 within_cap(const struct powercc_segmenter *segmenter,
		      const struct powercc_stream *stream, u64 bytes)
{
	u64 rate_bps = segmenter->pacer.law.rate_bps;

	if (!stream->capped || stream->cap.rate_bps >= rate_bps)
		return bytes;
	return whole_packets(segmenter, powercc_mul_div(bytes, stream->cap.rate_bps, rate_bps));
}

u64 powercc_segmenter_cut(const struct powercc_segmenter *segmenter,
			  const struct powercc_stream *stream, u64 payload_bytes, u64 most_segments)
{
	const struct powercc_pacer *pacer = &segmenter->pacer;
	u64 bytes = segmenter->segment_bytes;

	if (pacer->params.observe_only ||
	    (!pacer->first &&
	     payload_bytes <= within_cap(segmenter, stream, segmenter->whole_bytes)))
		return payload_bytes;

	/* Each sample takes two segments, and a window lasts up to two base RTTs. */
	if (most_segments < 2ULL * 2 * POWERCC_SAMPLES_PER_RTT)
		bytes = powercc_max(bytes, long_segment_bytes(segmenter, most_segments));
	else if (powercc_pacer_wants_sample(pacer, mtu_bytes(segmenter)))
		bytes = mtu_bytes(segmenter);
	return powercc_min(within_cap(segmenter, stream, bytes), payload_bytes);
}

/* A short packet gives too low a base RTT, but that is better than none. */
static bool is_to_be_timed(const struct powercc_segmenter *segmenter,
			   const struct powercc_stream *stream, u64 packet_bytes)
{
	const struct powercc_pacer *pacer = &segmenter->pacer;

	return powercc_pacer_wants_sample(pacer, mtu_bytes(segmenter)) && !stream->uncut &&
	       !stream->probation &&
	       (powercc_pacer_is_full_size(pacer, packet_bytes) || !powercc_pacer_has_rtt(pacer) ||
		!powercc_pacer_window_open(pacer));
}

/* The port has to have work until the next poll, and that is no queue in the network. */
static u64 wait_for_port(struct powercc_segmenter *segmenter, u64 bytes, u64 now_ns)
{
	const struct powercc_pacer *pacer = &segmenter->pacer;
	u64 wait_ns =
		powercc_min(powercc_excess(segmenter->port_free_ns, now_ns), segmenter->poll_ns);

	segmenter->port_free_ns =
		now_ns + wait_ns + powercc_send_time_ns(bytes, pacer->params.line_rate_bps);
	return wait_ns;
}

struct powercc_segment powercc_segmenter_sent(struct powercc_segmenter *segmenter,
					      struct powercc_stream *stream, u64 payload_bytes,
					      u64 now_ns)
{
	struct powercc_stream_lane *lane = lane_of(segmenter, stream);
	struct powercc_pacer *pacer = &segmenter->pacer;
	u64 bytes = powercc_segmenter_wire_bytes(segmenter, payload_bytes);
	u64 packet_bytes = powercc_min(bytes, mtu_bytes(segmenter) + POWERCC_HEADER_BYTES);
	u64 counted_bytes = bytes + pacer->passed_bytes;
	struct powercc_segment segment = {
		.end_bytes = pacer->sent_bytes + counted_bytes,
		.sent_ns = now_ns,
		.port_ns = wait_for_port(segmenter, bytes, now_ns),
		.paced = true,
		.timed = is_to_be_timed(segmenter, stream, packet_bytes),
	};

	if (stream->capped)
		powercc_cap_charge(&stream->cap, pacer, bytes, now_ns);
	powercc_pacer_charge(pacer, &lane->queue, bytes, now_ns);
	powercc_pacer_send(pacer, &lane->queue, counted_bytes, packet_bytes,
			   segment.timed ? POWERCC_TIMED : POWERCC_ANSWERED);
	lane->segments++;
	/* A segment counts until its last packet is acknowledged, so there is room for one more. */
	pacer->limits.unseen_bytes =
		powercc_max(counted_bytes, segmenter->segment_bytes) - mtu_bytes(segmenter);
	/* Those to a slow receiver would hold the window shut, so they stay out of it. */
	if (stream->probation)
		pacer->gone_bytes += counted_bytes;
	else
		segment.bytes = counted_bytes;
	return segment;
}

struct powercc_segment powercc_segmenter_sent_uncut(struct powercc_segmenter *segmenter,
						    struct powercc_stream *stream,
						    u64 payload_bytes, u64 now_ns)
{
	u64 bytes = powercc_segmenter_wire_bytes(segmenter, payload_bytes);

	if (stream->capped)
		powercc_cap_charge(&stream->cap, &segmenter->pacer, bytes, now_ns);
	powercc_pacer_use_turn(&segmenter->pacer, &lane_of(segmenter, stream)->queue, bytes);
	rest_if_done(segmenter, stream, now_ns);
	stream->uncut++;
	return (struct powercc_segment){ .uncut = true };
}

void powercc_segmenter_completed(struct powercc_segmenter *segmenter, struct powercc_stream *stream,
				 const struct powercc_segment *segment, u64 now_ns)
{
	struct powercc_stream_lane *lane = lane_of(segmenter, stream);

	powercc_pacer_deliver(&segmenter->pacer, segment->end_bytes, segment->bytes);
	stream->uncut -= segment->uncut;
	lane->segments -= segment->paced;
	/* Any segment counts, as the QP may never again send one that takes a receive. */
	stream->probation -= !!stream->probation;
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		stream->lanes[way].queue.probes = 0;
	rest_if_done(segmenter, stream, now_ns);
}

/* One long gap, such as a preemption, must not buy a burst. */
void powercc_segmenter_polled(struct powercc_segmenter *segmenter, u64 gap_ns)
{
	u64 poll_ns = segmenter->poll_ns;

	gap_ns = powercc_min(gap_ns, 2 * poll_ns + segmenter->pacer.law.base_rtt_ns);
	segmenter->poll_ns = powercc_blend(poll_ns, gap_ns, 2, POWERCC_RECENT_EVENTS);
}

/*
 * Neither a late poll nor a segment's own length is a queue. Of the RTTs that are possible with
 * both, this is the one nearest to the base RTT.
 */
static u64 likely_rtt_ns(const struct powercc_segmenter *segmenter, u64 bytes, u64 least_ns,
			 u64 most_ns)
{
	const struct powercc_law *law = &segmenter->pacer.law;

	if (!powercc_pacer_has_rtt(&segmenter->pacer))
		return most_ns;
	if (bytes > segmenter->base_bytes)
		least_ns =
			powercc_excess(least_ns, powercc_send_time_ns(bytes - segmenter->base_bytes,
								      law->rate_bps));
	return powercc_clamp(law->base_rtt_ns, least_ns, most_ns);
}

/*
 * What is sent twice takes two RTTs, less what the queue has shrunk meanwhile. On a short path a
 * queue grows by as much, and the law answers both as a delay. So there only the NIC's timeout, of
 * milliseconds, counts. The limit doubles with each loss in a row, so that a longer route is believed.
 */
static bool was_lost(const struct powercc_segmenter *segmenter, u64 rtt_ns)
{
	const struct powercc_pacer *pacer = &segmenter->pacer;

	rtt_ns >>= segmenter->losses;
	return powercc_pacer_has_rtt(pacer) && powercc_is_adaptive(&pacer->params) &&
	       rtt_ns > POWERCC_LOSS_RTTS * POWERCC_SOFT_RTT_FLOOR_NS &&
	       powercc_is_nearly(rtt_ns, powercc_pacer_loss_ns(pacer));
}

/*
 * While the NIC retransmits, what is overtaken keeps changing. If it stays the same as later segments
 * get through, its QPs are stuck, and must not hold the window shut for the others.
 */
static void excuse_stuck_qps(struct powercc_segmenter *segmenter)
{
	struct powercc_pacer *pacer = &segmenter->pacer;
	u64 completed_bytes = pacer->gone_bytes - segmenter->excused_bytes;
	u64 bytes = powercc_excess(pacer->acked_bytes, completed_bytes);

	if (bytes != segmenter->overtaken_bytes)
		segmenter->still_samples = 0;
	else if (segmenter->still_samples < POWERCC_RECENT_EVENTS / 2)
		segmenter->still_samples++;

	segmenter->overtaken_bytes = bytes;
	if (segmenter->still_samples == POWERCC_RECENT_EVENTS / 2 ||
	    bytes < segmenter->excused_bytes)
		segmenter->excused_bytes = bytes;
	pacer->gone_bytes = completed_bytes + segmenter->excused_bytes;
}

/* A late poll would make its own delay the base RTT. */
static bool is_vague_start(const struct powercc_segmenter *segmenter,
			   const struct powercc_segment *segment, u64 earliest_ns, u64 latest_ns)
{
	return !powercc_pacer_has_rtt(&segmenter->pacer) &&
	       latest_ns - earliest_ns >
		       powercc_max(earliest_ns - segment->sent_ns, POWERCC_SOFT_RTT_FLOOR_NS);
}

/* A free path's segments outlast an RTT. To wait for one at a lower rate would leave the link idle. */
static void tell_law(struct powercc_pacer *pacer, struct powercc_ack *ack)
{
	u64 due_ns = powercc_pacer_rate_due_ns(pacer);
	bool was_free = has_path_to_itself(pacer);

	powercc_pacer_sample(pacer, ack);
	if (was_free)
		pacer->paced_ns = powercc_excess(
			pacer->paced_ns, powercc_excess(powercc_pacer_rate_due_ns(pacer), due_ns));
}

u64 powercc_segmenter_sample(struct powercc_segmenter *segmenter,
			     const struct powercc_segment *segment, u64 payload_bytes,
			     u64 earliest_ns, u64 latest_ns)
{
	struct powercc_pacer *pacer = &segmenter->pacer;
	u64 bytes = powercc_segmenter_wire_bytes(segmenter,
						 powercc_max(payload_bytes, mtu_bytes(segmenter)));
	struct powercc_ack ack = {
		.now_ns = latest_ns,
		.rtt_ns = likely_rtt_ns(
			segmenter, bytes,
			powercc_excess(earliest_ns, segment->sent_ns + segment->port_ns),
			powercc_excess(latest_ns, segment->sent_ns)),
		.ack_seq = segment->end_bytes,
		.step_ns = segmenter->poll_ns,
	};

	excuse_stuck_qps(segmenter);
	/* One overflow makes the NIC send again all that was in flight. */
	if (!powercc_pacer_is_since_cut(pacer, segment->end_bytes - 1) ||
	    powercc_segmenter_is_overdue(segmenter, segment) ||
	    is_vague_start(segmenter, segment, earliest_ns, latest_ns))
		return ack.rtt_ns;

	if (was_lost(segmenter, ack.rtt_ns)) {
		segmenter->losses++;
		pacer->delivered_bytes = 0;
		powercc_pacer_cut(pacer);
	} else {
		segmenter->losses = 0;
		if (!powercc_pacer_has_rtt(pacer) || ack.rtt_ns < pacer->law.base_rtt_ns)
			segmenter->base_bytes = bytes;
		/* The rate is not to rise while the NIC retransmits. */
		ack.app_limited = pacer->acked_bytes > pacer->gone_bytes;
		tell_law(pacer, &ack);
	}
	size_segments(segmenter);
	return ack.rtt_ns;
}
