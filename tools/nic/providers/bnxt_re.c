// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Broadcom BCM57508 (Thor), with WQEs of a fixed size. All queues of a context share one doorbell
 * register. The NIC does not flush: it writes a terminal CQE, and the provider makes up the rest.
 */
#include <endian.h>
#include <rdma/bnxt_re-abi.h>
#include <stdlib.h>
#include <unistd.h>

#include "../provider.h"

#define CHIP 0x1750
#define MAX_CQE ((1 << 20) - 1)
#define MAX_SGE 6
#define MAX_SRQ_WR 65535
/* The driver keeps so many places of a send queue empty. */
#define RESERVED_WQES 128

/* A doorbell has its type in bits 60 to 63, the queue in 32 to 51, and an index in 0 to 23. */
enum doorbell_type {
	DOORBELL_SQ,
	DOORBELL_RQ,
	DOORBELL_SRQ,
	DOORBELL_SRQ_ARM,
	DOORBELL_CQ,
	DOORBELL_CQ_ARM_SOLICITED,
	DOORBELL_CQ_ARM,
	DOORBELL_CQ_RESIZED = 9,
};

enum {
	WQE_SIGNALLED = 0x01,
	WQE_FENCES = 0x06,
	WQE_SOLICITED = 0x08,
	WQE_INLINE = 0x10,
};

struct bnxt_sge {
	__le64 address;
	__le32 key;
	__le32 length;
};

struct bnxt_wqe {
	u8 opcode;
	u8 flags;
	u8 slots; /* of 16 bytes, with the header's two */
	u8 reserved;
	__le32 immediate; /* or an atomic's key */
	union {
		struct {
			__le32 length;
			__le32 reserved;
			__le64 address;
			__le32 key;
		} request;
		struct {
			__le64 address;
			__le64 swap_or_add;
			__le64 compare;
		} atomic;
		__le32 recv_tag;
	};
	struct bnxt_sge sge[MAX_SGE];
};

enum cqe_type {
	CQE_SEND,
	CQE_RECV,
	CQE_TERMINAL = 0xe,
	CQE_CUT_OFF
};
enum {
	CQE_FROM_SRQ = 1,
	CQE_IMMEDIATE = 2,
	CQE_INVALIDATE = 4,
	CQE_WRITE = 8
};

struct bnxt_cqe {
	union {
		struct {
			__le64 qp_handle;
			__le32 next_index;
		} send;
		struct {
			__le32 length;
			__le32 immediate;
			__le64 qp_handle;
			__le64 mr_handle;
		} recv;
	};
	u8 type_and_phase;
	u8 status;
	__le16 flags;
	__le32 recv_tag;
};

struct bnxt_context {
	__le64 *doorbell; /* NULL until it is mapped */
};

struct bnxt_cq {
	struct bnxt_cqe *ring;
	u32 size;
	u32 producer, consumer;
	bool phase;
	u64 since_solicited; /* CQEs after the last solicited one */
	bool resizing; /* doorbells are still for the old ring */
};

struct bnxt_queue {
	struct bnxt_wqe *ring;
	u32 size;
	u32 producer, consumer;
};

struct bnxt_qp {
	struct bnxt_queue sq, rq;
	u64 handle; /* the provider's own pointer */
};

static int bnxt_alloc_context(struct nic_context *context, struct nic_udata *udata)
{
	*(struct bnxt_re_uctx_resp *)udata->out = (struct bnxt_re_uctx_resp){
		.max_qp = 1 << 16,
		.pg_size = getpagesize(),
		.cqe_sz = sizeof(struct bnxt_cqe),
		.max_cqd = MAX_CQE,
		.comp_mask = BNXT_RE_UCNTX_CMASK_HAVE_CCTX | BNXT_RE_UCNTX_CMASK_HAVE_MODE,
		.chip_id0 = CHIP,
		.mode = BNXT_QPLIB_WQE_MODE_STATIC,
	};
	context->priv = calloc(1, sizeof(struct bnxt_context));
	return context->priv ? 0 : -ENOMEM;
}

static void bnxt_query_device(struct nic_context *context __attribute__((unused)),
			      struct ib_uverbs_ex_query_device_resp *attr,
			      struct nic_udata *udata __attribute__((unused)))
{
	attr->base.fw_ver = 226;
	attr->base.vendor_id = 0x14e4;
	attr->base.vendor_part_id = CHIP;
	attr->base.device_cap_flags |= IBV_DEVICE_MEM_MGT_EXTENSIONS;
	attr->base.max_qp_wr = (1 << 16) - RESERVED_WQES - 1;
	attr->base.max_sge = MAX_SGE;
	attr->base.max_sge_rd = MAX_SGE;
	attr->base.max_cqe = MAX_CQE;
	attr->base.max_qp_rd_atom = 126;
	attr->base.max_qp_init_rd_atom = 126;
	attr->base.atomic_cap = IBV_ATOMIC_GLOB;
	attr->base.max_srq = attr->base.max_qp;
	attr->base.max_srq_wr = MAX_SRQ_WR;
	attr->base.max_srq_sge = MAX_SGE;
}

static int bnxt_alloc_pd(struct nic_pd *pd, struct nic_udata *udata)
{
	/* The page at offset 0 is one that the driver shares. */
	*(struct bnxt_re_pd_resp *)udata->out =
		(struct bnxt_re_pd_resp){ .pdid = pd->object.handle, .dbr = getpagesize() };
	return 0;
}

static int bnxt_mapped(struct nic_context *context, u64 offset, void *memory,
		       size_t length __attribute__((unused)))
{
	if (offset)
		((struct bnxt_context *)context->priv)->doorbell = memory;
	return 0;
}

/* The driver reports the ring's size, although one place always stays empty. */
static void set_ring(struct nic_cq *cq, u32 cqe, const struct nic_udata *udata)
{
	cq->cqe = nic_power_of_two(cqe + 1);
	*(struct bnxt_cq *)cq->object.priv = (struct bnxt_cq){
		.ring = user_pointer(((const struct bnxt_re_cq_req *)udata->in)->cq_va),
		.size = cq->cqe,
		.phase = true,
		.since_solicited = MAX_CQE,
	};
}

static int bnxt_create_cq(struct nic_cq *cq, struct nic_udata *udata)
{
	if (cq->flags)
		return -EOPNOTSUPP;
	cq->object.priv = malloc(sizeof(struct bnxt_cq));
	if (!cq->object.priv)
		return -ENOMEM;
	set_ring(cq, cq->cqe, udata);
	*(struct bnxt_re_cq_resp *)udata->out =
		(struct bnxt_re_cq_resp){ .cqid = cq->object.handle, .phase = 1 };
	return 0;
}

static u32 unpolled(const struct bnxt_cq *cq)
{
	return (cq->producer - cq->consumer) % cq->size;
}

static void append_cqe(struct bnxt_cq *cq, enum cqe_type type, struct bnxt_cqe cqe)
{
	struct bnxt_cqe *place = &cq->ring[cq->producer];

	cqe.type_and_phase = place->type_and_phase;
	*place = cqe;
	__atomic_store_n(&place->type_and_phase, type << 1 | cq->phase, __ATOMIC_RELEASE);
	cq->producer = (cq->producer + 1) % cq->size;
	cq->phase ^= !cq->producer;
}

static bool put_cqe(struct nic_cq *cq, enum cqe_type type, struct bnxt_cqe cqe, bool solicited)
{
	struct bnxt_cq *bnxt = cq->object.priv;

	if (unpolled(bnxt) == bnxt->size - 1)
		return false;
	append_cqe(bnxt, type, cqe);
	bnxt->since_solicited = solicited ? 0 : bnxt->since_solicited + 1;
	return true;
}

/* The provider polls the old ring up to a last CQE, and then rings to say so. */
static int bnxt_resize_cq(struct nic_cq *cq, u32 cqe, struct nic_udata *udata)
{
	append_cqe(cq->object.priv, CQE_CUT_OFF, (struct bnxt_cqe){});
	set_ring(cq, cqe, udata);
	((struct bnxt_cq *)cq->object.priv)->resizing = true;
	return 0;
}

static struct bnxt_queue queue_at(u64 address, u32 wqes)
{
	return (struct bnxt_queue){ user_pointer(address), nic_power_of_two(wqes + 1), 0, 0 };
}

static int bnxt_create_srq(struct nic_srq *srq, struct nic_udata *udata)
{
	struct bnxt_queue *queue = malloc(sizeof(*queue));

	if (!queue)
		return -ENOMEM;
	srq->object.priv = queue;
	*queue = queue_at(((const struct bnxt_re_srq_req *)udata->in)->srqva, srq->max_wr);
	((struct bnxt_re_srq_resp *)udata->out)->srqid = srq->object.handle;
	return 0;
}

static int bnxt_create_qp(struct nic_qp *qp, struct nic_udata *udata)
{
	const struct bnxt_re_qp_req *in = udata->in;
	struct bnxt_qp *bnxt = malloc(sizeof(*bnxt));

	if (!bnxt)
		return -ENOMEM;
	qp->object.priv = bnxt;
	bnxt->sq = queue_at(in->qpsva, qp->cap.max_send_wr + RESERVED_WQES);
	bnxt->rq = queue_at(in->qprva, qp->cap.max_recv_wr);
	bnxt->handle = in->qp_handle;
	((struct bnxt_re_qp_resp *)udata->out)->qpid = qp->object.handle;
	return 0;
}

static int bnxt_modify_qp(struct nic_qp *qp, struct ib_uverbs_modify_qp *attr,
			  struct nic_udata *udata __attribute__((unused)))
{
	struct bnxt_qp *bnxt = qp->object.priv;

	if (attr->qp_state == IBV_QPS_RESET) {
		bnxt->sq = (struct bnxt_queue){ bnxt->sq.ring, bnxt->sq.size, 0, 0 };
		bnxt->rq = (struct bnxt_queue){ bnxt->rq.ring, bnxt->rq.size, 0, 0 };
	}
	return 0;
}

static void ring_qp(struct nic_qp *qp, enum doorbell_type type, u32 index)
{
	struct bnxt_qp *bnxt = qp->object.priv;
	struct bnxt_queue *queue = type == DOORBELL_SQ ? &bnxt->sq : &bnxt->rq;

	queue->producer = index % queue->size;
	nic_qp_doorbell(qp, type == DOORBELL_SQ ? NIC_SEND_QUEUE : NIC_RECV_QUEUE);
}

/*
 * An arming can overwrite the doorbell before the model has seen it. So this counts the WQEs that
 * are there, whose opcode the model clears as it takes them.
 */
static void ring_srq(struct nic_srq *srq)
{
	struct bnxt_queue *queue = srq->object.priv;
	struct nic_qp *qp;

	while (queue->ring[queue->producer].opcode)
		queue->producer = (queue->producer + 1) % queue->size;
	LIST_FOREACH(qp, &srq->object.context->qps, link) {
		if (qp->srq == srq)
			nic_qp_doorbell(qp, NIC_RECV_QUEUE);
	}
}

/* Arming raises the event at once if a CQE of the kind lies beyond the consumer's index. */
static void ring_cq(struct nic_cq *cq, enum doorbell_type type, u32 index)
{
	struct bnxt_cq *bnxt = cq->object.priv;

	if (bnxt->resizing) {
		bnxt->resizing = type != DOORBELL_CQ_RESIZED;
		return;
	}
	bnxt->consumer = index % bnxt->size;
	if (type == DOORBELL_CQ)
		return;
	if (cq->arming != NIC_ARMED)
		cq->arming = type == DOORBELL_CQ_ARM ? NIC_ARMED : NIC_ARMED_SOLICITED;
	if (unpolled(bnxt) > (cq->arming == NIC_ARMED ? 0 : bnxt->since_solicited))
		nic_cq_event(cq);
}

static void bnxt_read_doorbells(struct nic_context *context)
{
	__le64 *doorbell = ((struct bnxt_context *)context->priv)->doorbell;
	enum doorbell_type type;
	u32 number, index;
	u64 value;

	if (!doorbell || !__atomic_load_n(doorbell, __ATOMIC_RELAXED))
		return;
	value = le64toh(__atomic_exchange_n(doorbell, 0, __ATOMIC_ACQUIRE));
	type = value >> 60;
	number = value >> 32 & 0xfffff;
	index = value & 0xffffff;

	if (type <= DOORBELL_RQ && nic_find_qp(context, number))
		ring_qp(nic_find_qp(context, number), type, index);
	else if (type <= DOORBELL_SRQ_ARM && nic_find_srq(context, number))
		ring_srq(nic_find_srq(context, number));
	else if (type >= DOORBELL_CQ && nic_find_cq(context, number))
		ring_cq(nic_find_cq(context, number), type, index);
}

static struct bnxt_wqe *take_wqe(struct bnxt_queue *queue)
{
	struct bnxt_wqe *wqe = &queue->ring[queue->consumer];

	if (queue->consumer == queue->producer)
		return NULL;
	queue->consumer = (queue->consumer + 1) % queue->size;
	return wqe;
}

static u32 parse_sges(const struct bnxt_wqe *wqe, struct ibv_sge *list)
{
	u32 count = 0;

	for (; count + 2 < wqe->slots && count < MAX_SGE; count++) {
		const struct bnxt_sge *sge = &wqe->sge[count];

		list[count] = (struct ibv_sge){ le64toh(sge->address), le32toh(sge->length),
						le32toh(sge->key) };
	}
	return count;
}

static const struct {
	bool known;
	enum ibv_wr_opcode opcode;
} send_opcodes[] = {
	[0x0] = { true, IBV_WR_SEND },
	[0x1] = { true, IBV_WR_SEND_WITH_IMM },
	[0x2] = { true, IBV_WR_SEND_WITH_INV },
	[0x4] = { true, IBV_WR_RDMA_WRITE },
	[0x5] = { true, IBV_WR_RDMA_WRITE_WITH_IMM },
	[0x6] = { true, IBV_WR_RDMA_READ },
	[0x8] = { true, IBV_WR_ATOMIC_CMP_AND_SWP },
	[0xb] = { true, IBV_WR_ATOMIC_FETCH_AND_ADD },
};

static void parse_atomic(const struct bnxt_wqe *wqe, struct nic_send *send)
{
	send->rkey = le32toh(wqe->immediate);
	send->remote_addr = le64toh(wqe->atomic.address);
	send->swap = le64toh(wqe->atomic.swap_or_add);
	send->compare_add = send->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ?
				    le64toh(wqe->atomic.compare) :
				    send->swap;
	send->num_sge = parse_sges(wqe, send->sge);
}

static void parse_request(const struct bnxt_wqe *wqe, struct nic_send *send)
{
	u32 length = le32toh(wqe->request.length);

	send->imm_data = htobe32(le32toh(wqe->immediate));
	send->invalidate_rkey = le32toh(wqe->immediate);
	send->rkey = le32toh(wqe->request.key);
	send->remote_addr = le64toh(wqe->request.address);
	if (!(wqe->flags & WQE_INLINE)) {
		send->num_sge = length ? parse_sges(wqe, send->sge) : 0;
	} else if (length <= sizeof(wqe->sge)) {
		send->flags |= IBV_SEND_INLINE;
		send->inline_length = length;
		memcpy(send->inline_data, wqe->sge, length);
	} else {
		send->status = IBV_WC_LOC_LEN_ERR;
	}
}

static bool bnxt_next_send(struct nic_qp *qp, struct nic_send *send)
{
	struct bnxt_qp *bnxt = qp->object.priv;
	const struct bnxt_wqe *wqe = take_wqe(&bnxt->sq);

	if (!wqe)
		return false;
	send->cookie[0] = bnxt->sq.consumer;
	send->flags = (wqe->flags & WQE_SIGNALLED ? IBV_SEND_SIGNALED : 0) |
		      (wqe->flags & WQE_FENCES ? IBV_SEND_FENCE : 0) |
		      (wqe->flags & WQE_SOLICITED ? IBV_SEND_SOLICITED : 0);
	if (wqe->opcode >= ARRAY_SIZE(send_opcodes) || !send_opcodes[wqe->opcode].known) {
		send->status = IBV_WC_LOC_QP_OP_ERR;
		return true;
	}
	send->opcode = send_opcodes[wqe->opcode].opcode;
	if (send->opcode == IBV_WR_ATOMIC_CMP_AND_SWP ||
	    send->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		parse_atomic(wqe, send);
	else
		parse_request(wqe, send);
	return true;
}

static bool bnxt_next_recv(struct nic_qp *qp, struct nic_recv *recv)
{
	struct bnxt_qp *bnxt = qp->object.priv;
	struct bnxt_queue *queue = qp->srq ? qp->srq->object.priv : &bnxt->rq;
	struct bnxt_wqe *wqe = take_wqe(queue);

	if (!wqe)
		return false;
	recv->cookie[0] = le32toh(wqe->recv_tag);
	recv->num_sge = parse_sges(wqe, recv->sge);
	if (qp->srq) {
		wqe->opcode = 0;
		nic_srq_level(qp->srq, (queue->producer - queue->consumer) % queue->size);
	}
	return true;
}

static const u8 send_statuses[] = {
	[IBV_WC_BAD_RESP_ERR] = 1,   [IBV_WC_LOC_LEN_ERR] = 2, [IBV_WC_LOC_QP_OP_ERR] = 3,
	[IBV_WC_LOC_PROT_ERR] = 4,   [IBV_WC_MW_BIND_ERR] = 5, [IBV_WC_REM_INV_REQ_ERR] = 6,
	[IBV_WC_REM_ACCESS_ERR] = 7, [IBV_WC_REM_OP_ERR] = 8,  [IBV_WC_RNR_RETRY_EXC_ERR] = 9,
	[IBV_WC_RETRY_EXC_ERR] = 10,
};

static const u8 recv_statuses[] = { [IBV_WC_LOC_LEN_ERR] = 2, [IBV_WC_LOC_PROT_ERR] = 3 };

static struct bnxt_cqe recv_cqe(const struct nic_qp *qp, const struct nic_completion *done)
{
	bool invalidates = done->opcode == IBV_WR_SEND_WITH_INV;
	u16 flags = (qp->srq ? CQE_FROM_SRQ : 0) | (invalidates ? CQE_INVALIDATE : 0);

	if (done->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		flags |= CQE_WRITE | CQE_IMMEDIATE;
	if (done->opcode == IBV_WR_SEND_WITH_IMM)
		flags |= CQE_IMMEDIATE;
	return (struct bnxt_cqe){
		.recv.length = htole32(done->byte_len),
		.recv.immediate =
			htole32(invalidates ? done->invalidated_rkey : be32toh(done->imm_data)),
		.recv.qp_handle = htole64(((const struct bnxt_qp *)qp->object.priv)->handle),
		.status = recv_statuses[done->status],
		.flags = htole16(flags),
		.recv_tag = htole32(done->recv->cookie[0]),
	};
}

static struct bnxt_cqe send_cqe(const struct nic_qp *qp, u32 next_index, enum ibv_wc_status status)
{
	return (struct bnxt_cqe){
		.send.qp_handle = htole64(((const struct bnxt_qp *)qp->object.priv)->handle),
		.send.next_index = htole32(next_index),
		.status = send_statuses[status],
	};
}

static bool bnxt_write_cqe(struct nic_cq *cq, struct nic_qp *qp, const struct nic_completion *done)
{
	if (done->recv)
		return put_cqe(cq, CQE_RECV, recv_cqe(qp, done), done->solicited || done->status);
	return put_cqe(cq, CQE_SEND, send_cqe(qp, done->send->cookie[0], done->status),
		       done->status);
}

/* Neither provider reads the indices in it. */
static void terminate(struct nic_cq *cq, const struct nic_qp *qp)
{
	if (put_cqe(cq, CQE_TERMINAL, send_cqe(qp, U32_MAX, IBV_WC_SUCCESS), true))
		nic_cq_written(cq, true);
	else
		nic_cq_overrun(cq);
}

static void bnxt_flush(struct nic_qp *qp)
{
	terminate(qp->send_cq, qp);
	if (qp->recv_cq != qp->send_cq)
		terminate(qp->recv_cq, qp);
}

static const struct nic_provider bnxt_re_provider = {
	.name = "bnxt_re",
	.has_sqd = true,
	.alloc_context = bnxt_alloc_context,
	.query_device = bnxt_query_device,
	.mapped = bnxt_mapped,
	.alloc_pd = bnxt_alloc_pd,
	.create_cq = bnxt_create_cq,
	.resize_cq = bnxt_resize_cq,
	.create_srq = bnxt_create_srq,
	.create_qp = bnxt_create_qp,
	.modify_qp = bnxt_modify_qp,
	.read_doorbells = bnxt_read_doorbells,
	.next_send = bnxt_next_send,
	.next_recv = bnxt_next_recv,
	.write_cqe = bnxt_write_cqe,
	.flush = bnxt_flush,
};

NIC_PROVIDER(bnxt_re_provider)
