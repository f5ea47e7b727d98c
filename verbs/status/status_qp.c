// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../completion/segments.h"
#include "status_qp.h"

static enum powercc_limit present_limit(const struct qp *qp)
{
	if (!qp->sq.held)
		return POWERCC_LIMIT_APPLICATION;
	if (qp->choices.given[POWERCC_QP_cap_bps] && qp->sq.cap_deadline.place)
		return POWERCC_LIMIT_CAP;
	return qp_waiting_lane(qp)->full ? POWERCC_LIMIT_WINDOW : POWERCC_LIMIT_RATE;
}

/* That of the direction which most of its bytes have taken. */
static const struct powercc_pacer *busier_pacer(const struct qp *qp)
{
	u64 bytes = 0;

	for (u32 opcode = 0; opcode < OPCODE_CLASSES; opcode++)
		bytes += qp->posted[opcode].bytes;
	return &qp->peer->lanes[qp->posted[IBV_WR_RDMA_READ].bytes > bytes / 2 ? POWERCC_INBOUND :
										 POWERCC_OUTBOUND]
			.segmenter.pacer;
}

static void add_totals(u64 *totals, const struct qp *qp)
{
	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++)
		totals[id] += qp->traffic.totals[id];
	for (u32 opcode = 0; opcode < OPCODE_CLASSES; opcode++) {
		u64 requests = qp->posted[opcode].requests, bytes = qp->posted[opcode].bytes;

		if (opcode <= IBV_WR_RDMA_WRITE_WITH_IMM) {
			totals[POWERCC_TOTAL_writes] += requests;
			totals[POWERCC_TOTAL_write_bytes] += bytes;
		} else if (opcode == IBV_WR_RDMA_READ) {
			totals[POWERCC_TOTAL_reads] += requests;
			totals[POWERCC_TOTAL_read_bytes] += bytes;
		} else if (request_takes_receive(opcode)) {
			totals[POWERCC_TOTAL_sends] += requests;
			totals[POWERCC_TOTAL_send_bytes] += bytes;
		}
	}
}

static u64 stalled_ns(const struct qp *qp, u64 now_ns)
{
	return qp->stalled && qp->watched_head == qp->sq.head ? now_ns - qp->watched_ns : 0;
}

static void add_limits(u64 *limited_ns, const struct qp *qp, u64 from_ns, u64 to_ns)
{
	u64 held_ns = qp->traffic.totals[POWERCC_TOTAL_held_ns];

	limited_ns[POWERCC_LIMIT_APPLICATION] += powercc_excess(to_ns, from_ns + held_ns);
	limited_ns[POWERCC_LIMIT_WINDOW] += qp->window_ns;
	limited_ns[qp->choices.given[POWERCC_QP_cap_bps] ? POWERCC_LIMIT_CAP :
							   POWERCC_LIMIT_RATE] +=
		powercc_excess(held_ns, qp->window_ns);
}

void status_add_qp(struct process_device *sums, const struct qp *qp, u64 now_ns)
{
	const struct process_traffic *part = &qp->traffic;
	struct process_traffic *sum = &sums->traffic;

	add_totals(sum->totals, qp);
	sum->segments += part->segments;
	sum->cut_requests += part->cut_requests;
	sum->uncut_requests += part->uncut_requests;
	sum->uncut_bytes += part->uncut_bytes;
	sum->stalls += part->stalls;
	sum->stalled_ns += part->stalled_ns + (qp->stalled ? now_ns - qp->watched_ns : 0);
	if (!qp->first_post_ns)
		return;

	sums->first_post_ns = powercc_min(sums->first_post_ns ?: U64_MAX, qp->first_post_ns);
	sums->last_completion_ns = powercc_max(sums->last_completion_ns, qp->last_completion_ns);
	add_limits(sums->limited_ns, qp, qp->first_post_ns, qp->last_completion_ns);
	powercc_histogram_merge(&sums->rtts, &qp->rtts);
}

void status_describe_qp(struct flow *flow, const struct qp *qp, u64 now_ns)
{
	const struct powercc_pacer *shared = busier_pacer(qp);
	const struct powercc_law *law = &shared->law;

	/* Also the padding, as this leaves the process. */
	memset(flow, 0, sizeof(*flow));
	memcpy(flow->device, qp->context->device->sums.name, sizeof(flow->device));
	memcpy(flow->local, qp->route.local, sizeof(flow->local));
	memcpy(flow->remote, qp->route.key.gid, sizeof(flow->remote));
	memcpy(flow->choices.values, qp->choices.values, sizeof(flow->choices.values));
	memcpy(flow->choices.given, qp->choices.given, sizeof(flow->choices.given));
	add_totals(flow->totals.by_id, qp);
	flow->id = qp->id;
	flow->qpn = qp->qpn;
	flow->remote_qpn = qp->route.remote_qpn;
	flow->dscp = qp->route.key.dscp;
	flow->profile = shared->params.profile;
	flow->paced = !shared->params.observe_only;
	flow->limit = present_limit(qp);
	flow->rate_bps = powercc_min(law->rate_bps,
				     qp->sq.stream.capped ? qp->sq.stream.cap.rate_bps : U64_MAX);
	flow->rtt_ns = law->last_rtt_ns;
	flow->base_rtt_ns = powercc_pacer_has_rtt(shared) ? law->base_rtt_ns : 0;
	flow->power_permille = powercc_mul_div(law->power, POWERCC_PERMILLE, POWERCC_ONE);
	flow->window_bytes = shared->window_bytes;
	flow->inflight_bytes = segments_inflight_bytes(qp);
	flow->held_packets = qp->sq.held;
	flow->sent_bytes = flow->totals.by_id[POWERCC_TOTAL_delivered_bytes] + flow->inflight_bytes;
	flow->port = qp->route.key.port;
	flow->uncut_requests = qp->traffic.uncut_requests;
	flow->uncut_bytes = qp->traffic.uncut_bytes;
	flow->stalls = qp->traffic.stalls;
	flow->stalled_ns = stalled_ns(qp, now_ns);
	add_limits(flow->limited_ns, qp, qp->born_ns, now_ns);
	histogram_percentiles(&qp->rtts, flow->percentiles_ns);
}
