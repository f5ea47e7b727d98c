// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sched.h>

#include "pair.h"

#define GID_INDEX 1
#define CQ_ENTRIES 1024
#define RECEIVES_MAX 512

struct host sender, receiver;

static void host_open(struct host *host, const char *name, bool extended_cq)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_cq_init_attr_ex attr = { .cqe = CQ_ENTRIES, .wc_flags = IBV_WC_STANDARD_FLAGS };

	for (int i = 0; devices && devices[i]; i++) {
		if (!strcmp(ibv_get_device_name(devices[i]), name))
			host->context = ibv_open_device(devices[i]);
	}
	MUST(host->context);
	ibv_free_device_list(devices);

	host->buffer = aligned_alloc(4096, BUFFER_BYTES);
	host->pd = ibv_alloc_pd(host->context);
	host->channel = ibv_create_comp_channel(host->context);
	MUST(host->buffer && host->pd && host->channel);
	for (u64 i = 0; i < BUFFER_BYTES / sizeof(u64); i++)
		((u64 *)host->buffer)[i] = (i + 1) * 0x9e3779b97f4a7c15 * (2 * name[3] + 1);

	attr.channel = host->channel;
	host->mr = ibv_reg_mr(host->pd, host->buffer, BUFFER_BYTES, ACCESS | IBV_ACCESS_MW_BIND);
	host->cq = extended_cq ? ibv_cq_ex_to_cq(ibv_create_cq_ex(host->context, &attr)) :
				 ibv_create_cq(host->context, CQ_ENTRIES, NULL, host->channel, 0);
	MUST(host->mr && host->cq && !ibv_query_gid(host->context, 1, GID_INDEX, &host->gid));
}

void hosts_open(bool extended_cqs)
{
	host_open(&sender, "rxe1", extended_cqs);
	host_open(&receiver, "rxe0", extended_cqs);
}

static void host_close(struct host *host)
{
	MUST(!host->srq || !ibv_destroy_srq(host->srq));
	MUST(!ibv_destroy_cq(host->cq) && !ibv_destroy_comp_channel(host->channel));
	MUST(!ibv_dereg_mr(host->mr) && !ibv_dealloc_pd(host->pd));
	MUST(!ibv_close_device(host->context));
	free(host->buffer);
}

void hosts_close(void)
{
	host_close(&sender);
	host_close(&receiver);
}

static struct ibv_qp *create_qp(const struct host *host, struct shape shape)
{
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RC,
		.cap = { shape.depth, RECEIVES_MAX, SGES_MAX, 1, INLINE_BYTES },
		.send_cq = shape.cq ?: host->cq,
		.recv_cq = shape.cq ?: host->cq,
		.srq = host->srq,
		.sq_sig_all = shape.signals_all,
		.pd = host->pd,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (shape.extended ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0),
		.send_ops_flags = IBV_QP_EX_WITH_TSO - 1,
	};
	struct ibv_qp *qp = ibv_create_qp_ex(host->context, &attr);

	MUST(qp && qp->send_cq == attr.send_cq);
	return qp;
}

static void connect_qp(struct ibv_qp *qp, const struct ibv_qp *peer, union ibv_gid gid,
		       u8 reads_max)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_INIT,
		.port_num = 1,
		.qp_access_flags = ACCESS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp_num,
		.max_rd_atomic = reads_max ?: 16,
		.max_dest_rd_atomic = reads_max ?: 16,
		.timeout = 18,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.min_rnr_timer = 14,
		.ah_attr = { .grh = { gid, .sgid_index = GID_INDEX, .hop_limit = 64 },
			     .is_global = 1,
			     .port_num = 1 },
	};

	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				    IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
				    IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	MUST(!ibv_modify_qp(qp, &attr,
			    IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				    IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
}

void pair_connect(struct pair pair, u8 reads_max)
{
	connect_qp(pair.peer, pair.qp, sender.gid, reads_max);
	connect_qp(pair.qp, pair.peer, receiver.gid, reads_max);
}

struct pair pair_open(struct shape shape)
{
	struct pair pair = { create_qp(&sender, shape),
			     create_qp(&receiver, (struct shape){ .depth = 64 }) };

	pair_connect(pair, shape.reads_max);
	return pair;
}

void pair_close(struct pair pair)
{
	MUST(!ibv_destroy_qp(pair.qp) && !ibv_destroy_qp(pair.peer));
}

void set_state(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };

	MUST(!ibv_modify_qp(qp, &attr, IBV_QP_STATE));
}

struct ibv_sge sge_at(const struct host *host, u32 offset, u32 bytes)
{
	return (struct ibv_sge){ (uintptr_t)host->buffer + offset, bytes, host->mr->lkey };
}

void post_receive(struct ibv_qp *qp, u64 id, u32 offset, u32 bytes)
{
	struct ibv_sge sge =
		sge_at(qp->context == sender.context ? &sender : &receiver, offset, bytes);
	struct ibv_recv_wr *bad, wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	MUST(!(qp->srq ? ibv_post_srq_recv(qp->srq, &wr, &bad) : ibv_post_recv(qp, &wr, &bad)));
}

int post_simple(struct ibv_qp *qp, enum ibv_wr_opcode opcode, u64 id, u32 offset, u32 bytes,
		unsigned int flags)
{
	bool forth = qp->context == sender.context;
	const struct host *to = forth ? &receiver : &sender;
	struct ibv_sge sge = sge_at(forth ? &sender : &receiver, offset, bytes);
	struct ibv_send_wr *bad, wr = {
		.wr_id = id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = opcode,
		.send_flags = flags,
		.wr.rdma = { (uintptr_t)to->buffer + offset, to->mr->rkey },
	};

	return ibv_post_send(qp, &wr, &bad);
}

struct ibv_wc next_completion(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int count;

	while (!(count = ibv_poll_cq(cq, 1, &wc)))
		sched_yield();
	MUST(count == 1);
	return wc;
}

void print_completion(FILE *out, const struct ibv_wc *wc)
{
	fprintf(out, "%llu: %s", (u64)wc->wr_id, ibv_wc_status_str(wc->status));
	if (!wc->status)
		fprintf(out, ", opcode %d, %u bytes, flags %#x, immediate %#x", wc->opcode,
			wc->byte_len, wc->wc_flags,
			wc->wc_flags & IBV_WC_WITH_IMM ? wc->imm_data : 0);
	fputc('\n', out);
}

static u64 hash(const u8 *bytes, size_t count)
{
	u64 sum = 0;

	for (size_t i = 0; i < count / sizeof(u64); i++)
		sum = (sum ^ sum >> 29 ^ ((const u64 *)bytes)[i]) * 0x100000001b3;
	return sum;
}

void print_buffers(void)
{
	printf("buffers %016llx %016llx\n", hash(sender.buffer, BUFFER_BYTES),
	       hash(receiver.buffer, BUFFER_BYTES));
}
