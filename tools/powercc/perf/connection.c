// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "connection.h"

int connection_complain(const struct connection *connection, struct message *problem,
			const char *format, ...)
{
	struct message what;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(what.text, sizeof(what.text), format, arguments);
	va_end(arguments);
	if (connection->number == CONNECTION_CONTROL)
		return complain(problem, "the control QP: %s", what.text);
	if (connection->number == CONNECTION_RING)
		return complain(problem, "the latency QP: %s", what.text);
	return complain(problem, "QP %u: %s", connection->number, what.text);
}

int connection_equip(struct connection *connection, const struct connection_shape *shape,
		     struct message *problem)
{
	int access = IBV_ACCESS_LOCAL_WRITE | (shape->peer_writes ? IBV_ACCESS_REMOTE_WRITE : 0);
	struct ibv_qp_init_attr attr = {
		.send_cq = shape->cq,
		.recv_cq = shape->cq,
		.cap = { .max_send_wr = 2 * shape->depth,
			 .max_recv_wr = shape->depth,
			 .max_send_sge = 1,
			 .max_recv_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};
	void *memory;

	if (posix_memalign(&memory, getpagesize(), shape->bytes))
		return connection_complain(connection, problem, "out of memory");
	connection->memory = memset(memory, 0, shape->bytes);
	connection->mr = ibv_reg_mr(shape->pd, memory, shape->bytes, access);
	if (!connection->mr)
		return connection_complain(connection, problem,
					   "cannot register %zu bytes: %m; see 'ulimit -l'",
					   shape->bytes);
	if (rdma_create_qp(connection->id, shape->pd, &attr))
		return connection_complain(connection, problem, "cannot create it: %m");
	connection->depth = shape->depth;
	return 0;
}

void connection_close(struct connection *connection)
{
	if (!connection->id)
		return;
	if (connection->id->qp)
		rdma_destroy_qp(connection->id);
	/* This also tells the peer. */
	rdma_destroy_id(connection->id);
	if (connection->mr)
		ibv_dereg_mr(connection->mr);
	free(connection->memory);
	*connection = (struct connection){};
}

int connection_receive(struct connection *connection, void *bytes, u32 length,
		       struct message *problem)
{
	struct ibv_sge sge = { (uintptr_t)bytes, length, connection->mr->lkey };
	struct ibv_recv_wr wr = { .wr_id = connection->number, .sg_list = &sge, .num_sge = 1 };
	struct ibv_recv_wr *refused;
	int error = ibv_post_recv(connection->id->qp, &wr, &refused);

	if (error)
		return connection_complain(connection, problem, "cannot receive: %s",
					   strerror(error));
	return 0;
}

static int post(struct connection *connection, struct ibv_send_wr wr, void *bytes, u32 length,
		struct message *problem)
{
	struct ibv_sge sge = { (uintptr_t)bytes, length, connection->mr->lkey };
	struct ibv_send_wr *refused;
	int error;

	wr.wr_id = connection->number;
	wr.sg_list = &sge;
	wr.num_sge = 1;
	wr.send_flags = wr.next ? 0 : IBV_SEND_SIGNALED;
	error = ibv_post_send(connection->id->qp, &wr, &refused);
	if (error)
		return connection_complain(connection, problem, "cannot send: %s", strerror(error));
	connection->sends++;
	return 0;
}

int connection_send(struct connection *connection, void *bytes, u32 length, struct message *problem)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_SEND };

	return post(connection, wr, bytes, length, problem);
}

int connection_write(struct connection *connection, void *bytes, u32 length,
		     struct remote_memory target, struct message *problem)
{
	struct ibv_send_wr wr = { .opcode = IBV_WR_RDMA_WRITE,
				  .wr.rdma = { target.address, target.rkey } };

	return post(connection, wr, bytes, length, problem);
}

int connection_deliver(struct connection *connection, void *bytes, u32 length,
		       struct remote_memory target, struct message *problem)
{
	struct ibv_send_wr notice = { .wr_id = connection->number,
				      .opcode = IBV_WR_SEND,
				      .send_flags = IBV_SEND_SIGNALED };
	struct ibv_send_wr wr = { .next = &notice,
				  .opcode = IBV_WR_RDMA_WRITE,
				  .wr.rdma = { target.address, target.rkey } };

	return post(connection, wr, bytes, length, problem);
}

int connection_completed(struct connection *connection, const struct ibv_wc *wc,
			 struct message *problem)
{
	if (wc->status == IBV_WC_RETRY_EXC_ERR)
		return connection_complain(
			connection, problem,
			"retries exceeded: the peer is gone, or the path loses or delays too much");
	if (wc->status == IBV_WC_WR_FLUSH_ERR)
		return connection_complain(connection, problem,
					   "flushed: the device is gone, or the QP has failed");
	if (wc->status)
		return connection_complain(connection, problem, "%s",
					   ibv_wc_status_str(wc->status));
	if (!(wc->opcode & IBV_WC_RECV))
		connection->sends--;
	return 0;
}
