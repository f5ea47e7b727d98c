// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#include "program.h"

#define GID_INDEX 1
#define HOSTS_MAX 64
#define PSN_MASK 0xffffff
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

void connections_init(const struct connection_setup *wanted)
{
	setup = *wanted;
}

static void open_host(struct host *host)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = NULL;
	struct ibv_pd *pd;
	char name[32];

	snprintf(name, sizeof(name), "rxe%ld", host->number);
	for (int i = 0; devices && devices[i]; i++) {
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			context = ibv_open_device(devices[i]);
	}
	if (!context)
		errx(1, "cannot open %s", name);

	pd = ibv_alloc_pd(context);
	host->channel = ibv_create_comp_channel(context);
	MUST(!pd || !host->channel);
	host->cq = ibv_create_cq(context, (int)(setup.count * setup.depth), NULL, host->channel, 0);
	host->mr = ibv_reg_mr(pd, calloc(1, setup.bytes), setup.bytes, ACCESS);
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

static struct ibv_qp *create_qp(const struct host *host)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { setup.depth, 1, 1, 1, 0 },
		.sq_sig_all = 1,
		.send_cq = host->cq,
		.recv_cq = host->cq,
	};
	struct ibv_qp *qp = ibv_create_qp(host->mr->pd, &attr);

	MUST(!qp);
	return qp;
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer, union ibv_gid peer_gid)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = setup.rd_atomic,
		.max_dest_rd_atomic = setup.rd_atomic,
		.timeout = setup.timeout,
		.retry_cnt = setup.retries,
		.ah_attr = { .grh = { peer_gid, .sgid_index = GID_INDEX, .hop_limit = 64 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	MUST(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	MUST(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				   IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				   IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	MUST(ibv_modify_qp(qp, &attr,
			   IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				   IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

void connection_open(struct connection *connection, long from, long to)
{
	struct host *requester = host_numbered(setup.reads ? to : from);
	struct host *responder = host_numbered(setup.reads ? from : to);

	requester->requests = true;
	*connection = (struct connection){ .requester = requester, .responder = responder };
	connection->qp = create_qp(requester);
	connection->peer = create_qp(responder);
	connect_qp(connection->peer, connection->qp, requester->gid);
	connect_qp(connection->qp, connection->peer, responder->gid);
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

void connection_post(const struct connection *connection, u64 id)
{
	const struct ibv_mr *local = connection->requester->mr, *remote = connection->responder->mr;
	struct ibv_sge sge = { (uintptr_t)local->addr, setup.bytes, local->lkey };
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = setup.reads ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE,
		.wr.rdma = { (uintptr_t)remote->addr, remote->rkey },
	};

	MUST(ibv_post_send(connection->qp, &wr, &bad));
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
