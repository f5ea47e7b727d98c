// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The sending half of an RC QP: WQEs become packets, which are sent again by go-back-N. */
#include <stdlib.h>
#include <util/fixed.h>

#include "../settings.h"
#include "keys.h"

/* Within a long message, an ACK is asked for this often. */
#define PACKETS_PER_ACK 8
#define TIMEOUT_UNIT_NS 4096ULL

struct wqe {
	STAILQ_ENTRY(wqe) link;
	bool started;
	u64 psn;
	u32 packets; /* 0 for work that stays in the NIC */
	u32 length;
	bool scatters;
	u8 scattered[NIC_MAX_SCATTER];
	struct nic_send send;
};

/* The RNR timer's code counts 0.01, 0.02, 0.03, 0.04, 0.06, 0.08, 0.12 ms..., and 0 comes last. */
static u64 rnr_wait_ns(u8 code)
{
	const u64 unit_ns = 10 * NSEC_PER_USEC;

	code = code % 32 ?: 32;
	return code == 1 ? unit_ns : (2 + code % 2) * unit_ns << (code / 2 - 1);
}

static void restart_timeout(struct qp *qp)
{
	struct requester *requester = &qp->connection.requester;

	if (requester->rnr_wait)
		return;
	if (qp->attr.timeout && requester->acked < requester->next_psn)
		timer_set(&requester->timer, now + (TIMEOUT_UNIT_NS << qp->attr.timeout % 32));
	else
		timer_cancel(&requester->timer);
}

static void finish_first(struct qp *qp, enum ibv_wc_status status, bool report)
{
	struct requester *requester = &qp->connection.requester;
	struct wqe *wqe = STAILQ_FIRST(&requester->wqes);
	struct nic_completion done = {
		.send = &wqe->send,
		.status = status,
		.byte_len = wqe->length,
		.scattered = wqe->scatters && !status ? wqe->scattered : NULL,
	};

	STAILQ_REMOVE_HEAD(&requester->wqes, link);
	if (requester->sending == wqe)
		requester->sending = STAILQ_FIRST(&requester->wqes);
	if (wqe->started && returns_data(wqe->send.opcode))
		requester->reads--;
	if (report)
		complete(qp, &done);
	free(wqe);
}

static void fail_first(struct qp *qp, enum ibv_wc_status status)
{
	finish_first(qp, status, true);
	connection_fail(qp);
}

static bool is_signalled(const struct qp *qp, const struct wqe *wqe)
{
	return qp->base.sq_sig_all || wqe->send.flags & IBV_SEND_SIGNALED;
}

/* Completes what is done, in order. */
static void retire(struct qp *qp)
{
	struct requester *requester = &qp->connection.requester;
	struct wqe *wqe;

	while ((wqe = STAILQ_FIRST(&requester->wqes)) && wqe->started) {
		if (wqe->send.status) {
			fail_first(qp, wqe->send.status);
			return;
		}
		if (wqe->psn + wqe->packets > requester->acked)
			return;
		finish_first(qp, IBV_WC_SUCCESS, is_signalled(qp, wqe));
	}
	if (requester->draining && qp->attr.en_sqd_async_notify)
		event_raise(&qp->async, IBV_EVENT_SQ_DRAINED);
	requester->draining = false;
}

void requester_drain(struct qp *qp)
{
	qp->connection.requester.draining = true;
	retire(qp);
}

void requester_drop(struct qp *qp, bool flush)
{
	timer_cancel(&qp->connection.requester.timer);
	while (!STAILQ_EMPTY(&qp->connection.requester.wqes))
		finish_first(qp, IBV_WC_WR_FLUSH_ERR, flush);
}

/* Sends next what is the first without an ACK. */
static void go_back(struct qp *qp)
{
	struct requester *requester = &qp->connection.requester;

	requester->sending = STAILQ_FIRST(&requester->wqes);
	requester->next_psn = requester->acked;
	restart_timeout(qp);
	port_wake(qp);
}

static void retry(struct qp *qp)
{
	if (qp->connection.requester.retries++ < qp->attr.retry_cnt)
		go_back(qp);
	else
		fail_first(qp, IBV_WC_RETRY_EXC_ERR);
}

void requester_end_rnr_wait(struct qp *qp)
{
	qp->connection.requester.receives_posted = !qp->connection.requester.rnr_wait;
	if (!qp->connection.requester.rnr_wait)
		return;
	qp->connection.requester.rnr_wait = false;
	go_back(qp);
}

static void timer_expired(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, connection.requester.timer);

	if (qp->connection.requester.rnr_wait) {
		requester_end_rnr_wait(qp);
	} else {
		stats.timeouts++;
		retry(qp);
	}
}

void requester_start(struct qp *qp)
{
	struct requester *requester = &qp->connection.requester;

	requester->acked = qp->attr.sq_psn;
	requester->next_psn = qp->attr.sq_psn;
	requester->sent = qp->attr.sq_psn;
	requester->assigned = qp->attr.sq_psn;
	requester->timer.expire = timer_expired;
	port_wake(qp);
}

static struct wqe *fetch(struct qp *qp)
{
	/* Most calls find nothing, so the memory is kept for the next. */
	static struct wqe *spare;
	struct wqe *wqe = spare ?: must_allocate(sizeof(*wqe));

	spare = wqe;
	if (!fetch_send(qp, &wqe->send))
		return NULL;
	spare = NULL;
	STAILQ_INSERT_TAIL(&qp->connection.requester.wqes, wqe, link);
	return wqe;
}

static bool may_start(const struct qp *qp, const struct wqe *wqe)
{
	unsigned int reads = qp->connection.requester.reads;

	if (qp->base.state != IBV_QPS_RTS || (reads && wqe->send.flags & IBV_SEND_FENCE))
		return false;
	return !returns_data(wqe->send.opcode) || reads < powercc_max(qp->attr.max_rd_atomic, 1);
}

static void count_wqe(const struct qp *qp, const struct wqe *wqe)
{
	stats.wqes++;
	stats.bytes += wqe->length;
	stats.signalled += is_signalled(qp, wqe);
	stats.fenced += !!(wqe->send.flags & IBV_SEND_FENCE);
	stats.solicited += !!(wqe->send.flags & IBV_SEND_SOLICITED);
	note_maximum(&stats.longest_message, wqe->length);
	note_maximum(&stats.most_reads_in_flight, qp->connection.requester.reads);
	if (wqe->send.opcode == IBV_WR_RDMA_READ && wqe->length &&
	    (!stats.shortest_read || wqe->length < stats.shortest_read))
		stats.shortest_read = wqe->length;
}

/* Does the work that needs no packet, or finds out how many it needs. */
static enum ibv_wc_status prepare(struct qp *qp, struct wqe *wqe)
{
	const struct nic_send *send = &wqe->send;
	u64 length = send->flags & IBV_SEND_INLINE ? send->inline_length :
						     sge_length(send->sge, send->num_sge);

	if (send->opcode == IBV_WR_BIND_MW)
		return window_bind(qp, send) ? IBV_WC_SUCCESS : IBV_WC_MW_BIND_ERR;
	if (send->opcode == IBV_WR_LOCAL_INV)
		return window_invalidate(qp, send->invalidate_rkey) ? IBV_WC_SUCCESS :
								      IBV_WC_MW_BIND_ERR;
	if (length > MAX_MESSAGE || (is_atomic(send->opcode) && length != sizeof(u64)))
		return IBV_WC_LOC_LEN_ERR;
	if (returns_data(send->opcode) && send->flags & IBV_SEND_INLINE)
		return IBV_WC_LOC_QP_OP_ERR;
	wqe->length = length;
	wqe->packets = packets_for(qp, length);
	wqe->scatters = returns_data(send->opcode) && length && length <= qp->base.send_scatter &&
			is_signalled(qp, wqe);
	return IBV_WC_SUCCESS;
}

static void start(struct qp *qp, struct wqe *wqe)
{
	struct requester *requester = &qp->connection.requester;

	wqe->send.status = wqe->send.status ?: prepare(qp, wqe);
	wqe->started = true;
	wqe->psn = requester->assigned;
	requester->assigned += wqe->packets;
	requester->reads += returns_data(wqe->send.opcode);
	if (!is_ideal(qp))
		count_wqe(qp, wqe);
}

/* Returns NULL if the memory cannot be read. */
static struct packet *build_packet(struct qp *qp, const struct wqe *wqe, u64 psn)
{
	const struct nic_send *send = &wqe->send;
	u32 offset = (psn - wqe->psn) * path_mtu(qp), remaining = wqe->length - offset;
	u32 length = returns_data(send->opcode) ? 0 : powercc_min(remaining, path_mtu(qp));
	struct packet *packet = packet_new(PACKET_REQUEST, psn, length);

	packet->opcode = send->opcode;
	packet->first = !offset;
	packet->last = returns_data(send->opcode) || length == remaining;
	packet->solicited = send->flags & IBV_SEND_SOLICITED;
	packet->wants_ack = packet->last || !((psn - wqe->psn + 1) % PACKETS_PER_ACK);
	packet->remaining = remaining;
	packet->rkey = send->rkey;
	packet->invalidate_rkey = send->invalidate_rkey;
	packet->remote_addr = send->remote_addr + offset;
	packet->compare_add = send->compare_add;
	packet->swap = send->swap;
	packet->imm_data = send->imm_data;

	if (send->flags & IBV_SEND_INLINE) {
		if (packet->has_data)
			memcpy(packet->data, send->inline_data + offset, length);
	} else if (!sge_copy(qp, send->sge, send->num_sge, offset, packet_data(packet), length,
			     FROM_MEMORY)) {
		free(packet);
		return NULL;
	}
	return packet;
}

static void note_sent(struct qp *qp, struct wqe *wqe, const struct packet *packet)
{
	struct requester *requester = &qp->connection.requester;

	stats.retransmitted += packet->psn < requester->sent;
	/* A READ's request takes the PSNs of all its responses. */
	requester->next_psn = packet->last ? wqe->psn + wqe->packets : packet->psn + 1;
	requester->sent = powercc_max(requester->sent, requester->next_psn);
	if (packet->last)
		requester->sending = STAILQ_NEXT(wqe, link);
	if (!timer_is_set(&requester->timer))
		restart_timeout(qp);
}

struct packet *requester_next_packet(struct qp *qp)
{
	struct requester *requester = &qp->connection.requester;

	while ((qp->base.state == IBV_QPS_RTS || qp->base.state == IBV_QPS_SQD) &&
	       !requester->rnr_wait) {
		struct wqe *wqe = requester->sending ?: fetch(qp);

		requester->sending = wqe;
		if (!wqe || (!wqe->started && !may_start(qp, wqe)))
			break;
		if (!wqe->started)
			start(qp, wqe);

		if (!wqe->send.status && wqe->packets) {
			struct packet *packet = build_packet(qp, wqe, requester->next_psn);

			if (packet) {
				note_sent(qp, wqe, packet);
				return packet;
			}
			wqe->send.status = IBV_WC_LOC_PROT_ERR;
		}
		if (wqe->send.status) {
			/* It fails once those before it are complete. */
			retire(qp);
			break;
		}
		requester->sending = STAILQ_NEXT(wqe, link);
		retire(qp);
	}
	return NULL;
}

static void progress(struct qp *qp, u64 acked)
{
	struct requester *requester = &qp->connection.requester;

	requester->acked = acked;
	requester->retries = 0;
	requester->rnr_retries = 0;
	requester->went_back = false;
	retire(qp);
	if (qp->base.state == IBV_QPS_ERR)
		return;
	if (requester->next_psn < acked)
		go_back(qp);
	restart_timeout(qp);
	/* A fence or a READ may have waited for this. */
	if (requester->sending)
		port_wake(qp);
}

/*
 * The responder has all before @psn. Returns false if that does not settle them, because responses
 * to a READ were lost, or if the QP has failed.
 */
static bool acknowledge(struct qp *qp, u64 psn)
{
	struct requester *requester = &qp->connection.requester;
	u64 acked = psn;
	struct wqe *wqe;

	STAILQ_FOREACH(wqe, &requester->wqes, link) {
		if (!wqe->started || wqe->psn >= psn)
			break;
		if (returns_data(wqe->send.opcode)) {
			acked = powercc_max(wqe->psn, requester->acked);
			break;
		}
	}
	if (acked > requester->acked)
		progress(qp, acked);
	if (qp->base.state == IBV_QPS_ERR)
		return false;
	if (acked < psn && !requester->went_back) {
		requester->went_back = true;
		retry(qp);
	}
	return acked == psn;
}

static void receive_data(struct qp *qp, struct packet *packet)
{
	struct wqe *wqe = STAILQ_FIRST(&qp->connection.requester.wqes);
	u32 offset = (packet->psn - wqe->psn) * path_mtu(qp);

	if (!returns_data(wqe->send.opcode) ||
	    packet->length != powercc_min(wqe->length - offset, path_mtu(qp))) {
		fail_first(qp, IBV_WC_BAD_RESP_ERR);
		return;
	}
	if (wqe->scatters && packet->has_data) {
		memcpy(wqe->scattered, packet->data, packet->length);
	} else if (!wqe->scatters && !sge_copy(qp, wqe->send.sge, wqe->send.num_sge, offset,
					       packet_data(packet), packet->length, TO_MEMORY)) {
		fail_first(qp, IBV_WC_LOC_PROT_ERR);
		return;
	}
	progress(qp, packet->psn + 1);
}

static void receive_rnr_nak(struct qp *qp, const struct packet *packet)
{
	struct requester *requester = &qp->connection.requester;

	if (requester->rnr_wait)
		return;
	if (qp->attr.rnr_retry != RNR_RETRY_FOREVER &&
	    requester->rnr_retries++ >= qp->attr.rnr_retry) {
		fail_first(qp, IBV_WC_RNR_RETRY_EXC_ERR);
		return;
	}
	requester->retries = 0;
	requester->rnr_wait = true;
	timer_cancel(&requester->timer);
	/* An ideal peer waits for the doorbell of a receive, which may have come since the NAK. */
	if (!is_ideal(qp))
		timer_set(&requester->timer, now + rnr_wait_ns(packet->rnr_timer));
	else if (requester->receives_posted)
		requester_end_rnr_wait(qp);
	requester->receives_posted = false;
}

void requester_receive(struct qp *qp, struct packet *packet)
{
	struct requester *requester = &qp->connection.requester;

	if (packet->psn < requester->acked || packet->psn >= requester->sent ||
	    !acknowledge(qp, packet->psn + (packet->type == PACKET_ACK)))
		return;

	switch (packet->type) {
	case PACKET_DATA:
		receive_data(qp, packet);
		break;
	case PACKET_SEQUENCE_NAK:
		retry(qp);
		break;
	case PACKET_RNR_NAK:
		receive_rnr_nak(qp, packet);
		break;
	case PACKET_FATAL_NAK:
		fail_first(qp, packet->status);
		break;
	default:
		break;
	}
}
