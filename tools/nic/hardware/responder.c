// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The receiving half of an RC QP. It takes packets only in order. */
#include <stdlib.h>
#include <util/fixed.h>

#include "../settings.h"
#include "keys.h"

static void reply(struct qp *qp, struct packet *packet)
{
	struct responder *responder = &qp->connection.responder;

	if (STAILQ_EMPTY(&responder->replies) && packet->type != PACKET_REQUEST) {
		link_send(qp, packet);
	} else {
		STAILQ_INSERT_TAIL(&responder->replies, packet, link);
		port_wake(qp);
	}
}

void responder_drop_replies(struct qp *qp, u64 psn)
{
	struct packet_queue *replies = &qp->connection.responder.replies;
	struct packet_queue kept = STAILQ_HEAD_INITIALIZER(kept);
	struct packet *packet;

	while ((packet = STAILQ_FIRST(replies))) {
		STAILQ_REMOVE_HEAD(replies, link);
		if (packet->psn + packets_for(qp, packet->remaining) > psn)
			free(packet);
		else
			STAILQ_INSERT_TAIL(&kept, packet, link);
	}
	STAILQ_CONCAT(replies, &kept);
}

static void finish_recv(struct qp *qp, struct nic_completion *done)
{
	struct responder *responder = &qp->connection.responder;

	done->recv = responder->recv;
	complete(qp, done);
	free(responder->recv);
	responder->recv = NULL;
}

void responder_fail_recv(struct qp *qp, enum ibv_wc_status status)
{
	if (qp->connection.responder.recv)
		finish_recv(qp, &(struct nic_completion){ .status = status });
}

/* Ends the connection. @status is what the requester will report. */
static void refuse(struct qp *qp, u64 psn, enum ibv_wc_status status)
{
	struct packet *nak = packet_new(PACKET_FATAL_NAK, psn, 0);

	nak->status = status;
	reply(qp, nak);
	connection_fail(qp);
}

/* An error that no receive can report is an event. */
static void refuse_with_event(struct qp *qp, u64 psn, enum ibv_wc_status status)
{
	event_raise(&qp->async, status == IBV_WC_REM_ACCESS_ERR ? IBV_EVENT_QP_ACCESS_ERR :
								  IBV_EVENT_QP_REQ_ERR);
	refuse(qp, psn, status);
}

static bool remote_copy(struct qp *qp, const struct packet *request, unsigned int access,
			void *data, u32 length, enum direction direction)
{
	if (qp->attr.qp_access_flags & access &&
	    key_copy(qp, request->rkey, request->remote_addr, access, data, length, direction))
		return true;
	refuse_with_event(qp, request->psn, IBV_WC_REM_ACCESS_ERR);
	return false;
}

/* A READ's memory is read as each response leaves, so a later WRITE can change it. */
struct packet *responder_next_packet(struct qp *qp)
{
	struct packet_queue *replies = &qp->connection.responder.replies;
	struct packet *first = STAILQ_FIRST(replies), *response;

	if (!first)
		return NULL;
	if (first->type != PACKET_REQUEST) {
		STAILQ_REMOVE_HEAD(replies, link);
		return first;
	}

	response = packet_new(PACKET_DATA, first->psn, powercc_min(first->remaining, path_mtu(qp)));
	if (!key_copy(qp, first->rkey, first->remote_addr, IBV_ACCESS_REMOTE_READ,
		      packet_data(response), response->length, FROM_MEMORY)) {
		responder_drop_replies(qp, 0);
		refuse_with_event(qp, response->psn, IBV_WC_REM_ACCESS_ERR);
		free(response);
		return NULL;
	}
	first->psn++;
	first->remote_addr += response->length;
	first->remaining -= response->length;
	if (!first->remaining) {
		STAILQ_REMOVE_HEAD(replies, link);
		free(first);
	}
	return response;
}

static unsigned int depth(const struct qp *qp)
{
	return powercc_max(qp->attr.max_dest_rd_atomic, 1);
}

static void answer_read(struct qp *qp, const struct packet *request,
			const struct read_record *record)
{
	struct packet *packet;

	if (is_atomic(request->opcode)) {
		packet = packet_new(PACKET_DATA, request->psn, sizeof(u64));
		memcpy(packet->data, &record->atomic_result, sizeof(u64));
	} else {
		packet = packet_new(PACKET_REQUEST, request->psn, 0);
		*packet = *request;
	}
	reply(qp, packet);
}

static bool execute_atomic(struct qp *qp, const struct packet *request, u64 *old)
{
	u64 value;

	if (request->remote_addr % sizeof(u64)) {
		refuse_with_event(qp, request->psn, IBV_WC_REM_INV_REQ_ERR);
		return false;
	}
	if (!remote_copy(qp, request, IBV_ACCESS_REMOTE_ATOMIC, old, sizeof(*old), FROM_MEMORY))
		return false;
	if (request->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		value = *old + request->compare_add;
	else
		value = *old == request->compare_add ? request->swap : *old;
	return remote_copy(qp, request, IBV_ACCESS_REMOTE_ATOMIC, &value, sizeof(value), TO_MEMORY);
}

static void receive_read(struct qp *qp, const struct packet *request)
{
	struct responder *responder = &qp->connection.responder;
	struct read_record record = { .psn = request->psn };
	unsigned int unanswered = 0;
	struct packet *queued;

	STAILQ_FOREACH(queued, &responder->replies, link)
		unanswered += queued->type == PACKET_REQUEST || queued->type == PACKET_DATA;
	if (unanswered >= depth(qp)) {
		refuse_with_event(qp, request->psn, IBV_WC_REM_INV_REQ_ERR);
		return;
	}
	if (is_atomic(request->opcode) ? !execute_atomic(qp, request, &record.atomic_result) :
					 !remote_copy(qp, request, IBV_ACCESS_REMOTE_READ, NULL,
						      request->remaining, FROM_MEMORY))
		return;

	record.end_psn = request->psn + packets_for(qp, request->remaining);
	responder->reads[responder->read_count++ % MAX_RESPONDER_DEPTH] = record;
	responder->expected_psn = record.end_psn;
	answer_read(qp, request, &record);
}

/* Only the last max_dest_rd_atomic can be repeated. */
static void repeat_read(struct qp *qp, const struct packet *request)
{
	struct responder *responder = &qp->connection.responder;

	for (u64 age = 1; age <= powercc_min(depth(qp), responder->read_count); age++) {
		const struct read_record *record =
			&responder->reads[(responder->read_count - age) % MAX_RESPONDER_DEPTH];

		if (request->psn >= record->psn && request->psn < record->end_psn) {
			responder_drop_replies(qp, request->psn);
			answer_read(qp, request, record);
			return;
		}
	}
	refuse_with_event(qp, request->psn, IBV_WC_REM_INV_REQ_ERR);
}

/* Returns false after an RNR NAK. */
static bool take_recv(struct qp *qp, u64 psn)
{
	struct responder *responder = &qp->connection.responder;
	struct packet *nak;

	if (responder->recv)
		return true;
	responder->recv = must_allocate(sizeof(*responder->recv));
	if (fetch_recv(qp, responder->recv))
		return true;
	free(responder->recv);
	responder->recv = NULL;

	nak = packet_new(PACKET_RNR_NAK, psn, 0);
	nak->rnr_timer = qp->attr.min_rnr_timer;
	reply(qp, nak);
	responder->nak_sent = true;
	stats.rnr_naks++;
	return false;
}

static void deliver(struct qp *qp, const struct packet *last, const void *scattered)
{
	struct nic_completion done = {
		.byte_len = qp->connection.responder.received + last->length,
		.scattered = scattered,
		.opcode = last->opcode,
		.imm_data = last->imm_data,
		.invalidated_rkey = last->invalidate_rkey,
		.src_qp = last->source_qp,
		.solicited = last->solicited,
	};

	finish_recv(qp, &done);
}

static bool receive_write(struct qp *qp, struct packet *packet)
{
	bool delivers = packet->last && packet->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;

	if (packet->first &&
	    !remote_copy(qp, packet, IBV_ACCESS_REMOTE_WRITE, NULL, packet->remaining, TO_MEMORY))
		return false;
	if ((delivers && !take_recv(qp, packet->psn)) ||
	    !remote_copy(qp, packet, IBV_ACCESS_REMOTE_WRITE, packet_data(packet), packet->length,
			 TO_MEMORY))
		return false;
	if (delivers)
		deliver(qp, packet, NULL);
	return true;
}

static bool receive_send(struct qp *qp, struct packet *packet)
{
	struct responder *responder = &qp->connection.responder;
	bool scatters = packet->first && packet->last && packet->length && packet->has_data &&
			packet->length <= qp->base.recv_scatter;
	const struct nic_recv *recv;

	if (!take_recv(qp, packet->psn))
		return false;
	recv = responder->recv;
	if (responder->received + packet->length > sge_length(recv->sge, recv->num_sge)) {
		responder_fail_recv(qp, IBV_WC_LOC_LEN_ERR);
		refuse(qp, packet->psn, IBV_WC_REM_INV_REQ_ERR);
		return false;
	}
	if ((!scatters && !sge_copy(qp, recv->sge, recv->num_sge, responder->received,
				    packet_data(packet), packet->length, TO_MEMORY)) ||
	    (packet->last && packet->opcode == IBV_WR_SEND_WITH_INV &&
	     !window_invalidate(qp, packet->invalidate_rkey))) {
		responder_fail_recv(qp, IBV_WC_LOC_PROT_ERR);
		refuse(qp, packet->psn, IBV_WC_REM_OP_ERR);
		return false;
	}
	if (packet->last)
		deliver(qp, packet, scatters ? packet->data : NULL);
	return true;
}

static void receive_in_order(struct qp *qp, struct packet *packet)
{
	struct responder *responder = &qp->connection.responder;
	bool writes =
		packet->opcode == IBV_WR_RDMA_WRITE || packet->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;

	responder->nak_sent = false;
	if (qp->base.state == IBV_QPS_RTR && !responder->established)
		event_raise(&qp->async, IBV_EVENT_COMM_EST);
	responder->established = true;

	/* The two ends disagree about the MTU. */
	if (packet->last ? packet->length > path_mtu(qp) : packet->length != path_mtu(qp)) {
		refuse_with_event(qp, packet->psn, IBV_WC_REM_INV_REQ_ERR);
	} else if (returns_data(packet->opcode)) {
		receive_read(qp, packet);
	} else if (writes ? receive_write(qp, packet) : receive_send(qp, packet)) {
		responder->received = packet->last ? 0 : responder->received + packet->length;
		responder->expected_psn++;
		if (packet->wants_ack)
			reply(qp, packet_new(PACKET_ACK, packet->psn, 0));
	}
}

void responder_receive(struct qp *qp, struct packet *packet)
{
	struct responder *responder = &qp->connection.responder;

	if (packet->psn == responder->expected_psn) {
		receive_in_order(qp, packet);
	} else if (packet->psn > responder->expected_psn) {
		/* One NAK for a gap. If it or the packet sent again is lost, only the timeout helps. */
		if (!responder->nak_sent) {
			reply(qp, packet_new(PACKET_SEQUENCE_NAK, responder->expected_psn, 0));
			stats.naks++;
		}
		responder->nak_sent = true;
	} else if (returns_data(packet->opcode)) {
		repeat_read(qp, packet);
	} else if (packet->wants_ack) {
		reply(qp, packet_new(PACKET_ACK, packet->psn, 0));
	}
}
