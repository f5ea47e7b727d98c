// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * NVIDIA ConnectX-6 Dx. The provider keeps every queue's counter in a doorbell record in memory, so
 * the model reads those and ignores the UAR's registers.
 */
#include <endian.h>
#include <infiniband/mlx5dv.h>
#include <rdma/mlx5-abi.h>
#include <stdlib.h>
#include <unistd.h>

#include "../provider.h"

#define SEGMENT 16 /* WQEs are made of these */
#define MAX_SEGMENTS 64
#define MAX_WQES 32768
#define MAX_RECV_WQE 512
#define BFREGS 16
#define FAST_BFREGS 4 /* the last ones, which a QP has to itself */
#define CLOCK_OFFSET 0x10
#define INDEX_MASK 0xffffff
/* The words of a CQ's doorbell record. */
enum {
	CQ_CONSUMER,
	CQ_ARM
};
#define ARM_SOLICITED (1 << 24)
#define ARM_SEQUENCE(word) ((word) >> 28 & 3)
/* No arming looks like this. It is left in the record, so that the next one shows. */
#define ARM_SEEN U32_MAX

struct mlx5_context {
	__be32 *clock;
	unsigned int qps;
};

struct mlx5_cq {
	u8 *buffer;
	__be32 *record;
	u32 size, cqe_size;
	u32 produced;
	u32 last_solicited; /* @produced after that CQE, or after an error's */
	u32 last_event; /* @produced at that time */
};

struct mlx5_recv_queue {
	u8 *buffer;
	__be32 *record;
	u32 wqe_size;
	u16 consumed;
	u16 next; /* in an SRQ, which is a list */
};

struct mlx5_qp {
	struct mlx5_recv_queue rq;
	u32 rq_size;
	u8 *sq;
	u32 sq_size; /* in basic blocks */
	__be32 *record;
	u16 sq_consumed;
	u16 sq_rung, rq_rung;
	u32 user_index;
};

static u32 read_record(const __be32 *word)
{
	return be32toh(__atomic_load_n(word, __ATOMIC_ACQUIRE));
}

static int mlx5_alloc_context(struct nic_context *context, struct nic_udata *udata)
{
	const struct mlx5_ib_alloc_ucontext_req_v2 *in = udata->in;

	if (in->flags & MLX5_IB_ALLOC_UCTX_DEVX)
		return -EOPNOTSUPP;
	*(struct mlx5_ib_alloc_ucontext_resp *)udata->out = (struct mlx5_ib_alloc_ucontext_resp){
		.qp_tab_size = 1 << 18,
		.bf_reg_size = 512,
		.tot_bfregs = BFREGS,
		.cache_line_size = 64,
		.max_sq_desc_sz = MAX_SEGMENTS * SEGMENT,
		.max_rq_desc_sz = MAX_RECV_WQE,
		.max_send_wqebb = MAX_WQES,
		.max_recv_wr = MAX_WQES,
		.max_srq_recv_wr = MAX_WQES,
		.num_ports = 1,
		.comp_mask = MLX5_IB_ALLOC_UCONTEXT_RESP_MASK_CORE_CLOCK_OFFSET,
		.response_length = sizeof(struct mlx5_ib_alloc_ucontext_resp),
		.cqe_version = 1,
		.cmds_supp_uhw = MLX5_USER_CMDS_SUPP_UHW_QUERY_DEVICE,
		.hca_core_clock_offset = CLOCK_OFFSET,
		.log_uar_size = 12,
		.num_uars_per_page = 1,
		.num_dyn_bfregs = 1024, /* for thread domains */
	};
	context->priv = calloc(1, sizeof(struct mlx5_context));
	return context->priv ? 0 : -ENOMEM;
}

static void mlx5_query_device(struct nic_context *context __attribute__((unused)),
			      struct ib_uverbs_ex_query_device_resp *attr, struct nic_udata *udata)
{
	struct mlx5_ib_query_device_resp *out = udata->out;

	attr->base.fw_ver = 22ULL << 32 | 36 << 16 | 1010;
	attr->base.vendor_id = 0x2c9;
	attr->base.vendor_part_id = 4125;
	attr->base.device_cap_flags |= IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B |
				       IBV_DEVICE_MEM_MGT_EXTENSIONS;
	attr->base.max_mw = attr->base.max_mr;
	attr->base.max_srq = attr->base.max_qp;
	attr->base.max_srq_wr = MAX_WQES - 1;
	attr->base.max_srq_sge = MAX_RECV_WQE / SEGMENT - 1;
	attr->timestamp_mask = U64_MAX >> 1;
	attr->hca_core_clock = NIC_CLOCK_KHZ;
	out->response_length = udata->out_length;
}

static int mlx5_mapped(struct nic_context *context, u64 offset, void *memory,
		       size_t length __attribute__((unused)))
{
	struct mlx5_context *mlx5 = context->priv;

	if ((offset / getpagesize() >> 8 & 0xff) == MLX5_IB_MMAP_CORE_CLOCK)
		mlx5->clock = (__be32 *)((u8 *)memory + CLOCK_OFFSET);
	return 0;
}

static int mlx5_alloc_pd(struct nic_pd *pd, struct nic_udata *udata)
{
	((struct mlx5_ib_alloc_pd_resp *)udata->out)->pdn = pd->object.handle;
	return 0;
}

static int mlx5_create_cq(struct nic_cq *cq, struct nic_udata *udata)
{
	const struct mlx5_ib_create_cq *in = udata->in;
	struct mlx5_cq *mlx5;

	if ((in->cqe_size != 64 && in->cqe_size != 128) || in->cqe_comp_en)
		return -EINVAL;
	mlx5 = cq->object.priv = calloc(1, sizeof(*mlx5));
	if (!mlx5)
		return -ENOMEM;
	mlx5->buffer = user_pointer(in->buf_addr);
	mlx5->record = user_pointer(in->db_addr);
	mlx5->record[CQ_ARM] = ARM_SEEN;
	mlx5->cqe_size = in->cqe_size;
	mlx5->size = nic_power_of_two(cq->cqe + 1);
	cq->cqe = mlx5->size - 1;
	((struct mlx5_ib_create_cq_resp *)udata->out)->cqn = cq->object.handle;
	return 0;
}

static u32 unpolled(const struct mlx5_cq *cq)
{
	return (cq->produced - read_record(&cq->record[CQ_CONSUMER])) & INDEX_MASK;
}

/* A CQE of 128 bytes has the usual one in its second half. */
static struct mlx5_cqe64 *next_cqe(const struct mlx5_cq *cq)
{
	size_t index = cq->produced & (cq->size - 1);

	return (struct mlx5_cqe64 *)(cq->buffer + (index + 1) * cq->cqe_size) - 1;
}

static void publish_cqe(struct mlx5_cq *cq, u8 opcode, u8 flags)
{
	__atomic_store_n(&next_cqe(cq)->op_own, opcode << 4 | flags | !!(cq->produced & cq->size),
			 __ATOMIC_RELEASE);
	cq->produced++;
}

/* A last CQE in the old buffer tells the provider how much to copy to the new one. */
static int mlx5_resize_cq(struct nic_cq *cq, u32 cqe, struct nic_udata *udata)
{
	const struct mlx5_ib_resize_cq *in = udata->in;
	struct mlx5_cq *mlx5 = cq->object.priv;
	u32 size = nic_power_of_two(cqe + 1);

	if (unpolled(mlx5) >= size || unpolled(mlx5) >= mlx5->size)
		return -EINVAL;
	publish_cqe(mlx5, MLX5_CQE_RESIZE_CQ, 0);
	mlx5->last_event++;
	mlx5->buffer = user_pointer(in->buf_addr);
	mlx5->size = size;
	cq->cqe = size - 1;
	return 0;
}

static int mlx5_create_srq(struct nic_srq *srq, struct nic_udata *udata)
{
	const struct mlx5_ib_create_srq *in = udata->in;
	struct mlx5_recv_queue *queue = calloc(1, sizeof(*queue));

	if (!queue)
		return -ENOMEM;
	srq->object.priv = queue;
	queue->buffer = user_pointer(in->buf_addr);
	queue->record = user_pointer(in->db_addr);
	queue->wqe_size = nic_power_of_two(((srq->max_sge ?: 1) + 1) * SEGMENT);
	srq->max_wr = nic_power_of_two(srq->max_wr + 1) - 1;
	((struct mlx5_ib_create_srq_resp *)udata->out)->srqn = srq->object.handle;
	return 0;
}

/* The driver numbers the two BlueFlame registers that it uses of each page's four. */
static u32 next_bfreg(struct mlx5_context *context)
{
	u32 count = context->qps++, shared = BFREGS - FAST_BFREGS;
	u32 number = count < FAST_BFREGS ? shared + count : 1 + count % (shared - 1);

	return number / 2 * 4 + number % 2;
}

static u32 scatter_limit(const struct nic_cq *cq)
{
	return ((const struct mlx5_cq *)cq->object.priv)->cqe_size / 2;
}

static int mlx5_create_qp(struct nic_qp *qp, struct nic_udata *udata)
{
	const struct mlx5_ib_create_qp *in = udata->in;
	struct mlx5_ib_create_qp_resp *out = udata->out;
	struct mlx5_qp *mlx5;

	if (in->flags & MLX5_QP_FLAG_SIGNATURE)
		return -EOPNOTSUPP;
	if (in->sq_wqe_count > MAX_WQES || in->rq_wqe_count > MAX_WQES)
		return -EINVAL;
	mlx5 = qp->object.priv = calloc(1, sizeof(*mlx5));
	if (!mlx5)
		return -ENOMEM;
	mlx5->record = user_pointer(in->db_addr);
	mlx5->rq.record = &mlx5->record[MLX5_RCV_DBR];
	mlx5->rq.buffer = user_pointer(in->buf_addr);
	mlx5->rq.wqe_size = 1 << in->rq_wqe_shift;
	mlx5->rq_size = in->rq_wqe_count;
	mlx5->sq = mlx5->rq.buffer + (size_t)mlx5->rq_size * mlx5->rq.wqe_size;
	mlx5->sq_size = in->sq_wqe_count;
	mlx5->user_index = in->uidx;

	if (in->flags & MLX5_QP_FLAG_SCATTER_CQE) {
		qp->recv_scatter = scatter_limit(qp->recv_cq);
		if (qp->sq_sig_all || in->flags & MLX5_QP_FLAG_ALLOW_SCATTER_CQE)
			qp->send_scatter = scatter_limit(qp->send_cq);
	}
	out->bfreg_index = in->flags & MLX5_QP_FLAG_BFREG_INDEX ?
				   in->bfreg_index :
				   next_bfreg(qp->object.context->priv);
	return 0;
}

static int mlx5_modify_qp(struct nic_qp *qp, struct ib_uverbs_modify_qp *attr,
			  struct nic_udata *udata __attribute__((unused)))
{
	struct mlx5_qp *mlx5 = qp->object.priv;

	/* The NIC keeps their logarithms. */
	attr->max_rd_atomic = nic_power_of_two(attr->max_rd_atomic);
	attr->max_dest_rd_atomic = nic_power_of_two(attr->max_dest_rd_atomic);
	if (attr->qp_state == IBV_QPS_RESET) {
		mlx5->sq_consumed = 0;
		mlx5->sq_rung = 0;
		mlx5->rq.consumed = 0;
		mlx5->rq_rung = 0;
	}
	return 0;
}

static struct mlx5_recv_queue *recv_queue_of(const struct nic_qp *qp)
{
	return qp->srq ? qp->srq->object.priv : &((struct mlx5_qp *)qp->object.priv)->rq;
}

/* Whether the CQE that brought the count to @produced is one of the last @count. */
static bool is_among_last(const struct mlx5_cq *cq, u32 produced, u32 count)
{
	return cq->produced - produced < count;
}

/*
 * An arming names the consumer's index, and the event comes at once if a CQE after that has raised
 * none yet. Its sequence number counts the events that the provider has seen, and one that is
 * behind is ignored.
 */
static void read_arming(struct nic_cq *cq)
{
	struct mlx5_cq *mlx5 = cq->object.priv;
	u32 word, waiting;

	if (read_record(&mlx5->record[CQ_ARM]) == ARM_SEEN)
		return;
	word = be32toh(__atomic_exchange_n(&mlx5->record[CQ_ARM], ARM_SEEN, __ATOMIC_ACQ_REL));
	if (ARM_SEQUENCE(word) != (cq->events & 3))
		return;
	if (cq->arming != NIC_ARMED)
		cq->arming = word & ARM_SOLICITED ? NIC_ARMED_SOLICITED : NIC_ARMED;

	waiting = (mlx5->produced - word) & INDEX_MASK;
	if (is_among_last(mlx5, mlx5->last_event, waiting))
		waiting = mlx5->produced - mlx5->last_event;
	if (cq->arming == NIC_ARMED ? waiting :
				      is_among_last(mlx5, mlx5->last_solicited, waiting)) {
		mlx5->last_event = mlx5->produced;
		nic_cq_event(cq);
	}
}

static void read_counter(struct nic_qp *qp, const __be32 *record, u16 *rung, enum nic_queue queue)
{
	u16 counter = read_record(record);

	if (counter == *rung)
		return;
	*rung = counter;
	nic_qp_doorbell(qp, queue);
}

static void mlx5_read_doorbells(struct nic_context *context)
{
	__be32 *clock = ((struct mlx5_context *)context->priv)->clock;
	struct nic_qp *qp;
	struct nic_cq *cq;

	LIST_FOREACH(cq, &context->cqs, link)
		read_arming(cq);
	LIST_FOREACH(qp, &context->qps, link) {
		struct mlx5_qp *mlx5 = qp->object.priv;

		/* The provider clears the record after the command. */
		if (qp->state == IBV_QPS_RESET)
			continue;
		read_counter(qp, &mlx5->record[MLX5_SND_DBR], &mlx5->sq_rung, NIC_SEND_QUEUE);
		read_counter(qp, recv_queue_of(qp)->record, &mlx5->rq_rung, NIC_RECV_QUEUE);
	}
	if (clock)
		__atomic_store_n((__be64 *)clock, htobe64(nic_timestamp()), __ATOMIC_RELAXED);
}

static struct ibv_sge parse_sge(const struct mlx5_wqe_data_seg *segment)
{
	/* A length of 0 stands for 2 GB. */
	return (struct ibv_sge){ be64toh(segment->addr), be32toh(segment->byte_count) ?: 1U << 31,
				 be32toh(segment->lkey) };
}

static void parse_data(const u8 *at, const u8 *end, struct nic_send *send)
{
	u32 first = at < end ? be32toh(*(const __be32 *)at) : 0;

	if (first & MLX5_INLINE_SEG) {
		send->flags |= IBV_SEND_INLINE;
		send->inline_length = first & ~MLX5_INLINE_SEG;
		if (send->inline_length > end - at - sizeof(first))
			send->status = IBV_WC_LOC_QP_OP_ERR;
		else
			memcpy(send->inline_data, at + sizeof(first), send->inline_length);
		return;
	}
	for (; at < end; at += SEGMENT)
		send->sge[send->num_sge++] = parse_sge((const void *)at);
}

/* Windows are bound and invalidated by rewriting their key's context. */
static void parse_umr(const struct mlx5_wqe_ctrl_seg *control, struct nic_send *send)
{
	const struct mlx5_wqe_umr_ctrl_seg *umr = (const void *)(control + 1);
	const struct mlx5_wqe_mkey_context_seg *key = (const void *)(umr + 1);
	const struct mlx5_wqe_umr_klm_seg *memory = (const void *)(key + 1);

	send->invalidate_rkey = be32toh(control->imm);
	send->bind.rkey = be32toh(control->imm);
	send->bind.new_rkey = be32toh(key->qpn_mkey);
	send->opcode =
		umr->flags & MLX5_WQE_UMR_CTRL_FLAG_CHECK_QPN ? IBV_WR_LOCAL_INV : IBV_WR_BIND_MW;
	if (key->free)
		return;
	send->bind.lkey = be32toh(memory->mkey);
	send->bind.addr = be64toh(memory->address);
	send->bind.length = be64toh(key->len);
	if (key->access_flags & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_READ)
		send->bind.access |= IBV_ACCESS_REMOTE_READ;
	if (key->access_flags & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_REMOTE_WRITE)
		send->bind.access |= IBV_ACCESS_REMOTE_WRITE;
	if (key->access_flags & MLX5_WQE_MKEY_CONTEXT_ACCESS_FLAGS_ATOMIC)
		send->bind.access |= IBV_ACCESS_REMOTE_ATOMIC;
	if (!key->start_addr)
		send->bind.access |= IBV_ACCESS_ZERO_BASED;
}

static const struct send_opcode {
	u8 code;
	enum ibv_wr_opcode opcode;
	size_t headers; /* in segments: the control's, the remote address and the atomic's operands */
} send_opcodes[] = {
	{ MLX5_OPCODE_RDMA_WRITE, IBV_WR_RDMA_WRITE, 2 },
	{ MLX5_OPCODE_RDMA_WRITE_IMM, IBV_WR_RDMA_WRITE_WITH_IMM, 2 },
	{ MLX5_OPCODE_SEND, IBV_WR_SEND, 1 },
	{ MLX5_OPCODE_SEND_IMM, IBV_WR_SEND_WITH_IMM, 1 },
	{ MLX5_OPCODE_SEND_INVAL, IBV_WR_SEND_WITH_INV, 1 },
	{ MLX5_OPCODE_RDMA_READ, IBV_WR_RDMA_READ, 2 },
	{ MLX5_OPCODE_ATOMIC_CS, IBV_WR_ATOMIC_CMP_AND_SWP, 3 },
	{ MLX5_OPCODE_ATOMIC_FA, IBV_WR_ATOMIC_FETCH_AND_ADD, 3 },
};

static void parse_request(const u8 *wqe, size_t segments, u8 code, struct nic_send *send)
{
	const struct mlx5_wqe_ctrl_seg *control = (const void *)wqe;
	const struct mlx5_wqe_raddr_seg *remote = (const void *)(control + 1);
	const struct mlx5_wqe_atomic_seg *atomic = (const void *)(remote + 1);
	const struct send_opcode *kind = send_opcodes, *end = kind + ARRAY_SIZE(send_opcodes);

	while (kind < end && kind->code != code)
		kind++;
	if (kind == end || segments < kind->headers) {
		send->status = IBV_WC_LOC_QP_OP_ERR;
		return;
	}
	send->opcode = kind->opcode;
	send->imm_data = control->imm;
	send->invalidate_rkey = be32toh(control->imm);
	if (kind->headers > 1) {
		send->remote_addr = be64toh(remote->raddr);
		send->rkey = be32toh(remote->rkey);
	}
	if (kind->headers > 2) {
		send->swap = be64toh(atomic->swap_add);
		send->compare_add =
			code == MLX5_OPCODE_ATOMIC_CS ? be64toh(atomic->compare) : send->swap;
	}
	parse_data(wqe + kind->headers * SEGMENT, wqe + segments * SEGMENT, send);
}

static const void *basic_block(const struct mlx5_qp *qp, u32 index)
{
	return qp->sq + (size_t)(index & (qp->sq_size - 1)) * MLX5_SEND_WQE_BB;
}

static bool mlx5_next_send(struct nic_qp *qp, struct nic_send *send)
{
	static u8 wqe[MAX_SEGMENTS * SEGMENT] __attribute__((aligned(SEGMENT)));
	struct mlx5_qp *mlx5 = qp->object.priv;
	const struct mlx5_wqe_ctrl_seg *control;
	size_t segments, blocks;
	u32 header;

	if (mlx5->sq_consumed == mlx5->sq_rung)
		return false;
	control = basic_block(mlx5, mlx5->sq_consumed);
	header = be32toh(control->opmod_idx_opcode);
	segments = be32toh(control->qpn_ds) % MAX_SEGMENTS;
	blocks = (segments * SEGMENT + MLX5_SEND_WQE_BB - 1) / MLX5_SEND_WQE_BB ?: 1;
	/* It may wrap around the queue's end. */
	for (size_t i = 0; i < blocks; i++)
		memcpy(wqe + i * MLX5_SEND_WQE_BB, basic_block(mlx5, mlx5->sq_consumed + i),
		       MLX5_SEND_WQE_BB);

	send->cookie[0] = mlx5->sq_consumed;
	send->cookie[1] = (u8)header;
	if (control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE)
		send->flags |= IBV_SEND_SIGNALED;
	if (control->fm_ce_se & MLX5_WQE_CTRL_SOLICITED)
		send->flags |= IBV_SEND_SOLICITED;
	if (control->fm_ce_se & MLX5_WQE_CTRL_FENCE)
		send->flags |= IBV_SEND_FENCE;
	if ((u16)(header >> 8) != mlx5->sq_consumed)
		send->status = IBV_WC_LOC_QP_OP_ERR;
	else if ((u8)header == MLX5_OPCODE_UMR)
		parse_umr((const void *)wqe, send);
	else
		parse_request(wqe, segments, header, send);
	mlx5->sq_consumed += blocks;
	return true;
}

static bool mlx5_next_recv(struct nic_qp *qp, struct nic_recv *recv)
{
	struct mlx5_recv_queue *queue = recv_queue_of(qp);
	u16 posted = read_record(queue->record) - queue->consumed;
	const struct mlx5_qp *mlx5 = qp->object.priv;
	size_t index = qp->srq ? queue->next : queue->consumed & (mlx5->rq_size - 1);
	const u8 *at = queue->buffer + index * queue->wqe_size, *end = at + queue->wqe_size;

	if (!posted)
		return false;
	recv->cookie[0] = qp->srq ? queue->next : queue->consumed;
	queue->consumed++;
	if (qp->srq) {
		queue->next = be16toh(((const struct mlx5_wqe_srq_next_seg *)at)->next_wqe_index);
		at += SEGMENT;
		nic_srq_level(qp->srq, posted - 1);
	}
	for (; at < end; at += SEGMENT) {
		struct ibv_sge sge = parse_sge((const void *)at);

		if (sge.lkey == MLX5_INVALID_LKEY)
			break;
		recv->sge[recv->num_sge++] = sge;
	}
	return true;
}

static const u8 syndromes[] = {
	[IBV_WC_LOC_LEN_ERR] = MLX5_CQE_SYNDROME_LOCAL_LENGTH_ERR,
	[IBV_WC_LOC_QP_OP_ERR] = MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR,
	[IBV_WC_LOC_PROT_ERR] = MLX5_CQE_SYNDROME_LOCAL_PROT_ERR,
	[IBV_WC_WR_FLUSH_ERR] = MLX5_CQE_SYNDROME_WR_FLUSH_ERR,
	[IBV_WC_MW_BIND_ERR] = MLX5_CQE_SYNDROME_MW_BIND_ERR,
	[IBV_WC_BAD_RESP_ERR] = MLX5_CQE_SYNDROME_BAD_RESP_ERR,
	[IBV_WC_REM_INV_REQ_ERR] = MLX5_CQE_SYNDROME_REMOTE_INVAL_REQ_ERR,
	[IBV_WC_REM_ACCESS_ERR] = MLX5_CQE_SYNDROME_REMOTE_ACCESS_ERR,
	[IBV_WC_REM_OP_ERR] = MLX5_CQE_SYNDROME_REMOTE_OP_ERR,
	[IBV_WC_RETRY_EXC_ERR] = MLX5_CQE_SYNDROME_TRANSPORT_RETRY_EXC_ERR,
	[IBV_WC_RNR_RETRY_EXC_ERR] = MLX5_CQE_SYNDROME_RNR_RETRY_EXC_ERR,
};

/* Returns the CQE's opcode. */
static u8 describe_recv(struct mlx5_cqe64 *cqe, const struct nic_completion *done)
{
	const u32 has_grh = 1 << 28;

	cqe->flags_rqpn = htobe32(has_grh | done->src_qp);
	switch (done->opcode) {
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		cqe->imm_inval_pkey = done->imm_data;
		return MLX5_CQE_RESP_WR_IMM;
	case IBV_WR_SEND_WITH_IMM:
		cqe->imm_inval_pkey = done->imm_data;
		return MLX5_CQE_RESP_SEND_IMM;
	case IBV_WR_SEND_WITH_INV:
		cqe->imm_inval_pkey = htobe32(done->invalidated_rkey);
		return MLX5_CQE_RESP_SEND_INV;
	default:
		return MLX5_CQE_RESP_SEND;
	}
}

static bool mlx5_write_cqe(struct nic_cq *cq, struct nic_qp *qp, const struct nic_completion *done)
{
	const u64 *cookie = done->send ? done->send->cookie : done->recv->cookie;
	struct mlx5_cq *mlx5 = cq->object.priv;
	struct mlx5_cqe64 *cqe = next_cqe(mlx5);
	u8 opcode, flags = 0;

	if (unpolled(mlx5) >= mlx5->size && !(cq->flags & IB_UVERBS_CQ_FLAGS_IGNORE_OVERRUN))
		return false;
	memset(cqe, 0, offsetof(struct mlx5_cqe64, op_own));
	cqe->srqn_uidx = htobe32(((struct mlx5_qp *)qp->object.priv)->user_index);
	cqe->wqe_counter = htobe16(cookie[0]);
	cqe->sop_drop_qpn = htobe32(cookie[1] << 24 | qp->object.handle);
	if (done->status) {
		((struct mlx5_err_cqe *)cqe)->syndrome = syndromes[done->status];
		opcode = done->send ? MLX5_CQE_REQ_ERR : MLX5_CQE_RESP_ERR;
	} else {
		cqe->byte_cnt = htobe32(done->byte_len);
		cqe->timestamp = htobe64(nic_timestamp());
		opcode = done->send ? MLX5_CQE_REQ : describe_recv(cqe, done);
	}
	if (done->scattered) {
		bool small = done->byte_len <= sizeof(*cqe) / 2;

		memcpy(small ? cqe : cqe - 1, done->scattered, done->byte_len);
		flags = small ? MLX5_INLINE_SCATTER_32 : MLX5_INLINE_SCATTER_64;
	}
	publish_cqe(mlx5, opcode, flags);

	if (done->solicited || done->status)
		mlx5->last_solicited = mlx5->produced;
	if (cq->arming == NIC_ARMED || (cq->arming && mlx5->last_solicited == mlx5->produced))
		mlx5->last_event = mlx5->produced;
	return true;
}

static const struct nic_provider mlx5_provider = {
	.name = "mlx5",
	.has_sqd = false, /* The kernel's driver has no way from RTS to SQD. */
	.alloc_context = mlx5_alloc_context,
	.query_device = mlx5_query_device,
	.mapped = mlx5_mapped,
	.alloc_pd = mlx5_alloc_pd,
	.create_cq = mlx5_create_cq,
	.resize_cq = mlx5_resize_cq,
	.create_srq = mlx5_create_srq,
	.create_qp = mlx5_create_qp,
	.modify_qp = mlx5_modify_qp,
	.read_doorbells = mlx5_read_doorbells,
	.next_send = mlx5_next_send,
	.next_recv = mlx5_next_recv,
	.write_cqe = mlx5_write_cqe,
};

NIC_PROVIDER(mlx5_provider)
