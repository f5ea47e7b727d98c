// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#include <qp/connect.h>

#include "program.h"

#define GID_INDEX 1
#define HOSTS_MAX 64
#define PSN_MASK 0xffffff
/* As NCCL has them: 0.64 ms, and for ever. */
#define RNR_TIMER 12
#define RNR_RETRIES 7
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)

struct host {
	long number;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq;
	struct ibv_mr *mr;
	union ibv_gid gid;
	bool requests, armed;
};

static struct connection_setup setup;
static struct host hosts[HOSTS_MAX];
static int host_count;
static u64 opened;

void connections_init(const struct connection_setup *wanted)
{
	setup = *wanted;
}

static u32 send_queue_depth(void)
{
	return setup.depth * (setup.operation == OPERATION_WRITE_THEN_IMMEDIATE ? 2 : 1);
}

static void open_host(struct host *host)
{
	size_t bytes = MAX(setup.bytes, setup.reader_bytes) *
		       (setup.checks_data ? setup.count * setup.depth : 1);
	struct ibv_context *context;
	struct ibv_pd *pd;
	char name[32];

	snprintf(name, sizeof(name), "rxe%ld", host->number);
	context = open_device_by_name(name);
	if (!context)
		errx(1, "cannot open %s", name);

	pd = ibv_alloc_pd(context);
	host->channel = ibv_create_comp_channel(context);
	MUST(!pd || !host->channel);
	host->cq = ibv_create_cq(context, (int)(setup.count * send_queue_depth()), NULL,
				 host->channel, 0);
	host->mr = ibv_reg_mr(pd, calloc(1, bytes), bytes, ACCESS);
	MUST(!host->cq || !host->mr);
	MUST(ibv_query_gid(context, 1, GID_INDEX, &host->gid));
}

static struct host *host_numbered(long number)
{
	for (int i = 0; i < host_count; i++) {
		if (hosts[i].number == number)
			return &hosts[i];
	}
	if (host_count == HOSTS_MAX)
		errx(1, "more than %d hosts", HOSTS_MAX);
	hosts[host_count].number = number;
	open_host(&hosts[host_count]);
	return &hosts[host_count++];
}

static bool needs_receives(const struct connection *connection)
{
	return connection->operation != OPERATION_WRITE && connection->operation != OPERATION_READ;
}

/* A QP that @receives has a CQ of its own for that, which raises no events. */
static struct ibv_qp *create_qp(const struct host *host, bool receives)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { send_queue_depth(), receives ? setup.depth : 1, 1, 1, 0 },
		.send_cq = host->cq,
		.recv_cq = host->cq,
	};
	struct ibv_qp *qp;

	if (receives)
		attr.recv_cq = ibv_create_cq(host->cq->context, (int)setup.depth, NULL, NULL, 0);
	MUST(!attr.recv_cq);
	qp = ibv_create_qp(host->mr->pd, &attr);
	MUST(!qp);
	return qp;
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer, union ibv_gid peer_gid)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = setup.rd_atomic,
		.max_dest_rd_atomic = setup.rd_atomic,
		.timeout = setup.timeout,
		.retry_cnt = setup.retries,
		.min_rnr_timer = RNR_TIMER,
		.rnr_retry = RNR_RETRIES,
		.ah_attr = { .grh = { peer_gid, .sgid_index = GID_INDEX, .hop_limit = 64 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	MUST(connect_reliable_qp(qp, attr));
}

static void connect_hosts(struct connection *connection, long from, long to)
{
	bool reads = connection->operation == OPERATION_READ;
	struct host *requester = host_numbered(reads ? to : from);
	struct host *responder = host_numbered(reads ? from : to);

	requester->requests = true;
	connection->requester = requester;
	connection->responder = responder;
	connection->first_buffer = opened++ * setup.depth;
	connection->qp = create_qp(requester, false);
	connection->peer = create_qp(responder, needs_receives(connection));
	connect_qp(connection->peer, connection->qp, requester->gid);
	connect_qp(connection->qp, connection->peer, responder->gid);
}

void connection_open(struct connection *connection, long from, long to)
{
	*connection = (struct connection){ .operation = setup.operation,
					   .bytes = setup.bytes,
					   .depth = setup.depth };
	connect_hosts(connection, from, to);
	for (long i = 0; needs_receives(connection) && i < setup.depth; i++)
		connection_offer(connection);
}

void connection_open_slow(struct connection *connection, long from, long to, u32 bytes)
{
	*connection = (struct connection){ .operation = OPERATION_SEND,
					   .bytes = bytes,
					   .depth = setup.depth,
					   .slow_receiver = true,
					   .background = true };
	connect_hosts(connection, from, to);
}

void connection_open_reader(struct connection *connection, long from, long to)
{
	*connection = (struct connection){ .operation = OPERATION_READ,
					   .bytes = setup.reader_bytes,
					   .depth = 1,
					   .background = true };
	connect_hosts(connection, from, to);
}

void connection_stop(const struct connection *connection)
{
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_ERR };

	MUST(ibv_modify_qp(connection->qp, &attr, IBV_QP_STATE));
}

void connection_close(struct connection *connection)
{
	MUST(ibv_destroy_qp(connection->qp) || ibv_destroy_qp(connection->peer));
}

static u64 *buffer_of(const struct connection *connection, const struct host *host, u64 message)
{
	u64 buffer = setup.checks_data ? connection->first_buffer + message % setup.depth : 0;

	return host->mr->addr + buffer * setup.bytes;
}

static struct ibv_sge sge_of(const struct connection *connection, const struct host *host,
			     u64 message)
{
	return (struct ibv_sge){ (uintptr_t)buffer_of(connection, host, message), connection->bytes,
				 host->mr->lkey };
}

static u64 word_of(const struct connection *connection, u64 message, size_t index)
{
	return connection->first_buffer << 48 ^ (message + 1) << 28 ^ index;
}

static void fill(const struct connection *connection, u64 message)
{
	bool reads = connection->operation == OPERATION_READ;
	u64 *words = buffer_of(connection, reads ? connection->responder : connection->requester,
			       message);

	for (size_t i = 0; i < connection->bytes / sizeof(*words); i++)
		words[i] = word_of(connection, message, i);
}

static void check_data(const struct connection *connection, u64 message)
{
	bool reads = connection->operation == OPERATION_READ;
	const u64 *words = buffer_of(
		connection, reads ? connection->requester : connection->responder, message);

	for (size_t i = 0; i < connection->bytes / sizeof(*words); i++) {
		if (words[i] != word_of(connection, message, i))
			errx(1, "message %llu differs at byte %zu", message, i * sizeof(*words));
	}
}

void connection_post(struct connection *connection, u64 id)
{
	static const enum ibv_wr_opcode opcodes[] = {
		[OPERATION_WRITE] = IBV_WR_RDMA_WRITE,
		[OPERATION_READ] = IBV_WR_RDMA_READ,
		[OPERATION_SEND] = IBV_WR_SEND_WITH_IMM,
		[OPERATION_IMMEDIATE] = IBV_WR_RDMA_WRITE_WITH_IMM,
		[OPERATION_WRITE_THEN_IMMEDIATE] = IBV_WR_RDMA_WRITE_WITH_IMM,
	};
	u64 message = connection->posted++;
	struct ibv_sge local = sge_of(connection, connection->requester, message);
	struct ibv_send_wr *bad, last,
		first = {
			.wr_id = id,
			.sg_list = &local,
			.num_sge = 1,
			.opcode = opcodes[connection->operation],
			.send_flags = IBV_SEND_SIGNALED,
			.imm_data = htobe32(message),
			.wr.rdma = { (uintptr_t)buffer_of(connection, connection->responder,
							  message),
				     connection->responder->mr->rkey },
		};

	if (connection->operation == OPERATION_WRITE_THEN_IMMEDIATE) {
		last = first;
		last.num_sge = 0;
		first.opcode = IBV_WR_RDMA_WRITE;
		first.send_flags = 0;
		first.next = &last;
	}
	if (setup.checks_data)
		fill(connection, message);
	MUST(ibv_post_send(connection->qp, &first, &bad));
}

void connection_offer(struct connection *connection)
{
	struct ibv_sge sge = sge_of(connection, connection->responder, connection->offered);
	struct ibv_recv_wr *bad, wr = { .sg_list = &sge, .num_sge = 1 };

	if (connection->offered == connection->finished + setup.depth)
		return;
	connection->offered++;
	MUST(ibv_post_recv(connection->peer, &wr, &bad));
}

/* rxe completes a receive before it sends the ACK. */
static void check_receive(const struct connection *connection, u64 message)
{
	u32 bytes = connection->operation == OPERATION_WRITE_THEN_IMMEDIATE ? 0 : connection->bytes;
	struct ibv_wc wc;

	if (ibv_poll_cq(connection->peer->recv_cq, 1, &wc) != 1 || wc.status)
		errx(1, "message %llu has completed, but was not received", message);
	if (be32toh(wc.imm_data) != (u32)message || wc.byte_len != bytes)
		errx(1, "message %llu of %u bytes was received as message %u of %u", message, bytes,
		     be32toh(wc.imm_data), wc.byte_len);
}

void connection_finish(struct connection *connection)
{
	u64 message = connection->finished++;

	if (setup.checks_data)
		check_data(connection, message);
	if (!needs_receives(connection))
		return;
	check_receive(connection, message);
	if (!connection->slow_receiver)
		connection_offer(connection);
}

/* rxe reports the PSN that the responder expects next. */
u32 connection_accepted(struct connection *connection)
{
	u32 before = connection->counted_psn;
	struct ibv_qp_init_attr unused;
	struct ibv_qp_attr attr;

	MUST(ibv_query_qp(connection->peer, &attr, IBV_QP_RQ_PSN, &unused));
	connection->counted_psn = attr.rq_psn;
	return (attr.rq_psn - before) & PSN_MASK;
}

int completions_poll(struct ibv_wc *done, int most)
{
	int count = 0;

	for (int i = 0; i < host_count && count < most; i++) {
		if (hosts[i].requests)
			count += ibv_poll_cq(hosts[i].cq, most - count, done + count);
	}
	return count;
}

static void sleep_until_event(u64 timeout_ns)
{
	struct pollfd events[HOSTS_MAX];
	struct ibv_cq *cq;
	void *context;

	for (int i = 0; i < host_count; i++)
		events[i] =
			(struct pollfd){ hosts[i].armed ? hosts[i].channel->fd : -1, POLLIN, 0 };
	MUST(poll(events, host_count, (int)(timeout_ns / NSEC_PER_MSEC) + 1) < 0);

	for (int i = 0; i < host_count; i++) {
		if (!events[i].revents)
			continue;
		MUST(ibv_get_cq_event(hosts[i].channel, &cq, &context));
		ibv_ack_cq_events(cq, 1);
		hosts[i].armed = false;
	}
}

int completions_wait(struct ibv_wc *done, int most, u64 timeout_ns)
{
	int count = completions_poll(done, most);

	if (count)
		return count;

	for (int i = 0; i < host_count; i++) {
		if (hosts[i].requests && !hosts[i].armed) {
			MUST(ibv_req_notify_cq(hosts[i].cq, 0));
			hosts[i].armed = true;
		}
	}
	/* What came before the arming raises no event. */
	count = completions_poll(done, most);
	if (count)
		return count;

	sleep_until_event(timeout_ns);
	return completions_poll(done, most);
}
