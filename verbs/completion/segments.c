// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../pacing/route.h"
#include "segments.h"

/* A wr_id from before an error or a reset is known for so many lengths of the ring. */
#define RINGS_REMEMBERED 4

static struct segment *segment_at(const struct send_queue *sq, u32 number)
{
	return &sq->segments[number & sq->mask];
}

static struct clocked_segment *clocked_at(const struct send_queue *sq, u32 number)
{
	return &sq->clocked[number & sq->mask];
}

static void end_pacing(struct qp *qp, u32 number)
{
	struct segment *segment = segment_at(&qp->sq, number);

	powercc_segmenter_completed(&qp_lane(qp, segment->opcode)->segmenter, &qp->sq.stream,
				    &clocked_at(&qp->sq, number)->paced, qp->pacer->now_ns);
	qp->peer->whole_reads -= !!(segment->flags & SEGMENT_DELAYS_ACKS);
	segment->flags &= ~SEGMENT_DELAYS_ACKS;
}

/* The rate may be new, or the window open for other QPs. The QP's own lane is seen to with the QP. */
static void reschedule_lanes(struct qp *qp)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		struct lane *lane = &qp->peer->lanes[way];

		if (lane->deadline.place && !(qp->sq.first && lane == qp_waiting_lane(qp)))
			lane_reschedule(&qp->pacer->peers, lane, qp->pacer->now_ns);
	}
}

static void uncount(struct qp *qp, u32 number)
{
	struct send_queue *sq = &qp->sq;
	const struct powercc_segment *paced = &clocked_at(sq, number)->paced;
	u32 flags = segment_at(sq, number)->flags;
	struct cq *cq = qp->cq;

	sq->read_segments -= !!(flags & SEGMENT_READS);
	cq->awaited -= !!(flags & SEGMENT_SIGNALLED);
	if (!(flags & SEGMENT_CLOCKED))
		return;
	end_pacing(qp, number);
	sq->hidden -= !!(flags & SEGMENT_HIDDEN);
	cq->hidden -= !!(flags & SEGMENT_HIDDEN);
	cq->stamped -= !!(flags & SEGMENT_STAMPED);
	qp->pacer->timed_segments -= paced->timed;
}

static void end_request(struct send_queue *sq, u32 opcode)
{
	sq->requests--;
	sq->read_requests -= request_takes_read_slot(opcode);
	sq->reported = false;
}

/* Ends the oldest segment. Its place is not used again before the next post. */
static const struct segment *retire(struct qp *qp)
{
	const struct segment *segment = segment_at(&qp->sq, qp->sq.head);

	uncount(qp, qp->sq.head++);
	if (!(segment->flags & SEGMENT_LEADS))
		end_request(&qp->sq, segment->opcode);
	return segment;
}

void segments_undo(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	uncount(qp, --sq->tail);
	sq->signalled_end = sq->tail;
	while (sq->signalled_end != sq->head &&
	       !(segment_at(sq, sq->signalled_end - 1)->flags & SEGMENT_SIGNALLED))
		sq->signalled_end--;
}

/* A thread that has slept until the completion sees it at once, but for the host's jitter. */
static void take_sample(struct qp *qp, const struct segment *segment,
			const struct powercc_segment *paced, const struct completion_extras *extras)
{
	struct powercc_segmenter *segmenter = &qp_lane(qp, segment->opcode)->segmenter;
	const struct cq *cq = qp->cq;
	u64 earliest_ns = powercc_max(cq->emptied_ns, paced->sent_ns);
	u64 latest_ns = qp->pacer->now_ns;
	bool stamped = extras && segment->flags & SEGMENT_STAMPED;

	powercc_segmenter_polled(
		segmenter,
		cq->woken ? 0 : powercc_min(latest_ns - cq->emptied_ns, PACER_POLL_GAP_NS));
	if (stamped)
		latest_ns = nic_clock_to_host_ns(&qp->pacer->clock, extras->ticks, earliest_ns,
						 latest_ns);
	if (stamped || cq->woken)
		earliest_ns = latest_ns;
	powercc_histogram_add(&qp->rtts, powercc_segmenter_sample(segmenter, paced, segment->bytes,
								  earliest_ns, latest_ns));
}

static void succeed_clocked(struct qp *qp, const struct segment *segment, struct ibv_wc *wc,
			    const struct completion_extras *extras)
{
	const struct clocked_segment *clocked = clocked_at(&qp->sq, qp->sq.head - 1);
	const struct powercc_segment *paced = &clocked->paced;

	if (paced->timed && paced->paced)
		take_sample(qp, segment, paced, extras);
	if (!(segment->flags & SEGMENT_LEADS) && request_takes_receive(segment->opcode))
		powercc_segmenter_received(&qp_lane(qp, segment->opcode)->segmenter, &qp->sq.stream,
					   paced);
	qp->last_completion_ns = paced->uncut ? pacer_now_ns(qp->pacer) : qp->pacer->now_ns;
	/* Some providers give the length of a WRITE too. */
	if (clocked->request_bytes != segment->bytes && wc->byte_len == segment->bytes)
		wc->byte_len = clocked->request_bytes;
}

/* Each of these returns whether the program gets the completion. */
static bool succeed(struct qp *qp, struct ibv_wc *wc, const struct completion_extras *extras)
{
	const struct segment *segment = retire(qp);

	qp->traffic.totals[POWERCC_TOTAL_delivered_bytes] += segment->bytes;
	if (segment->flags & SEGMENT_CLOCKED)
		succeed_clocked(qp, segment, wc, extras);
	reschedule_lanes(qp);
	if (qp->sq.first) {
		qp->sq.blocked = false;
		send_queue_update(qp);
	}

	wc->wr_id = segment->wr_id;
	/* mlx5 sets this flag for a send only in the plain poll that the program thinks it has made. */
	if (extras && !qp->cq->polls_extended &&
	    (segment->opcode == IBV_WR_RDMA_WRITE_WITH_IMM ||
	     segment->opcode == IBV_WR_SEND_WITH_IMM))
		wc->wc_flags |= IBV_WC_WITH_IMM;
	return (segment->flags & (SEGMENT_SIGNALLED | SEGMENT_HIDDEN)) == SEGMENT_SIGNALLED;
}

/* A request has one error, however many segments it has. */
static bool fail(struct qp *qp, struct ibv_wc *wc)
{
	bool reported = qp->sq.reported;

	qp->sq.reported = true;
	wc->wr_id = retire(qp)->wr_id;
	segments_fail(qp);
	return !reported;
}

/* As retire(), for the unsignalled segments before @number. Nearly all of them have just passed. */
static void retire_up_to(struct qp *qp, u32 number)
{
	struct send_queue *sq = &qp->sq;
	u64 bytes = 0;

	while (sq->head != number) {
		u32 head = sq->head;

		for (; head != number && !segment_at(sq, head)->flags; head++)
			bytes += segment_at(sq, head)->bytes;
		sq->requests -= head - sq->head;
		sq->head = head;
		if (head != number)
			bytes += retire(qp)->bytes;
	}
	qp->traffic.totals[POWERCC_TOTAL_delivered_bytes] += bytes;
}

static __attribute__((noinline)) bool complete_any(struct qp *qp, u32 number, struct ibv_wc *wc,
						   const struct completion_extras *extras)
{
	const struct send_queue *sq = &qp->sq;
	u32 age = sq->tail - 1 - number;

	if (age >= sq->tail - sq->head)
		return age / RINGS_REMEMBERED > sq->mask;
	retire_up_to(qp, number);
	return wc->status ? fail(qp, wc) : succeed(qp, wc, extras);
}

/* The end is what complete_any() would do for a small request on a free path, in a quarter of the time. */
static inline bool complete(struct cq *cq, struct ibv_wc *wc,
			    const struct completion_extras *extras)
{
	u64 id = wc->wr_id ^ SEGMENT_ID_MASK;
	struct qp *qp = id >> 32 < cq->qp_room ? cq->qps[id >> 32] : NULL;
	const struct segment *segment;
	struct send_queue *sq;

	if (!qp || qp->qpn != wc->qp_num)
		return true;

	sq = &qp->sq;
	segment = segment_at(sq, id);
	if ((u32)id != sq->head || sq->head == sq->tail || segment->flags != SEGMENT_SIGNALLED ||
	    wc->status || extras || sq->first)
		return complete_any(qp, id, wc, extras);

	sq->head++;
	sq->requests--;
	cq->awaited--;
	qp->traffic.totals[POWERCC_TOTAL_delivered_bytes] += segment->bytes;
	wc->wr_id = segment->wr_id;
	return true;
}

int segments_complete(struct cq *cq, struct ibv_wc *wcs, struct completion_extras *extras,
		      int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++) {
		if (!complete(cq, &wcs[i], extras ? &extras[i] : NULL))
			continue;
		if (kept != i) {
			wcs[kept] = wcs[i];
			if (extras)
				extras[kept] = extras[i];
		}
		kept++;
	}
	return kept;
}

void segments_fail(struct qp *qp)
{
	struct cq *cq = qp->cq;

	if (!qp->sq.failed) {
		qp->sq.failed = true;
		route_forget(qp);
		send_queue_update(qp);
	}
	if (qp->needs_flush)
		return;
	qp->needs_flush = true;
	qp->next_failed = cq->failed_qps;
	cq->failed_qps = qp;
}

static void report(struct qp *qp, u64 wr_id, enum ibv_wc_status status)
{
	struct cq *cq = qp->cq;

	if (qp->sq.reported)
		return;
	qp->sq.reported = true;
	cq->aside[cq->tail++ & cq->mask] = (struct completion){
		.wc = { .wr_id = wr_id, .status = status, .qp_num = qp->qpn },
		.extras.ticks = qp->pacer->clock.ticks,
	};
	cq->unannounced++;
}

static void drop_first(struct qp *qp)
{
	end_request(&qp->sq, qp->sq.first->wr.opcode);
	send_queue_drop_first(qp);
}

/* The error of a request that the provider has refused comes after those of the segments before it. */
static void flush(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	while (sq->head != sq->tail) {
		report(qp, segment_at(sq, sq->head)->wr_id, IBV_WC_WR_FLUSH_ERR);
		retire(qp);
	}
	while (sq->first) {
		report(qp, sq->first->wr.wr_id,
		       sq->refused ? IBV_WC_LOC_QP_OP_ERR : IBV_WC_WR_FLUSH_ERR);
		sq->refused = false;
		drop_first(qp);
	}
}

/* Without memory, the next poll tries again. */
void segments_flush(struct cq *cq)
{
	u32 before = cq_aside_count(cq);
	struct qp *qp;

	while ((qp = cq->failed_qps) && !cq_reserve(cq, qp->sq.requests)) {
		cq->failed_qps = qp->next_failed;
		qp->needs_flush = false;
		flush(qp);
	}
	if (cq_aside_count(cq) != before)
		events_raise(cq);
}

void segments_clear(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;
	struct qp **link = &qp->cq->failed_qps;

	while (qp->needs_flush && *link != qp)
		link = &(*link)->next_failed;
	if (qp->needs_flush)
		*link = qp->next_failed;
	qp->needs_flush = false;

	pacer_now_ns(qp->pacer);
	while (sq->head != sq->tail)
		retire(qp);
	while (sq->first)
		drop_first(qp);
	sq->signalled_end = sq->tail;
	sq->read_requests_peak = 0;
	sq->blocked = false;
	sq->refused = false;
	sq->failed = false;
	sq->reported = false;
	reschedule_lanes(qp);
	send_queue_update(qp);
}

void segments_disown(struct qp *qp)
{
	struct send_queue *sq = &qp->sq;

	for (u32 number = sq->head; number != sq->tail; number++) {
		struct powercc_segment *paced = &clocked_at(sq, number)->paced;

		if (!(segment_at(sq, number)->flags & SEGMENT_CLOCKED))
			continue;
		end_pacing(qp, number);
		*paced = (struct powercc_segment){ .timed = paced->timed };
	}
}

bool segments_has_cut(const struct qp *qp)
{
	for (u32 number = qp->sq.head; number != qp->sq.tail; number++) {
		const struct segment *segment = segment_at(&qp->sq, number);

		if (segment->flags & SEGMENT_CLOCKED &&
		    clocked_at(&qp->sq, number)->request_bytes != segment->bytes)
			return true;
	}
	return false;
}

u64 segments_inflight_bytes(const struct qp *qp)
{
	u64 bytes = 0;

	for (u32 number = qp->sq.head; number != qp->sq.tail; number++)
		bytes += segment_at(&qp->sq, number)->bytes;
	return bytes;
}
