// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../completion/polling.h"
#include "../completion/segments.h"
#include "route.h"
#include "watchdog.h"

/* A QP has stalled when a segment takes so many RTTs longer than it should. */
#define STALL_RTTS 16

/* In one check. Each is a command to the NIC, during which the other QPs wait. */
#define QUERIES_MAX 8

static bool is_waiting(const struct qp *qp)
{
	return qp->sq.paused ? qp->drained && qp->sq.first : send_queue_awaits_completion(&qp->sq);
}

static void end_stall(struct qp *qp, u64 now_ns)
{
	if (qp->stalled)
		qp->traffic.stalled_ns += now_ns - qp->watched_ns;
	qp->stalled = false;
	qp->seen_in_error = false;
	qp->next_query_ns = 0;
	qp->watched_head = qp->sq.head;
	qp->watched_ns = is_waiting(qp) ? now_ns : 0;
}

/* A long message may only get a share of the link, which is taken to be a tenth. */
static u64 stall_limit_ns(const struct qp *qp)
{
	const struct segment *oldest = &qp->sq.segments[qp->sq.head & qp->sq.mask];
	const struct powercc_law *law = &qp_lane(qp, oldest->opcode)->segmenter.pacer.law;

	return STALL_RTTS * law->last_rtt_ns +
	       (qp->sq.stream.uncut && qp->route.link_bps ?
			powercc_send_time_ns(segments_inflight_bytes(qp), qp->route.link_bps / 10) :
			0);
}

static bool has_stood_still(const struct qp *qp)
{
	return is_waiting(qp) && qp->watched_ns && qp->watched_head == qp->sq.head;
}

/*
 * The library may have posted to a QP that had failed, which some providers never flush. The first
 * check that finds such a QP leaves the NIC time to do so. The queries get rarer as a stall goes on.
 */
static void check_qp(struct qp *qp, u64 now_ns, u32 *queries)
{
	if (!has_stood_still(qp)) {
		end_stall(qp, now_ns);
		return;
	}

	if (!qp->stalled && !qp->drained && now_ns - qp->watched_ns > stall_limit_ns(qp)) {
		qp->stalled = true;
		qp->traffic.stalls++;
	}
	if (qp->seen_in_error) {
		segments_fail(qp);
		segments_flush(qp->cq);
		end_stall(qp, now_ns);
	} else if (now_ns >= qp->next_query_ns && (*queries)++ < QUERIES_MAX) {
		qp->seen_in_error = route_state(qp) == IBV_QPS_ERR;
		qp->next_query_ns = now_ns + (now_ns - qp->watched_ns) / 2;
	}
}

/* The program may only have stopped polling, so this polls first. */
static void check_cq(struct cq *cq, u32 *queries)
{
	if (!cq_is_filtered(cq) || (cq->awaited && !poll_aside(cq)))
		return;
	for (u32 index = 0; index < cq->qp_room; index++) {
		if (cq->qps[index])
			check_qp(cq->qps[index], cq->pacer->checked_ns, queries);
	}
}

void watchdog_run(struct pacer *pacer)
{
	bool is_due = pacer_now_ns(pacer) - pacer->checked_ns >= WATCHDOG_GAP_NS;
	bool awaits = !is_due || pacer->waiting_qps;
	u32 queries = 0;

	if (is_due)
		pacer->checked_ns = pacer->now_ns;
	for (struct cq *cq = pacer->cqs; is_due && cq; cq = cq->next) {
		check_cq(cq, &queries);
		awaits |= cq->awaited && cq_is_filtered(cq);
	}
	if (awaits && pacer->checked_ns + WATCHDOG_GAP_NS < pacer->wake_ns)
		pacer_thread_wake_by(pacer, pacer->checked_ns + WATCHDOG_GAP_NS);
}
