// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Intel's E810 in RoCE mode, with Linux's irdma driver. How it differs from the other NICs:
 *
 * - A queue in error gets one CQE, at which the provider stays until it has handed out all of the
 *   queue's WQEs. The oldest gets the status. For later posts, the provider asks the driver again.
 * - The driver takes RESET for ERR, so a reset flushes too, and the QP cannot be used again.
 * - There are no atomics, no SRQs and no timestamps.
 */
#include <endian.h>
#include <rdma/irdma-abi.h>
#include <stdlib.h>
#include <sys/param.h>

#include "../provider.h"
#include "irdma.h"

/* The provider owns the memory. Positions count quanta, and never wrap. */
struct ring {
	struct irdma_quantum *quanta;
	u32 size;
	u64 position;
};

struct work_queue {
	struct ring ring;
	bool flushed;
};

struct irdma_qp {
	struct work_queue queues[2]; /* by enum nic_queue */
	u32 recv_quanta; /* of each receive WQE */
	u64 provider_qp; /* comes back in each CQE */
	bool ended;
};

struct irdma_cq {
	struct ring ring;
	const struct irdma_cq_shadow *shadow;
	u32 resizes;
};

struct irdma_context {
	struct irdma_doorbells *doorbells;
};

static struct irdma_quantum *current_quantum(const struct ring *ring)
{
	return &ring->quanta[ring->position % ring->size];
}

static u64 current_lap(const struct ring *ring)
{
	return ring->position / ring->size % 2 ? 0 : IRDMA_ODD_LAP;
}

static u64 read_word(const __le64 *word)
{
	return le64toh(__atomic_load_n(word, __ATOMIC_ACQUIRE));
}

/* Returns the WQE at the ring's position, or NULL if the provider has not written it yet. */
static const struct irdma_quantum *posted_wqe(const struct ring *ring)
{
	const struct irdma_quantum *wqe = current_quantum(ring);

	return (read_word(&wqe->word[IRDMA_HEADER]) & IRDMA_ODD_LAP) == current_lap(ring) ? wqe :
											    NULL;
}

/* The provider fills a half-empty quantum with an SGE of no bytes, which is left out here. */
static u32 read_sges(const struct irdma_quantum *wqe, u64 header, struct ibv_sge *sges)
{
	u32 count = 0;

	/* Immediate data takes the place of the first, and the header's half that of the second. */
	for (u32 i = header & IRDMA_WQE_IMMEDIATE ? 1 : 0; i <= IRDMA_WQE_MORE_SGES(header); i++) {
		const __le64 *words = i ? &wqe[(i + 1) / 2].word[i % 2 ? 0 : 2] : wqe->word;
		u64 second = le64toh(words[1]);

		sges[count] = (struct ibv_sge){ le64toh(words[0]), IRDMA_SGE_LENGTH(second),
						(u32)second };
		count += sges[count].length > 0;
	}
	return count;
}

/* Returns the WQE's length in quanta. */
static u32 read_payload(const struct irdma_quantum *wqe, u64 header, struct nic_send *send)
{
	u32 length = IRDMA_WQE_INLINE_LENGTH(header), quanta = 1;

	if (!(header & IRDMA_WQE_INLINE)) {
		send->num_sge = read_sges(wqe, header, send->sge);
		return 1 + howmany(IRDMA_WQE_MORE_SGES(header), 2);
	}

	send->flags |= IBV_SEND_INLINE;
	send->inline_length = length;
	memcpy(send->inline_data, &wqe->word[1], IRDMA_INLINE_FIRST);
	for (u32 done = IRDMA_INLINE_FIRST; done < length; done += IRDMA_INLINE_NEXT)
		memcpy(send->inline_data + done, &wqe[quanta++], IRDMA_INLINE_NEXT);
	return quanta;
}

static void read_bind(const struct irdma_quantum *wqe, u64 header, struct nic_send *send)
{
	u64 keys = le64toh(wqe->word[1]);

	send->bind.rkey = (u32)keys;
	send->bind.new_rkey = (u32)keys;
	send->bind.lkey = keys >> 32;
	send->bind.addr = le64toh(wqe->word[0]);
	send->bind.length = le64toh(wqe->word[2]);
	send->bind.access = (header & IRDMA_WQE_BIND_READ ? IBV_ACCESS_REMOTE_READ : 0) |
			    (header & IRDMA_WQE_BIND_WRITE ? IBV_ACCESS_REMOTE_WRITE : 0) |
			    (header & IRDMA_WQE_BIND_BY_ADDRESS ? 0 : IBV_ACCESS_ZERO_BASED);
}

/* Returns the WQE's length in quanta. */
static u32 read_send(const struct irdma_quantum *wqe, u64 header, struct nic_send *send)
{
	enum irdma_opcode opcode = IRDMA_WQE_OPCODE(header);
	bool immediate = header & IRDMA_WQE_IMMEDIATE;
	bool solicited = opcode == IRDMA_WRITE_SOLICITED || opcode == IRDMA_SEND_SOLICITED ||
			 opcode == IRDMA_SEND_SOLICITED_INV;

	send->flags = (header & IRDMA_WQE_SIGNALLED ? IBV_SEND_SIGNALED : 0) |
		      (header & IRDMA_WQE_FENCE ? IBV_SEND_FENCE : 0) |
		      (solicited ? IBV_SEND_SOLICITED : 0);
	send->imm_data = immediate ? htobe32(le64toh(wqe->word[0])) : 0;
	send->remote_addr = le64toh(wqe->word[2]);
	send->rkey = (u32)header;

	switch (opcode) {
	case IRDMA_WRITE:
	case IRDMA_WRITE_SOLICITED:
		send->opcode = immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
		return read_payload(wqe, header, send);
	case IRDMA_READ:
		send->opcode = IBV_WR_RDMA_READ;
		return read_payload(wqe, header, send);
	case IRDMA_SEND:
	case IRDMA_SEND_SOLICITED:
		send->opcode = immediate ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
		return read_payload(wqe, header, send);
	case IRDMA_SEND_INV:
	case IRDMA_SEND_SOLICITED_INV:
		send->opcode = IBV_WR_SEND_WITH_INV;
		send->invalidate_rkey = (u32)header;
		return read_payload(wqe, header, send);
	case IRDMA_LOCAL_INV:
		send->opcode = IBV_WR_LOCAL_INV;
		send->invalidate_rkey = (u32)le64toh(wqe->word[1]);
		return 1;
	case IRDMA_BIND:
		send->opcode = IBV_WR_BIND_MW;
		read_bind(wqe, header, send);
		return 1;
	default:
		send->status = IBV_WC_LOC_QP_OP_ERR;
		return 1;
	}
}

/* A WQE's cookie is its part of the CQE's header. */
static void consume(struct ring *ring, u32 quanta, u64 header, u64 *cookie)
{
	*cookie = header | ring->position % ring->size << IRDMA_CQE_INDEX_SHIFT;
	ring->position += quanta;
}

static bool irdma_next_send(struct nic_qp *qp, struct nic_send *send)
{
	struct irdma_qp *own = qp->object.priv;
	struct ring *ring = &own->queues[NIC_SEND_QUEUE].ring;
	const struct irdma_quantum *wqe;

	/* NOPs keep a WQE from crossing a multiple of the longest one's length. */
	for (; (wqe = posted_wqe(ring)); ring->position++) {
		u64 header = le64toh(wqe->word[IRDMA_HEADER]), opcode = IRDMA_WQE_OPCODE(header);

		if (opcode != IRDMA_NOP) {
			consume(ring, read_send(wqe, header, send),
				opcode << IRDMA_CQE_OPCODE_SHIFT, send->cookie);
			return true;
		}
	}
	return false;
}

static bool irdma_next_recv(struct nic_qp *qp, struct nic_recv *recv)
{
	struct irdma_qp *own = qp->object.priv;
	struct ring *ring = &own->queues[NIC_RECV_QUEUE].ring;
	const struct irdma_quantum *wqe = posted_wqe(ring);

	if (!wqe)
		return false;
	recv->num_sge = read_sges(wqe, le64toh(wqe->word[IRDMA_HEADER]), recv->sge);
	consume(ring, own->recv_quanta, 0, recv->cookie);
	return true;
}

static bool has_room(const struct irdma_cq *cq, u32 quanta)
{
	/* After a resize, the index is still that of an older ring until the provider says so. */
	bool current =
		!((read_word(&cq->shadow->control) - cq->resizes) & IRDMA_SHADOW_RESIZES_MASK);
	u64 consumed = current ? read_word(&cq->shadow->consumed) : 0;

	return (cq->ring.position + cq->ring.size - consumed) % cq->ring.size + quanta <
	       cq->ring.size;
}

static void produce(struct ring *ring, u64 first, u64 second, u64 third, u64 header)
{
	struct irdma_quantum *cqe = current_quantum(ring);

	cqe->word[0] = htole64(first);
	cqe->word[1] = htole64(second);
	cqe->word[2] = htole64(third);
	__atomic_store_n(&cqe->word[IRDMA_HEADER], htole64(header | current_lap(ring)),
			 __ATOMIC_RELEASE);
	ring->position++;
}

static bool put_cqe(struct nic_qp *qp, enum nic_queue queue, u64 header,
		    const struct nic_completion *done)
{
	struct irdma_cq *cq = (queue == NIC_SEND_QUEUE ? qp->send_cq : qp->recv_cq)->object.priv;
	const struct irdma_qp *own = qp->object.priv;

	if (!has_room(cq, header & IRDMA_CQE_TWO_QUANTA ? 2 : 1))
		return false;
	produce(&cq->ring, done->byte_len, own->provider_qp,
		(u64)qp->object.handle << 32 | done->invalidated_rkey,
		header | (queue == NIC_SEND_QUEUE ? IRDMA_CQE_SEND : 0));
	if (header & IRDMA_CQE_TWO_QUANTA)
		produce(&cq->ring, be32toh(done->imm_data), 0, 0, IRDMA_CQE_IMMEDIATE);
	return true;
}

static u64 flush_header(enum ibv_wc_status status)
{
	/* The driver has no reason of its own for the rest, such as too many RNR NAKs. */
	static const enum irdma_flush_reason reasons[] = {
		[IBV_WC_LOC_LEN_ERR] = IRDMA_LENGTH_ERROR,
		[IBV_WC_LOC_QP_OP_ERR] = IRDMA_LOCAL_OPERATION_ERROR,
		[IBV_WC_LOC_PROT_ERR] = IRDMA_PROTECTION_ERROR,
		[IBV_WC_MW_BIND_ERR] = IRDMA_BIND_ERROR,
		[IBV_WC_LOC_ACCESS_ERR] = IRDMA_PROTECTION_ERROR,
		[IBV_WC_REM_INV_REQ_ERR] = IRDMA_INVALID_REQUEST,
		[IBV_WC_REM_ACCESS_ERR] = IRDMA_REMOTE_ACCESS_ERROR,
		[IBV_WC_REM_OP_ERR] = IRDMA_REMOTE_OPERATION_ERROR,
		[IBV_WC_RETRY_EXC_ERR] = IRDMA_RETRIES_EXCEEDED,
		[IBV_WC_FATAL_ERR] = IRDMA_FATAL_ERROR,
	};
	u64 reason = status < ARRAY_SIZE(reasons) ? reasons[status] : 0;

	return IRDMA_CQE_ERROR | IRDMA_CQE_FLUSH | (reason ?: IRDMA_FLUSHED);
}

static u64 receive_header(const struct nic_completion *done)
{
	u64 flags = done->solicited ? IRDMA_CQE_SOLICITED : 0, opcode;

	switch (done->opcode) {
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		opcode = IRDMA_GOT_WRITE_IMM;
		flags |= IRDMA_CQE_TWO_QUANTA;
		break;
	case IBV_WR_SEND_WITH_IMM:
		opcode = IRDMA_GOT_SEND_IMM;
		flags |= IRDMA_CQE_TWO_QUANTA;
		break;
	case IBV_WR_SEND_WITH_INV:
		opcode = IRDMA_GOT_SEND_INV;
		flags |= IRDMA_CQE_INVALIDATED;
		break;
	default:
		opcode = IRDMA_GOT_SEND;
	}
	return flags | opcode << IRDMA_CQE_OPCODE_SHIFT;
}

static bool irdma_write_cqe(struct nic_cq *cq __attribute__((unused)), struct nic_qp *qp,
			    const struct nic_completion *done)
{
	enum nic_queue queue = done->send ? NIC_SEND_QUEUE : NIC_RECV_QUEUE;
	u64 header = done->send ? *done->send->cookie : *done->recv->cookie;
	struct irdma_qp *own = qp->object.priv;

	if (done->status) {
		own->queues[queue].flushed = true;
		header |= flush_header(done->status);
	} else if (queue == NIC_RECV_QUEUE) {
		header |= receive_header(done);
	}
	return put_cqe(qp, queue, header, done);
}

static void flush_queue(struct nic_qp *qp, enum nic_queue queue)
{
	struct nic_cq *cq = queue == NIC_SEND_QUEUE ? qp->send_cq : qp->recv_cq;

	if (put_cqe(qp, queue, flush_header(IBV_WC_WR_FLUSH_ERR), &(struct nic_completion){}))
		nic_cq_written(cq, true);
	else
		nic_cq_overrun(cq);
}

static void irdma_flush(struct nic_qp *qp)
{
	struct irdma_qp *own = qp->object.priv;

	own->ended = true;
	for (enum nic_queue i = NIC_SEND_QUEUE; i <= NIC_RECV_QUEUE; i++) {
		struct work_queue *queue = &own->queues[i];

		if (!queue->flushed && (nic_qp_holds_wqes(qp, i) || posted_wqe(&queue->ring)))
			flush_queue(qp, i);
		queue->flushed = true;
	}
}

static u32 take_doorbell(__le32 *doorbell)
{
	if (!__atomic_load_n(doorbell, __ATOMIC_RELAXED))
		return 0;
	return le32toh(__atomic_exchange_n(doorbell, 0, __ATOMIC_ACQUIRE));
}

static void arm(struct nic_cq *cq)
{
	const struct irdma_cq *own = cq->object.priv;

	cq->arming = read_word(&own->shadow->control) & IRDMA_SHADOW_ARM_ANY ? NIC_ARMED :
									       NIC_ARMED_SOLICITED;
}

static void irdma_read_doorbells(struct nic_context *context)
{
	const struct irdma_context *own = context->priv;
	struct nic_qp *qp;
	struct nic_cq *cq;

	if (!own->doorbells)
		return;

	cq = nic_find_cq(context, take_doorbell(&own->doorbells->arm));
	if (cq)
		arm(cq);
	qp = nic_find_qp(context, take_doorbell(&own->doorbells->send));
	if (qp)
		nic_qp_doorbell(qp, NIC_SEND_QUEUE);
}

static int irdma_alloc_context(struct nic_context *context, struct nic_udata *udata)
{
	struct irdma_alloc_ucontext_resp *response = udata->out;

	*response = (struct irdma_alloc_ucontext_resp){
		.kernel_ver = IRDMA_ABI_VER,
		.hw_rev = IRDMA_GENERATION,
		.feature_flags = IRDMA_FEATURE_CQ_RESIZE,
		.max_hw_wq_frags = IRDMA_MAX_SGE,
		.max_hw_read_sges = IRDMA_MAX_SGE,
		.max_hw_inline = IRDMA_MAX_INLINE,
		.max_hw_sq_chunk = IRDMA_MAX_WQE_QUANTA,
		.max_hw_wq_quanta = IRDMA_MAX_QUEUE_QUANTA,
		.max_hw_rq_quanta = IRDMA_MAX_QUEUE_QUANTA,
		.min_hw_cq_size = 1,
		.max_hw_cq_size = IRDMA_MAX_CQ_QUANTA,
	};
	context->priv = calloc(1, sizeof(struct irdma_context));
	return context->priv ? 0 : -ENOMEM;
}

static void irdma_query_device(struct nic_context *context __attribute__((unused)),
			       struct ib_uverbs_ex_query_device_resp *attr,
			       struct nic_udata *udata __attribute__((unused)))
{
	attr->base.max_qp_wr =
		(IRDMA_MAX_QUEUE_QUANTA - IRDMA_RESERVED_QUANTA) / IRDMA_MAX_WQE_QUANTA;
	attr->base.max_sge = IRDMA_MAX_SGE;
	attr->base.max_sge_rd = IRDMA_MAX_SGE;
	/* The provider makes a ring twice as long as asked for, so half of this cannot be had. */
	attr->base.max_cqe = IRDMA_MAX_CQ_QUANTA - 1;
	attr->base.atomic_cap = IBV_ATOMIC_NONE;
	attr->base.vendor_id = 0x8086;
	attr->base.vendor_part_id = 0x1592;
	attr->base.device_cap_flags |= IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_MGT_EXTENSIONS;
	attr->base.max_mw = attr->base.max_mr;
}

static int irdma_mapped(struct nic_context *context, u64 offset, void *memory, size_t length)
{
	struct irdma_context *own = context->priv;

	if (offset || length != IRDMA_PAGE_SIZE)
		return -EINVAL;
	own->doorbells = memory;
	return 0;
}

static int irdma_create_cq(struct nic_cq *cq, struct nic_udata *udata)
{
	const struct irdma_create_cq_req *request = udata->in;
	struct irdma_create_cq_resp *response = udata->out;
	struct irdma_cq *own;

	if (cq->cqe > IRDMA_MAX_CQ_QUANTA)
		return -EINVAL;
	own = calloc(1, sizeof(*own));
	if (!own)
		return -ENOMEM;

	own->ring = (struct ring){ .quanta = user_pointer(request->user_cq_buf), .size = cq->cqe };
	own->shadow = user_pointer(request->user_shadow_area);
	cq->object.priv = own;
	response->cq_id = cq->object.handle;
	response->cq_size = cq->cqe;
	return 0;
}

/* CQEs stay in the old ring, which the provider empties first. */
static int irdma_resize_cq(struct nic_cq *cq, u32 cqe, struct nic_udata *udata)
{
	const struct irdma_resize_cq_req *request = udata->in;
	struct irdma_cq *own = cq->object.priv;

	if (cqe > IRDMA_MAX_CQ_QUANTA)
		return -EINVAL;
	own->ring = (struct ring){ .quanta = user_pointer(request->user_cq_buffer), .size = cqe };
	own->resizes++;
	cq->cqe = cqe;
	return 0;
}

/* The quanta that a queue sets aside for each WQE. */
static u32 wqe_quanta(u32 sges, u32 inline_bytes)
{
	u32 beyond_first = MAX(inline_bytes, IRDMA_INLINE_FIRST) - IRDMA_INLINE_FIRST;

	return nic_power_of_two(1 + MAX(sges / 2, howmany(beyond_first, IRDMA_INLINE_NEXT)));
}

/* As in Linux 6.1, the provider passes the lengths of its rings in place of the program's. */
static int irdma_create_qp(struct nic_qp *qp, struct nic_udata *udata)
{
	const struct irdma_create_qp_req *request = udata->in;
	struct irdma_create_qp_resp *response = udata->out;
	struct irdma_qp *own = calloc(1, sizeof(*own));
	struct ring *sends, *receives;

	if (!own)
		return -ENOMEM;
	qp->object.priv = own;
	own->provider_qp = request->user_compl_ctx;
	own->recv_quanta = wqe_quanta(qp->cap.max_recv_sge, 0);

	sends = &own->queues[NIC_SEND_QUEUE].ring;
	sends->quanta = user_pointer(request->user_wqe_bufs);
	/* Immediate data takes the place of one SGE. */
	sends->size =
		qp->cap.max_send_wr * wqe_quanta(qp->cap.max_send_sge + 1, qp->cap.max_inline_data);
	receives = &own->queues[NIC_RECV_QUEUE].ring;
	receives->quanta = sends->quanta + sends->size;
	receives->size = qp->cap.max_recv_wr * own->recv_quanta;

	response->qp_id = qp->object.handle;
	response->actual_sq_size = qp->cap.max_send_wr;
	response->actual_rq_size = qp->cap.max_recv_wr;
	response->qp_caps = IRDMA_QP_WRITE_WITH_IMM | IRDMA_QP_SEND_WITH_IMM;
	return 0;
}

static int irdma_modify_qp(struct nic_qp *qp, struct ib_uverbs_modify_qp *attr,
			   struct nic_udata *udata)
{
	const struct irdma_modify_qp_req *request = udata->in;
	const struct irdma_qp *own = qp->object.priv;

	if (attr->qp_state != IBV_QPS_RESET && attr->qp_state != IBV_QPS_ERR)
		return own->ended ? -EINVAL : 0;

	if (own->ended && request->sq_flush)
		flush_queue(qp, NIC_SEND_QUEUE);
	if (own->ended && request->rq_flush)
		flush_queue(qp, NIC_RECV_QUEUE);
	if (attr->qp_state == IBV_QPS_RESET && qp->state != IBV_QPS_RESET)
		irdma_flush(qp);
	return 0;
}

static const struct nic_provider irdma = {
	.name = "irdma",
	.has_sqd = true,
	.hides_path = true,
	.alloc_context = irdma_alloc_context,
	.query_device = irdma_query_device,
	.mapped = irdma_mapped,
	.create_cq = irdma_create_cq,
	.resize_cq = irdma_resize_cq,
	.create_qp = irdma_create_qp,
	.modify_qp = irdma_modify_qp,
	.read_doorbells = irdma_read_doorbells,
	.next_send = irdma_next_send,
	.next_recv = irdma_next_recv,
	.write_cqe = irdma_write_cqe,
	.flush = irdma_flush,
};

NIC_PROVIDER(irdma)
