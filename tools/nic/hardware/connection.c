// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A QP's states, as the NIC sees them, and the way from packets and doorbells to its two halves. */
#include <stdlib.h>

#include "../kernel/objects.h"
#include "../settings.h"
#include "../time/turns.h"

bool is_ideal(const struct qp *qp)
{
	return qp->connection.device == IDEAL_DEVICE;
}

u32 path_mtu(const struct qp *qp)
{
	return 128U << qp->attr.path_mtu;
}

u32 packets_for(const struct qp *qp, u32 length)
{
	return length ? (length - 1) / path_mtu(qp) + 1 : 1;
}

bool fetch_send(struct qp *qp, struct nic_send *send)
{
	memset(send, 0, offsetof(struct nic_send, sge));
	if (!is_ideal(qp))
		return options.provider->next_send(&qp->base, send);
	send->opcode = IBV_WR_SEND;
	send->sge[send->num_sge++] = (struct ibv_sge){ .length = options.peer_sends };
	return options.peer_sends;
}

bool fetch_recv(struct qp *qp, struct nic_recv *recv)
{
	memset(recv, 0, offsetof(struct nic_recv, sge));
	if (!is_ideal(qp))
		return options.provider->next_recv(&qp->base, recv);
	recv->sge[recv->num_sge++] = (struct ibv_sge){ .length = MAX_MESSAGE };
	return true;
}

static void fail_for_overrun(struct timer *timer)
{
	struct qp *qp = container_of(timer, struct qp, connection.failure);

	if (qp->base.state != IBV_QPS_ERR)
		event_raise(&qp->async, IBV_EVENT_QP_FATAL);
	connection_fail(qp);
}

void connection_init(struct qp *qp, int device)
{
	struct connection *connection = &qp->connection;

	memset(connection, 0, sizeof(*connection));
	connection->device = device;
	connection->failure.expire = fail_for_overrun;
	STAILQ_INIT(&connection->requester.wqes);
	STAILQ_INIT(&connection->responder.replies);
}

static void let_go(struct qp *qp)
{
	port_remove(qp);
	timer_cancel(&qp->connection.failure);
	requester_drop(qp, false);
	responder_drop_replies(qp, 0);
	free(qp->connection.responder.recv);
}

void connection_reset(struct qp *qp)
{
	if (qp->connection.ideal_peer)
		let_go(qp->connection.ideal_peer);
	free(qp->connection.ideal_peer);
	let_go(qp);
	connection_init(qp, qp->connection.device);
}

/* A peer that mirrors @qp, and is found by its number. */
static void add_ideal_peer(struct qp *qp)
{
	struct qp *peer = must_allocate(sizeof(*peer));

	connection_init(peer, IDEAL_DEVICE);
	peer->connection.peer_device = qp->connection.device;
	peer->base.state = IBV_QPS_RTS;
	peer->attr = (struct ib_uverbs_modify_qp){
		.qp_access_flags = U32_MAX,
		.dest_qp_num = qp->base.object.handle,
		.sq_psn = qp->attr.rq_psn,
		.path_mtu = qp->attr.path_mtu,
		.max_dest_rd_atomic = UINT8_MAX,
		.timeout = 14,
		.retry_cnt = 7,
		.rnr_retry = RNR_RETRY_FOREVER,
	};
	qp->connection.ideal_peer = peer;
	qp->connection.peer_device = IDEAL_DEVICE;
	requester_start(peer);
}

bool nic_qp_holds_wqes(struct nic_qp *base, enum nic_queue queue)
{
	const struct connection *connection = &to_qp(base)->connection;

	return queue == NIC_SEND_QUEUE ? !STAILQ_EMPTY(&connection->requester.wqes) :
					 !!connection->responder.recv;
}

void nic_qp_flush(struct nic_qp *base)
{
	struct qp *qp = to_qp(base);
	struct nic_send send;
	struct nic_recv recv;

	requester_drop(qp, true);
	while (fetch_send(qp, &send))
		complete(qp,
			 &(struct nic_completion){ .send = &send, .status = IBV_WC_WR_FLUSH_ERR });
	responder_fail_recv(qp, IBV_WC_WR_FLUSH_ERR);
	while (!base->srq && fetch_recv(qp, &recv))
		complete(qp,
			 &(struct nic_completion){ .recv = &recv, .status = IBV_WC_WR_FLUSH_ERR });
}

void connection_fail(struct qp *qp)
{
	if (qp->base.state == IBV_QPS_ERR)
		return;
	qp->base.state = IBV_QPS_ERR;
	qp->connection.requester.draining = false;
	timer_cancel(&qp->connection.requester.timer);
	if (is_ideal(qp))
		return;
	if (options.provider->flush)
		options.provider->flush(&qp->base);
	else
		nic_qp_flush(&qp->base);
	if (qp->base.srq)
		event_raise(&qp->async, IBV_EVENT_QP_LAST_WQE_REACHED);
}

void connection_set_state(struct qp *qp, enum ibv_qp_state state)
{
	struct connection *connection = &qp->connection;
	enum ibv_qp_state old = qp->base.state;

	if (state == IBV_QPS_ERR) {
		responder_drop_replies(qp, 0);
		connection_fail(qp);
		return;
	}
	qp->base.state = state;
	if (state == IBV_QPS_RESET) {
		connection_reset(qp);
	} else if (state == IBV_QPS_RTR) {
		connection->responder.expected_psn = qp->attr.rq_psn;
		if (options.ideal_peer)
			add_ideal_peer(qp);
	} else if (state == IBV_QPS_RTS && old == IBV_QPS_RTR) {
		if (connection->ideal_peer)
			connection->ideal_peer->connection.responder.expected_psn = qp->attr.sq_psn;
		requester_start(qp);
	} else if (state == IBV_QPS_RTS) {
		connection->requester.draining = false;
		port_wake(qp);
	} else if (state == IBV_QPS_SQD && old == IBV_QPS_RTS) {
		requester_drain(qp);
	}
}

void nic_qp_doorbell(struct nic_qp *base, enum nic_queue queue)
{
	struct qp *qp = to_qp(base);

	turns_note_activity();
	stats.doorbells += queue == NIC_SEND_QUEUE;
	if (base->state == IBV_QPS_ERR) {
		if (!options.provider->flush)
			nic_qp_flush(base);
	} else if (queue == NIC_SEND_QUEUE) {
		port_wake(qp);
	} else if (qp->connection.ideal_peer) {
		requester_end_rnr_wait(qp->connection.ideal_peer);
	}
}

struct packet *connection_next_packet(struct qp *qp)
{
	struct packet *packet = qp->connection.replied_last ? requester_next_packet(qp) : NULL;

	packet = packet ?: responder_next_packet(qp) ?: requester_next_packet(qp);
	qp->connection.replied_last = packet && packet->type != PACKET_REQUEST;
	return packet;
}

void connection_receive(int device, struct packet *packet)
{
	bool to_ideal = device == IDEAL_DEVICE;
	struct qp *qp =
		object_find(NULL, OBJECT_QP, to_ideal ? packet->source_qp : packet->dest_qp);

	if (qp && to_ideal)
		qp = qp->connection.ideal_peer;
	if (!qp || qp->connection.device != device || qp->base.state < IBV_QPS_RTR ||
	    qp->base.state == IBV_QPS_ERR)
		return;
	if (packet->type == PACKET_REQUEST)
		responder_receive(qp, packet);
	else if (qp->base.state != IBV_QPS_RTR)
		requester_receive(qp, packet);
}
