// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "scheduler.h"
#include "sampling.h"

/* Segments, and so RTT samples, in one base RTT. */
#define SEGMENTS_PER_RTT 4

/* A shorter segment would leave a core too little time to post it and to poll its completion. */
#define SEGMENT_MIN_NS (2 * NSEC_PER_USEC)

/* At the line rate, short segments make the traffic no smoother, and only cost CPU time. */
#define FREE_SEGMENT_NS (20 * NSEC_PER_USEC)

/* A window holds about a dozen segments. A QP that cannot have as many in flight needs longer ones. */
#define SEGMENTS_PER_WINDOW 16

/*
 * The law evens out the rates by delays that grow with its step. With a shorter step, they drown in
 * the microsecond or two by which software misreads an RTT, and one sender keeps the link.
 */
#define STEP_MIN_NS (20 * NSEC_PER_USEC)

/* The time between polls is averaged over about this many. */
#define POLLS_AVERAGED 8

/* A packet that was sent twice takes two RTTs, less what the queue has shrunk meanwhile. */
#define LOSS_RTT_PERMILLE 1750

/* Doubling the limit so often makes it longer than any RTT. */
#define LOSSES_MAX 32

/* What stays overtaken for so many samples in a row is stuck. */
#define STILL_SAMPLES 8

/* A first RTT that is less certain than this, and than half its length, is of no use. */
#define FIRST_RTT_DOUBT_NS NSEC_PER_MSEC

/* With one segment in flight, the link idles for an RTT after each. At this length, that is a tenth. */
#define LONE_SEGMENT_WINDOWS 8

/* At this much of the line rate, the flow has its path to itself. */
#define FREE_PATH_PERMILLE 750

/* A bond, a virtual function or an old libibverbs may report a fraction of the port's speed. */
#define LINES_MAX 8

static u64 lines_of(const struct powercc_scheduler *scheduler)
{
	return scheduler->capped ? 1 : LINES_MAX;
}

static u64 mtu_bytes(const struct powercc_scheduler *scheduler)
{
	return 1ULL << scheduler->mtu_shift;
}

static u64 whole_packets(const struct powercc_scheduler *scheduler, u64 bytes)
{
	return powercc_max(bytes & -mtu_bytes(scheduler), mtu_bytes(scheduler));
}

static bool has_path_to_itself(const struct powercc_scheduler *scheduler)
{
	return scheduler->law.last_rtt_ns &&
	       scheduler->law.rate_bps >=
		       powercc_permille(scheduler->params.line_rate_bps, FREE_PATH_PERMILLE);
}

/* These follow from the law's state, and are needed far more often than that changes. */
static void read_law(struct powercc_scheduler *scheduler)
{
	const struct powercc_law *law = &scheduler->law;
	u64 least_ns = has_path_to_itself(scheduler) ? FREE_SEGMENT_NS : SEGMENT_MIN_NS;
	u64 segment_ns = powercc_max(powercc_max(law->base_rtt_ns / SEGMENTS_PER_RTT, least_ns),
				     scheduler->poll_ns);
	u64 bytes = powercc_bytes_in(segment_ns, law->rate_bps);

	if (!law->last_rtt_ns) {
		bytes = POWERCC_INITIAL_WINDOW_BYTES / SEGMENTS_PER_RTT;
		segment_ns = powercc_send_time_ns(bytes, law->rate_bps);
	}
	scheduler->segment_bytes = whole_packets(scheduler, bytes);
	scheduler->window_bytes = powercc_max(powercc_law_window_bytes(law, &scheduler->params), 1);
	scheduler->burst_bytes = powercc_law_burst_bytes(law, &scheduler->params);
	scheduler->passing_bytes = scheduler->burst_bytes ? scheduler->segment_bytes : 0;
	scheduler->credit_ns =
		powercc_max(segment_ns + scheduler->poll_ns,
			    powercc_send_time_ns(scheduler->burst_bytes, law->rate_bps));
}

void powercc_scheduler_init(struct powercc_scheduler *scheduler,
			    const struct powercc_params *params, u32 mtu, bool capped)
{
	*scheduler = (struct powercc_scheduler){
		.params = *params,
		.mtu_shift = __builtin_ctz(mtu),
		.capped = capped,
	};
	powercc_law_init(&scheduler->law, params);
	/* The law multiplies both of its bounds by the lines, and only the upper one is to move. */
	scheduler->params.min_rate_bps /= lines_of(scheduler);
	read_law(scheduler);
}

u64 powercc_scheduler_rate_due_ns(const struct powercc_scheduler *scheduler)
{
	return scheduler->paced_ns +
	       powercc_send_time_ns(scheduler->paced_bytes + scheduler->passed_bytes,
				    scheduler->law.rate_bps);
}

/* With a full window, a segment still leaves now and then: the QP that fills it may be stuck. */
u64 powercc_scheduler_due_ns(const struct powercc_scheduler *scheduler)
{
	if (scheduler->params.observe_only)
		return 0;
	if (powercc_scheduler_window_open(scheduler))
		return powercc_scheduler_rate_due_ns(scheduler);
	return powercc_max(powercc_scheduler_rate_due_ns(scheduler),
			   scheduler->active_ns + powercc_probe_wait_ns(&scheduler->law));
}

bool powercc_scheduler_offer(struct powercc_scheduler *scheduler, u64 now_ns)
{
	u64 busy_until_ns;

	if (scheduler->first)
		return false;

	busy_until_ns =
		powercc_max(powercc_scheduler_rate_due_ns(scheduler), scheduler->active_ns) +
		scheduler->law.last_rtt_ns;
	if (now_ns > busy_until_ns &&
	    powercc_law_resume(&scheduler->law, &scheduler->params, now_ns - busy_until_ns))
		read_law(scheduler);
	return now_ns >= powercc_scheduler_due_ns(scheduler);
}

/* A QP that sends seldom goes first, so that its small messages do not wait for bulk QPs. */
void powercc_scheduler_join(struct powercc_scheduler *scheduler, struct powercc_queue *queue)
{
	struct powercc_queue *first = scheduler->first;

	if (queue->next)
		return;

	queue->next = first ?: queue;
	queue->prev = first ? first->prev : queue;
	queue->next->prev = queue;
	queue->prev->next = queue;
	if (queue->credit_bytes >= 0)
		queue->credit_bytes = (s64)scheduler->segment_bytes;
	if (!first || queue->end_bytes < first->end_bytes)
		scheduler->first = queue;
	scheduler->backlogged = true;
}

void powercc_scheduler_leave(struct powercc_scheduler *scheduler, struct powercc_queue *queue)
{
	if (!queue->next)
		return;

	if (scheduler->first == queue)
		scheduler->first = queue->next == queue ? NULL : queue->next;
	queue->prev->next = queue->next;
	queue->next->prev = queue->prev;
	queue->next = NULL;
}

/* Deficit round robin. A QP that is alone owes nobody. */
struct powercc_queue *powercc_scheduler_turn(struct powercc_scheduler *scheduler)
{
	struct powercc_queue *queue = scheduler->first;

	if (queue->next == queue)
		queue->credit_bytes = (s64)scheduler->segment_bytes;
	for (; queue->credit_bytes <= 0; queue = queue->next)
		queue->credit_bytes += (s64)scheduler->segment_bytes;
	scheduler->first = queue;
	return queue;
}

static bool wants_sample(const struct powercc_scheduler *scheduler)
{
	return scheduler->timed_bytes <= scheduler->acked_bytes ||
	       scheduler->sent_bytes - scheduler->timed_bytes >= scheduler->segment_bytes;
}

/* For a QP that can have only @most_segments in flight, which have to fill the window. */
static u64 long_segment_bytes(const struct powercc_scheduler *scheduler, u64 most_segments)
{
	u64 bytes = powercc_div(scheduler->window_bytes, most_segments);

	if (has_path_to_itself(scheduler))
		bytes = powercc_max(bytes,
				    powercc_div(LONE_SEGMENT_WINDOWS * bytes, most_segments));
	return whole_packets(scheduler, bytes);
}

u64 powercc_scheduler_cut(const struct powercc_scheduler *scheduler, u64 payload_bytes,
			  u64 most_segments)
{
	u64 bytes = scheduler->segment_bytes;

	if (scheduler->params.observe_only ||
	    (!scheduler->first && payload_bytes <= powercc_max(bytes, scheduler->burst_bytes)))
		return payload_bytes;

	if (most_segments < SEGMENTS_PER_WINDOW)
		bytes = powercc_max(bytes, long_segment_bytes(scheduler, most_segments));
	else if (wants_sample(scheduler))
		bytes = mtu_bytes(scheduler);
	return powercc_min(bytes, payload_bytes);
}

/* Numbers the next @bytes. Those to a slow receiver would hold the window shut, so they stay out. */
static struct powercc_segment count(struct powercc_scheduler *scheduler,
				    const struct powercc_queue *queue, u64 bytes)
{
	scheduler->sent_bytes += bytes;
	if (queue->probation)
		scheduler->completed_bytes += bytes;
	return (struct powercc_segment){ .end_bytes = scheduler->sent_bytes,
					 .bytes = queue->probation ? 0 : bytes };
}

static void charge(struct powercc_scheduler *scheduler, struct powercc_queue *queue,
		   u64 payload_bytes, u64 now_ns)
{
	scheduler->paced_ns = powercc_clamp(powercc_scheduler_rate_due_ns(scheduler),
					    powercc_excess(now_ns, scheduler->credit_ns), now_ns);
	scheduler->paced_bytes = 0;
	scheduler->passed_bytes = 0;
	if (queue->next)
		queue->credit_bytes -= (s64)powercc_max(payload_bytes, POWERCC_HEADER_BYTES);
}

struct powercc_segment powercc_scheduler_sent(struct powercc_scheduler *scheduler,
					      struct powercc_queue *queue, u64 payload_bytes,
					      u64 now_ns)
{
	u64 bytes = powercc_scheduler_wire_bytes(scheduler, payload_bytes);
	u64 packet_bytes = powercc_min(bytes, mtu_bytes(scheduler) + POWERCC_HEADER_BYTES);
	bool probes = !powercc_scheduler_window_open(scheduler);
	/* A short packet gives too low a base RTT, but that is better than none. */
	bool timed = wants_sample(scheduler) && !queue->uncut && !queue->probation &&
		     (powercc_is_full_size(packet_bytes, scheduler->full_bytes) ||
		      !scheduler->law.last_rtt_ns || probes);
	/* The port has to have work until the next poll, and that is no queue in the network. */
	u64 port_ns =
		powercc_min(powercc_excess(scheduler->port_free_ns, now_ns), scheduler->poll_ns);
	u64 counted_bytes = bytes + scheduler->passed_bytes;
	struct powercc_segment segment = count(scheduler, queue, counted_bytes);

	charge(scheduler, queue, payload_bytes, now_ns);
	scheduler->paced_bytes = bytes;
	scheduler->active_ns = now_ns;
	scheduler->extra_bytes =
		powercc_max(counted_bytes, scheduler->segment_bytes) - mtu_bytes(scheduler);
	scheduler->full_bytes = powercc_recent_peak(scheduler->full_bytes, packet_bytes);
	if (timed) {
		scheduler->timed_bytes = scheduler->sent_bytes;
		segment.sent_ns = now_ns;
		segment.port_ns = port_ns;
	}
	scheduler->port_free_ns =
		now_ns + port_ns + powercc_send_time_ns(bytes, scheduler->params.line_rate_bps);
	queue->end_bytes = scheduler->sent_bytes;
	queue->probes += probes && queue->probes < POWERCC_PROBES_MAX;
	return segment;
}

struct powercc_segment powercc_scheduler_sent_uncut(struct powercc_scheduler *scheduler,
						    struct powercc_queue *queue, u64 payload_bytes,
						    u64 now_ns)
{
	charge(scheduler, queue, payload_bytes, now_ns);
	if (scheduler->capped)
		scheduler->paced_ns +=
			powercc_send_time_ns(powercc_scheduler_wire_bytes(scheduler, payload_bytes),
					     scheduler->params.line_rate_bps);
	queue->uncut++;
	return (struct powercc_segment){ .uncut = true };
}

/* One long gap, such as a preemption, must not buy a burst. */
void powercc_scheduler_polled(struct powercc_scheduler *scheduler, u64 gap_ns)
{
	u64 poll_ns = scheduler->poll_ns;

	gap_ns = powercc_min(gap_ns, 2 * poll_ns + scheduler->law.base_rtt_ns);
	scheduler->poll_ns = (poll_ns * (POLLS_AVERAGED - 1) + gap_ns) / POLLS_AVERAGED;
}

/*
 * Neither a late poll nor a segment's own length is a queue. Of the RTTs that are possible with
 * both, this is the one nearest to the base RTT.
 */
static u64 likely_rtt_ns(const struct powercc_scheduler *scheduler, u64 bytes, u64 least_ns,
			 u64 most_ns)
{
	const struct powercc_law *law = &scheduler->law;

	if (bytes > scheduler->base_bytes)
		least_ns =
			powercc_excess(least_ns, powercc_send_time_ns(bytes - scheduler->base_bytes,
								      law->rate_bps));
	return law->last_rtt_ns ? powercc_clamp(law->base_rtt_ns, least_ns, most_ns) : most_ns;
}

/* The limit doubles with each loss in a row, so that a route that has become longer is believed. */
static bool was_lost(const struct powercc_scheduler *scheduler, u64 rtt_ns)
{
	const struct powercc_law *law = &scheduler->law;
	u64 expected_ns = powercc_max(law->sample_ns, powercc_law_usual_rtt_ns(law));

	return law->last_rtt_ns && powercc_is_adaptive(&scheduler->params) &&
	       rtt_ns >> scheduler->losses > powercc_permille(expected_ns, LOSS_RTT_PERMILLE);
}

/*
 * While the NIC retransmits, what is overtaken keeps changing. If it stays the same as later segments
 * get through, its QPs are stuck, and must not hold the window shut for the others.
 */
static void excuse_stuck_qps(struct powercc_scheduler *scheduler)
{
	u64 bytes = powercc_excess(scheduler->acked_bytes, scheduler->completed_bytes);

	if (bytes != scheduler->overtaken_bytes)
		scheduler->still_samples = 0;
	else if (scheduler->still_samples < STILL_SAMPLES)
		scheduler->still_samples++;

	scheduler->overtaken_bytes = bytes;
	if (scheduler->still_samples == STILL_SAMPLES || bytes < scheduler->excused_bytes)
		scheduler->excused_bytes = bytes;
}

/*
 * A QP that is only observed never waits, but its reported rate should rise. Senders that start
 * together see their queue only at the end of their first windows.
 */
static bool may_speed_up(const struct powercc_scheduler *scheduler)
{
	return (scheduler->backlogged || scheduler->params.observe_only) &&
	       scheduler->completed_bytes >=
		       scheduler->started_bytes + POWERCC_INITIAL_WINDOW_BYTES &&
	       scheduler->acked_bytes <= scheduler->completed_bytes + scheduler->excused_bytes;
}

/* A late poll would make its own delay the base RTT, from which the first rate follows. */
static bool is_vague_start(const struct powercc_scheduler *scheduler,
			   const struct powercc_segment *segment, u64 earliest_ns, u64 latest_ns)
{
	return !scheduler->law.last_rtt_ns &&
	       latest_ns - earliest_ns >
		       powercc_max(earliest_ns - segment->sent_ns, FIRST_RTT_DOUBT_NS);
}

static void lose(struct powercc_scheduler *scheduler)
{
	scheduler->cut_bytes = scheduler->sent_bytes;
	scheduler->sampled_bytes = scheduler->completed_bytes;
	scheduler->losses += scheduler->losses < LOSSES_MAX;
	powercc_law_loss(&scheduler->law, &scheduler->params, lines_of(scheduler));
	read_law(scheduler);
}

u64 powercc_scheduler_sample(struct powercc_scheduler *scheduler,
			     const struct powercc_segment *segment, u64 payload_bytes,
			     u64 earliest_ns, u64 latest_ns)
{
	struct powercc_law *law = &scheduler->law;
	u64 bytes = powercc_scheduler_wire_bytes(scheduler,
						 powercc_max(payload_bytes, mtu_bytes(scheduler)));
	u64 round_end = law->round_end;
	const struct powercc_ack ack = {
		.now_ns = latest_ns,
		.rtt_ns = likely_rtt_ns(
			scheduler, bytes,
			powercc_excess(earliest_ns, segment->sent_ns + segment->port_ns),
			powercc_excess(latest_ns, segment->sent_ns)),
		.ack_seq = segment->end_bytes,
		.snd_nxt = scheduler->sent_bytes,
		.bytes = scheduler->completed_bytes - scheduler->sampled_bytes,
		.qps = lines_of(scheduler),
		.step_ns = powercc_max(scheduler->poll_ns, STEP_MIN_NS),
		.app_limited = !may_speed_up(scheduler),
	};

	excuse_stuck_qps(scheduler);
	/* One overflow makes the NIC send again all that was in flight. */
	if (segment->end_bytes <= scheduler->cut_bytes ||
	    powercc_scheduler_is_overdue(scheduler, segment) ||
	    is_vague_start(scheduler, segment, earliest_ns, latest_ns))
		return ack.rtt_ns;
	if (was_lost(scheduler, ack.rtt_ns)) {
		lose(scheduler);
		return ack.rtt_ns;
	}

	scheduler->losses = 0;
	if (!law->last_rtt_ns)
		scheduler->started_bytes = segment->end_bytes - segment->bytes;
	if (!law->last_rtt_ns || ack.rtt_ns < law->base_rtt_ns)
		scheduler->base_bytes = bytes;
	scheduler->sampled_bytes = scheduler->completed_bytes;
	if (powercc_law_ack(law, &scheduler->params, ack))
		read_law(scheduler);
	if (law->round_end != round_end)
		scheduler->backlogged = scheduler->first;
	return ack.rtt_ns;
}
