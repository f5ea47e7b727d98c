// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "polling.h"
#include "route.h"
#include "segments.h"
#include "watchdog.h"

/* A QP has stalled when a segment takes so many RTTs longer than it should. */
#define STALL_RTTS 16

/* So a stall is at least this long. */
#define CHECK_GAP_NS (200 * NSEC_PER_MSEC)

static bool is_waiting(const struct qp *qp)
{
	return send_queue_awaits_completion(&qp->sq) && !qp->sq.paused;
}

static void end_stall(struct qp *qp, u64 now_ns)
{
	if (qp->stalled)
		qp->traffic.stalled_ns += now_ns - qp->watched_ns;
	qp->stalled = false;
	qp->seen_in_error = false;
	qp->watched_head = qp->sq.head;
	qp->watched_ns = is_waiting(qp) ? now_ns : 0;
}

/* A long message may only get a share of the link, which is taken to be a tenth. */
static u64 patience_ns(const struct qp *qp)
{
	const struct powercc_law *law = &qp->peer->scheduler.law;

	return STALL_RTTS * law->last_rtt_ns +
	       (qp->sq.turn.uncut && qp->route.link_bps ?
			powercc_send_time_ns(segments_inflight_bytes(qp), qp->route.link_bps / 10) :
			0);
}

static bool has_stood_still(const struct qp *qp)
{
	return is_waiting(qp) && qp->watched_ns && qp->watched_head == qp->sq.head;
}

/*
 * The library may have posted to a QP that had failed, which some providers never flush. The first
 * check that finds such a QP leaves the NIC time to do so.
 */
void watchdog_check(struct qp *qp)
{
	u64 now_ns = pacer_now_ns(qp->pacer);

	if (now_ns - qp->checked_ns < CHECK_GAP_NS)
		return;
	qp->checked_ns = now_ns;

	/* The program may only have stopped polling. */
	if (has_stood_still(qp) && (!cq_is_filtered(qp->cq) || !poll_aside(qp->cq)))
		return;
	if (!has_stood_still(qp)) {
		end_stall(qp, now_ns);
		return;
	}

	if (!qp->stalled && now_ns - qp->watched_ns > patience_ns(qp)) {
		qp->stalled = true;
		qp->traffic.stalls++;
	}
	if (qp->seen_in_error) {
		segments_fail(qp);
		segments_flush(qp->cq);
	} else {
		qp->seen_in_error = route_state(qp) == IBV_QPS_ERR;
	}
}
