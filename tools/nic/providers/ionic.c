// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * AMD's Pensando NICs, with Linux's ionic driver. How they differ from the other NICs:
 *
 * - A send CQE counts the messages that are complete, and the provider works out the completions.
 * - The provider flushes in software, as it polls. The NIC only tells it of an error that it found
 *   itself, so neither ibv_modify_qp() nor a post to a failed QP raises an event.
 * - The provider arms a CQ only in the next poll or post.
 * - There are no doorbell records. A thread domain takes no locks, at which the model would read
 *   the registers, so only its last doorbell of each kind counts until the clock next moves.
 */
#include <endian.h>
#include <kernel-headers/rdma/ib_user_verbs.h>
#include <kernel-headers/rdma/ionic-abi.h>
#include <stdlib.h>
#include <sys/param.h>

#include "../provider.h"
#include "ionic.h"

/* What to pass to mmap(). */
enum {
	DOORBELLS_OFFSET = 0,
	CLOCK_OFFSET = 1 << IONIC_PAGE_SHIFT
};

/* The provider owns the memory. One entry stays empty. */
struct ring {
	struct ionic_qdesc layout;
	u16 produced, consumed;
};

struct ionic_qp {
	struct ring rings[2]; /* by enum nic_queue */
	u32 messages_fetched, messages_reported;
	bool provider_knows_error;
};

struct ionic_cq {
	struct ring ring;
	bool even_lap;
};

struct ionic_context {
	__le64 *doorbells; /* by enum ionic_register */
};

static void *entry(const struct ring *ring, u16 index)
{
	return user_pointer(ring->layout.addr + ((u64)index << ring->layout.stride_log2));
}

static u16 next_index(const struct ring *ring, u16 index)
{
	return (index + 1) & ring->layout.mask;
}

/* A WQE's cookie: its index, and how many messages the QP has sent with it. */
enum {
	COOKIE_INDEX,
	COOKIE_MESSAGES
};

static const struct ionic_wqe *consume(struct ring *ring, u64 *cookie)
{
	u16 index = ring->consumed;

	if (index == ring->produced)
		return NULL;
	cookie[COOKIE_INDEX] = index;
	ring->consumed = next_index(ring, index);
	return entry(ring, index);
}

static const void *payload(const struct ionic_wqe *wqe)
{
	return (const u8 *)wqe + IONIC_PAYLOAD_OFFSET;
}

static u32 read_sges(const struct ionic_wqe *wqe, struct ibv_sge *sges)
{
	const struct ionic_sge *sge = payload(wqe);
	u32 count = MIN(wqe->sges, NIC_MAX_SGE);

	if (be16toh(wqe->flags) & IONIC_WQE_LENGTHS_FIRST)
		sge += 2;
	for (u32 i = 0; i < count; i++, sge++)
		sges[i] = (struct ibv_sge){ be64toh(sge->address), be32toh(sge->length),
					    be32toh(sge->lkey) };
	return count;
}

static void read_transfer(const struct ionic_wqe *wqe, enum ibv_wr_opcode opcode,
			  struct nic_send *send)
{
	send->opcode = opcode;
	if (!(be16toh(wqe->flags) & IONIC_WQE_INLINE)) {
		send->num_sge = read_sges(wqe, send->sge);
		return;
	}
	send->flags |= IBV_SEND_INLINE;
	send->inline_length = MIN(be32toh(wqe->length), NIC_MAX_INLINE);
	memcpy(send->inline_data, payload(wqe), send->inline_length);
}

static void read_atomic(const struct ionic_wqe *wqe, struct nic_send *send)
{
	bool adds = wqe->opcode == IONIC_FETCH_ADD;

	send->opcode = adds ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_ATOMIC_CMP_AND_SWP;
	send->compare_add = be64toh(adds ? wqe->atomic.swap_or_add : wqe->atomic.compare);
	send->swap = be64toh(wqe->atomic.swap_or_add);
	send->num_sge = 1;
	send->sge[0] = (struct ibv_sge){ be64toh(wqe->atomic.address), sizeof(u64),
					 be32toh(wqe->atomic.lkey) };
}

static void read_bind(const struct ionic_wqe *wqe, struct nic_send *send)
{
	send->opcode = IBV_WR_BIND_MW;
	send->bind.rkey = be32toh(wqe->immediate);
	send->bind.new_rkey = (send->bind.rkey & ~0xffU) | wqe->sges;
	send->bind.lkey = be32toh(wqe->bind.lkey);
	send->bind.addr = be64toh(wqe->bind.address);
	send->bind.length = be64toh(wqe->bind.length);
	send->bind.access = be16toh(wqe->bind.access) & IONIC_BIND_ACCESS;
}

static void read_send(const struct ionic_wqe *wqe, struct nic_send *send)
{
	u16 flags = be16toh(wqe->flags);

	send->flags = (flags & IONIC_WQE_SIGNALLED ? IBV_SEND_SIGNALED : 0) |
		      (flags & IONIC_WQE_FENCE ? IBV_SEND_FENCE : 0) |
		      (flags & IONIC_WQE_SOLICITED ? IBV_SEND_SOLICITED : 0);
	send->imm_data = wqe->immediate;
	send->invalidate_rkey = be32toh(wqe->immediate);
	send->remote_addr = be64toh(wqe->remote_address);
	send->rkey = be32toh(wqe->rkey);

	switch (wqe->opcode) {
	case IONIC_WRITE:
		read_transfer(wqe, IBV_WR_RDMA_WRITE, send);
		break;
	case IONIC_WRITE_IMM:
		read_transfer(wqe, IBV_WR_RDMA_WRITE_WITH_IMM, send);
		break;
	case IONIC_READ:
		read_transfer(wqe, IBV_WR_RDMA_READ, send);
		break;
	case IONIC_SEND:
		read_transfer(wqe, IBV_WR_SEND, send);
		break;
	case IONIC_SEND_IMM:
		read_transfer(wqe, IBV_WR_SEND_WITH_IMM, send);
		break;
	case IONIC_SEND_INV:
		read_transfer(wqe, IBV_WR_SEND_WITH_INV, send);
		break;
	case IONIC_COMPARE_SWAP:
	case IONIC_FETCH_ADD:
		read_atomic(wqe, send);
		break;
	case IONIC_LOCAL_INV:
		send->opcode = IBV_WR_LOCAL_INV;
		break;
	case IONIC_BIND:
		read_bind(wqe, send);
		break;
	default:
		send->status = IBV_WC_LOC_QP_OP_ERR;
	}
}

static bool is_local(const struct nic_send *send)
{
	return send->opcode == IBV_WR_LOCAL_INV || send->opcode == IBV_WR_BIND_MW;
}

static bool ionic_next_send(struct nic_qp *qp, struct nic_send *send)
{
	struct ionic_qp *own = qp->object.priv;
	const struct ionic_wqe *wqe = consume(&own->rings[NIC_SEND_QUEUE], send->cookie);

	if (!wqe)
		return false;
	read_send(wqe, send);
	/* The provider waits for the CQE of each local request, and hides the unsignalled ones. */
	if (is_local(send))
		send->flags |= IBV_SEND_SIGNALED;
	else
		own->messages_fetched++;
	send->cookie[COOKIE_MESSAGES] = own->messages_fetched;
	return true;
}

static bool ionic_next_recv(struct nic_qp *qp, struct nic_recv *recv)
{
	struct ionic_qp *own = qp->object.priv;
	const struct ionic_wqe *wqe = consume(&own->rings[NIC_RECV_QUEUE], recv->cookie);

	if (wqe)
		recv->num_sge = read_sges(wqe, recv->sge);
	return wqe;
}

static enum ionic_status error_code(enum ibv_wc_status status)
{
	static const enum ionic_status codes[] = {
		[IBV_WC_LOC_LEN_ERR] = IONIC_LENGTH_ERROR,
		[IBV_WC_LOC_QP_OP_ERR] = IONIC_LOCAL_OPERATION_ERROR,
		[IBV_WC_LOC_PROT_ERR] = IONIC_PROTECTION_ERROR,
		[IBV_WC_WR_FLUSH_ERR] = IONIC_FLUSHED,
		[IBV_WC_MW_BIND_ERR] = IONIC_BIND_ERROR,
		[IBV_WC_BAD_RESP_ERR] = IONIC_BAD_RESPONSE,
		[IBV_WC_LOC_ACCESS_ERR] = IONIC_LOCAL_ACCESS_ERROR,
		[IBV_WC_REM_INV_REQ_ERR] = IONIC_INVALID_REQUEST,
		[IBV_WC_REM_ACCESS_ERR] = IONIC_REMOTE_ACCESS_ERROR,
		[IBV_WC_REM_OP_ERR] = IONIC_REMOTE_OPERATION_ERROR,
		[IBV_WC_RETRY_EXC_ERR] = IONIC_RETRIES_EXCEEDED,
		[IBV_WC_RNR_RETRY_EXC_ERR] = IONIC_RNR_RETRIES_EXCEEDED,
	};

	return status < ARRAY_SIZE(codes) && codes[status] ? codes[status] : IONIC_OTHER_ERROR;
}

/* Adds the QP, the @kind and the @status to @cqe, and writes it. */
static bool put_cqe(struct nic_cq *cq, const struct nic_qp *qp, u32 kind, enum ibv_wc_status status,
		    struct ionic_cqe cqe)
{
	struct ionic_cq *own = cq->object.priv;
	struct ring *ring = &own->ring;
	struct ionic_cqe *slot = entry(ring, ring->produced);
	u32 last_word = qp->object.handle << IONIC_CQE_QP_SHIFT | kind |
			(own->even_lap ? 0 : IONIC_CQE_ODD_LAP);

	if (next_index(ring, ring->produced) == ring->consumed)
		return false;
	if (status) {
		cqe.length = htobe32(error_code(status));
		last_word |= IONIC_CQE_ERROR;
	}
	memcpy(slot, &cqe, offsetof(struct ionic_cqe, qp_and_flags));
	__atomic_store_n(&slot->qp_and_flags, htobe32(last_word), __ATOMIC_RELEASE);

	ring->produced = next_index(ring, ring->produced);
	own->even_lap ^= !ring->produced;
	return true;
}

static __le64 time_and_index(const u64 *cookie)
{
	return htole64(nic_timestamp() << IONIC_CQE_TIME_SHIFT | cookie[COOKIE_INDEX]);
}

static bool complete_send(struct nic_cq *cq, struct nic_qp *qp, const struct nic_completion *done)
{
	u32 messages = done->send->cookie[COOKIE_MESSAGES];
	struct ionic_qp *own = qp->object.priv;
	bool has_news = messages != own->messages_reported;
	struct ionic_cqe cqe = {
		.send.messages = htobe32(messages),
		.send.time_and_index = time_and_index(done->send->cookie),
	};

	own->messages_reported = messages;
	if (!is_local(done->send))
		return put_cqe(cq, qp, IONIC_CQE_MESSAGES, done->status, cqe);

	/* The provider keeps the order, so it has to hear of the unsignalled messages first. */
	if (has_news && !put_cqe(cq, qp, IONIC_CQE_MESSAGES, IBV_WC_SUCCESS, cqe))
		return false;
	return put_cqe(cq, qp, IONIC_CQE_LOCAL, done->status, cqe);
}

static bool complete_receive(struct nic_cq *cq, struct nic_qp *qp,
			     const struct nic_completion *done)
{
	u32 operation = IONIC_GOT_SEND;
	struct ionic_cqe cqe = {
		.recv.time_and_index = time_and_index(done->recv->cookie),
		.recv.immediate = done->imm_data,
		.length = htobe32(done->byte_len),
	};

	if (done->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
		operation = IONIC_GOT_WRITE_IMM;
	} else if (done->opcode == IBV_WR_SEND_WITH_IMM) {
		operation = IONIC_GOT_SEND_IMM;
	} else if (done->opcode == IBV_WR_SEND_WITH_INV) {
		operation = IONIC_GOT_SEND_INV;
		cqe.recv.immediate = htobe32(done->invalidated_rkey);
	}
	cqe.recv.operation_and_qp = htobe32(operation << IONIC_CQE_OPERATION_SHIFT | done->src_qp);
	return put_cqe(cq, qp, IONIC_CQE_RECEIVE, done->status, cqe);
}

static bool ionic_write_cqe(struct nic_cq *cq, struct nic_qp *qp, const struct nic_completion *done)
{
	return done->send ? complete_send(cq, qp, done) : complete_receive(cq, qp, done);
}

/* This CQE stands for no WQE. */
static void start_flush(struct nic_cq *cq, const struct nic_qp *qp, u32 kind)
{
	if (put_cqe(cq, qp, kind, IBV_WC_WR_FLUSH_ERR, (struct ionic_cqe){}))
		nic_cq_written(cq, true);
	else
		nic_cq_overrun(cq);
}

static void ionic_flush(struct nic_qp *qp)
{
	const struct ionic_qp *own = qp->object.priv;

	if (own->provider_knows_error)
		return;
	start_flush(qp->send_cq, qp, IONIC_CQE_LOCAL);
	start_flush(qp->recv_cq, qp, IONIC_CQE_RECEIVE);
}

static u64 take_doorbell(__le64 *doorbell)
{
	if (!__atomic_load_n(doorbell, __ATOMIC_RELAXED))
		return 0;
	return le64toh(__atomic_exchange_n(doorbell, 0, __ATOMIC_ACQUIRE));
}

static void ring_work_queue(struct nic_context *context, enum nic_queue queue, u64 doorbell)
{
	struct nic_qp *qp = nic_find_qp(context, IONIC_DOORBELL_QUEUE(doorbell));
	struct ionic_qp *own;

	if (!qp)
		return;
	own = qp->object.priv;
	own->rings[queue].produced = IONIC_DOORBELL_INDEX(doorbell);
	nic_qp_doorbell(qp, queue);
}

static void ring_cq(struct nic_context *context, u64 doorbell)
{
	struct nic_cq *cq = nic_find_cq(context, IONIC_DOORBELL_QUEUE(doorbell));
	struct ionic_cq *own;

	if (!cq)
		return;
	own = cq->object.priv;
	if (!(doorbell & (IONIC_DOORBELL_ARM_ANY | IONIC_DOORBELL_ARM_SOLICITED))) {
		own->ring.consumed = IONIC_DOORBELL_INDEX(doorbell);
		return;
	}

	/*
	 * The provider writes its index to the same register just before, so the model never sees
	 * that one. It takes the CQ for empty: only later CQEs raise the event, which is all that
	 * the verbs promise, and an overrun may go unnoticed until the next index.
	 */
	own->ring.consumed = own->ring.produced;
	if (doorbell & IONIC_DOORBELL_ARM_ANY)
		cq->arming = NIC_ARMED;
	else if (cq->arming == NIC_UNARMED)
		cq->arming = NIC_ARMED_SOLICITED;
}

static void ionic_read_doorbells(struct nic_context *context)
{
	const struct ionic_context *own = context->priv;

	if (!own->doorbells)
		return;
	ring_cq(context, take_doorbell(&own->doorbells[IONIC_CQ_DOORBELL]));
	ring_work_queue(context, NIC_RECV_QUEUE,
			take_doorbell(&own->doorbells[IONIC_RECV_DOORBELL]));
	ring_work_queue(context, NIC_SEND_QUEUE,
			take_doorbell(&own->doorbells[IONIC_SEND_DOORBELL]));
}

static int ionic_alloc_context(struct nic_context *context, struct nic_udata *udata)
{
	struct ionic_ctx_resp *response = udata->out;

	*response = (struct ionic_ctx_resp){
		.version = IONIC_FIRMWARE_VERSION,
		.page_shift = IONIC_PAGE_SHIFT,
		.dbell_offset = DOORBELLS_OFFSET,
		.phc_offset = nic_has_timestamps() ? CLOCK_OFFSET : 0,
		.sq_qtype = IONIC_SEND_DOORBELL,
		.rq_qtype = IONIC_RECV_DOORBELL,
		.cq_qtype = IONIC_CQ_DOORBELL,
		.max_stride = IONIC_MAX_STRIDE_SHIFT,
		.max_spec = IONIC_MAX_SGE,
		.udma_count = 1,
	};
	context->priv = calloc(1, sizeof(struct ionic_context));
	return context->priv ? 0 : -ENOMEM;
}

static void ionic_query_device(struct nic_context *context __attribute__((unused)),
			       struct ib_uverbs_ex_query_device_resp *attr,
			       struct nic_udata *udata __attribute__((unused)))
{
	attr->base.max_qp_wr = IONIC_MAX_DEPTH;
	attr->base.max_sge = IONIC_MAX_SGE;
	attr->base.max_sge_rd = IONIC_MAX_SGE;
	attr->base.max_cqe = IONIC_MAX_DEPTH - IONIC_CQ_SPARE;
	attr->base.atomic_cap = IBV_ATOMIC_GLOB;
	attr->base.vendor_id = 0x1dd8;
	attr->base.vendor_part_id = 0x1002;
	attr->base.device_cap_flags = IBV_DEVICE_MEM_WINDOW | IBV_DEVICE_MEM_WINDOW_TYPE_2B |
				      IBV_DEVICE_MEM_MGT_EXTENSIONS;
	attr->base.max_mw = attr->base.max_mr;
}

static int ionic_mapped(struct nic_context *context, u64 offset, void *memory, size_t length)
{
	struct ionic_context *own = context->priv;
	struct ib_uverbs_clock_info *clock = memory;

	if (length != 1 << IONIC_PAGE_SHIFT)
		return -EINVAL;

	switch (offset) {
	case DOORBELLS_OFFSET:
		own->doorbells = memory;
		return 0;
	case CLOCK_OFFSET:
		clock->mask = U64_MAX >> IONIC_CQE_TIME_SHIFT;
		clock->mult = NSEC_PER_MSEC / NIC_CLOCK_KHZ;
		return 0;
	default:
		return -EINVAL;
	}
}

static int ionic_create_cq(struct nic_cq *cq, struct nic_udata *udata)
{
	const struct ionic_cq_req *request = udata->in;
	struct ionic_cq_resp *response = udata->out;
	struct ionic_cq *own = calloc(1, sizeof(*own));

	if (!own)
		return -ENOMEM;
	cq->object.priv = own;
	own->ring.layout = request->cq[0];
	response->cqid[0] = cq->object.handle;
	response->udma_mask = 1;
	return 0;
}

/* It grants no queues in the NIC's own memory, for which the provider always asks. */
static int ionic_create_qp(struct nic_qp *qp, struct nic_udata *udata)
{
	const struct ionic_qp_req *request = udata->in;
	struct ionic_qp_resp *response = udata->out;
	struct ionic_qp *own = calloc(1, sizeof(*own));

	if (!own)
		return -ENOMEM;
	qp->object.priv = own;
	own->rings[NIC_SEND_QUEUE].layout = request->sq;
	own->rings[NIC_RECV_QUEUE].layout = request->rq;
	response->qpid = qp->object.handle;
	return 0;
}

static int ionic_modify_qp(struct nic_qp *qp, struct ib_uverbs_modify_qp *attr,
			   struct nic_udata *udata __attribute__((unused)))
{
	struct ionic_qp *own = qp->object.priv;

	if (attr->qp_state == IBV_QPS_ERR)
		own->provider_knows_error = true;
	if (attr->qp_state == IBV_QPS_RESET)
		*own = (struct ionic_qp){
			.rings[NIC_SEND_QUEUE].layout = own->rings[NIC_SEND_QUEUE].layout,
			.rings[NIC_RECV_QUEUE].layout = own->rings[NIC_RECV_QUEUE].layout,
		};
	return 0;
}

static const struct nic_provider ionic = {
	.name = "ionic",
	.has_sqd = true,
	.alloc_context = ionic_alloc_context,
	.query_device = ionic_query_device,
	.mapped = ionic_mapped,
	.create_cq = ionic_create_cq,
	.create_qp = ionic_create_qp,
	.modify_qp = ionic_modify_qp,
	.read_doorbells = ionic_read_doorbells,
	.next_send = ionic_next_send,
	.next_recv = ionic_next_recv,
	.write_cqe = ionic_write_cqe,
	.flush = ionic_flush,
};

NIC_PROVIDER(ionic)
