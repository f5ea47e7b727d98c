// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "batch.h"
#include "post.h"

/* The first entry of @sges describes inline data, which then follows it. */
struct entry {
	struct ibv_send_wr wr;
	struct entry *next; /* also beyond the present batch: entries are kept for the next */
	struct ibv_sge sges[];
};

struct batch {
	/* Held from the start of a batch to its end, and taken before the pacer's lock. */
	struct lock lock;
	struct ibv_qp_ex *verbs;
	struct ibv_qp_ex provider; /* for its functions, while the library's are installed */
	bool uninstalled;
	const struct ibv_qp_cap *cap;
	struct entry *first; /* there is always one */
	struct entry *current;
	u32 count;
	int error;
};

static struct qp *qp_from(struct ibv_qp_ex *verbs)
{
	return qp_of(context_of(verbs->qp_base.context), &verbs->qp_base);
}

static struct entry *entry_create(const struct ibv_qp_cap *cap)
{
	return calloc(1, sizeof(struct entry) + (cap->max_send_sge + 1) * sizeof(struct ibv_sge) +
				 cap->max_inline_data);
}

/* After an error the calls go on, and write over the last entry. */
static struct ibv_send_wr *begin(struct ibv_qp_ex *verbs, enum ibv_wr_opcode opcode)
{
	struct batch *batch = qp_from(verbs)->batch;
	struct entry *entry = batch->current;

	if (batch->count && batch->count < batch->cap->max_send_wr)
		entry->next = entry->next ?: entry_create(batch->cap);
	if (batch->count && (batch->count >= batch->cap->max_send_wr || !entry->next)) {
		batch->error = ENOMEM;
	} else if (batch->count++) {
		entry->wr.next = &entry->next->wr;
		entry = entry->next;
	}

	batch->current = entry;
	entry->wr = (struct ibv_send_wr){
		.wr_id = verbs->wr_id,
		.sg_list = entry->sges,
		.opcode = opcode,
		.send_flags = verbs->wr_flags & ~IBV_SEND_INLINE,
	};
	return &entry->wr;
}

static struct ibv_send_wr *begin_rdma(struct ibv_qp_ex *verbs, enum ibv_wr_opcode opcode, u32 rkey,
				      u64 address)
{
	struct ibv_send_wr *wr = begin(verbs, opcode);

	wr->wr.rdma.remote_addr = address;
	wr->wr.rdma.rkey = rkey;
	return wr;
}

static struct ibv_send_wr *begin_atomic(struct ibv_qp_ex *verbs, enum ibv_wr_opcode opcode,
					u32 rkey, u64 address, u64 operand)
{
	struct ibv_send_wr *wr = begin(verbs, opcode);

	wr->wr.atomic.remote_addr = address;
	wr->wr.atomic.compare_add = operand;
	wr->wr.atomic.rkey = rkey;
	return wr;
}

static void atomic_cmp_swp(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t address,
			   uint64_t compare, uint64_t swap)
{
	begin_atomic(verbs, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, address, compare)->wr.atomic.swap =
		swap;
}

static void atomic_fetch_add(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t address, uint64_t add)
{
	begin_atomic(verbs, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, address, add);
}

static void bind_mw(struct ibv_qp_ex *verbs, struct ibv_mw *window, uint32_t rkey,
		    const struct ibv_mw_bind_info *info)
{
	struct ibv_send_wr *wr = begin(verbs, IBV_WR_BIND_MW);

	wr->bind_mw.mw = window;
	wr->bind_mw.rkey = rkey;
	wr->bind_mw.bind_info = *info;
}

static void local_inv(struct ibv_qp_ex *verbs, uint32_t rkey)
{
	begin(verbs, IBV_WR_LOCAL_INV)->invalidate_rkey = rkey;
}

static void rdma_read(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t address)
{
	begin_rdma(verbs, IBV_WR_RDMA_READ, rkey, address);
}

static void rdma_write(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t address)
{
	begin_rdma(verbs, IBV_WR_RDMA_WRITE, rkey, address);
}

static void rdma_write_imm(struct ibv_qp_ex *verbs, uint32_t rkey, uint64_t address, __be32 data)
{
	begin_rdma(verbs, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, address)->imm_data = data;
}

static void send_plain(struct ibv_qp_ex *verbs)
{
	begin(verbs, IBV_WR_SEND);
}

static void send_imm(struct ibv_qp_ex *verbs, __be32 data)
{
	begin(verbs, IBV_WR_SEND_WITH_IMM)->imm_data = data;
}

static void send_inv(struct ibv_qp_ex *verbs, uint32_t rkey)
{
	begin(verbs, IBV_WR_SEND_WITH_INV)->invalidate_rkey = rkey;
}

static void set_inline_data_list(struct ibv_qp_ex *verbs, size_t count,
				 const struct ibv_data_buf *parts)
{
	struct batch *batch = qp_from(verbs)->batch;
	struct entry *entry = batch->current;
	u8 *data = (u8 *)&entry->sges[1];
	size_t bytes = 0;

	for (size_t i = 0; i < count; bytes += parts[i++].length) {
		if (parts[i].length > batch->cap->max_inline_data - bytes) {
			batch->error = ENOMEM;
			return;
		}
		if (parts[i].length)
			memcpy(data + bytes, parts[i].addr, parts[i].length);
	}
	entry->sges[0] = (struct ibv_sge){ .addr = (uintptr_t)data, .length = bytes };
	entry->wr.num_sge = 1;
	entry->wr.send_flags |= IBV_SEND_INLINE;
}

static void set_inline_data(struct ibv_qp_ex *verbs, void *data, size_t length)
{
	set_inline_data_list(verbs, 1, &(struct ibv_data_buf){ data, length });
}

static void set_sge_list(struct ibv_qp_ex *verbs, size_t count, const struct ibv_sge *sges)
{
	struct batch *batch = qp_from(verbs)->batch;

	if (count > batch->cap->max_send_sge) {
		batch->error = ENOMEM;
		return;
	}
	for (size_t i = 0; i < count; i++)
		batch->current->sges[i] = sges[i];
	batch->current->wr.num_sge = (int)count;
}

static void set_sge(struct ibv_qp_ex *verbs, uint32_t lkey, uint64_t address, uint32_t length)
{
	set_sge_list(verbs, length != 0, &(struct ibv_sge){ address, length, lkey });
}

static void start(struct ibv_qp_ex *verbs)
{
	struct batch *batch = qp_from(verbs)->batch;

	lock_take(&batch->lock);
	batch->current = batch->first;
	batch->count = 0;
	batch->error = 0;
}

static int complete(struct ibv_qp_ex *verbs)
{
	struct qp *qp = qp_from(verbs);
	struct batch *batch = qp->batch;
	int err = batch->error;

	if (!err && batch->count)
		err = post_all(qp, &batch->first->wr, batch->count);
	lock_drop(&batch->lock);
	return err;
}

static void abort_batch(struct ibv_qp_ex *verbs)
{
	lock_drop(&qp_from(verbs)->batch->lock);
}

int batch_init(struct qp *qp)
{
	struct ibv_qp_ex *verbs = qp->context->real.ibv_qp_to_qp_ex(qp->verbs);

	if (!verbs)
		return 0;

	qp->batch = calloc(1, sizeof(*qp->batch));
	if (!qp->batch)
		return ENOMEM;
	qp->batch->verbs = verbs;
	qp->batch->cap = &qp->sq.cap;
	qp->batch->first = entry_create(&qp->sq.cap);
	return qp->batch->first ? 0 : ENOMEM;
}

static const struct ibv_qp_ex recorder = {
	.wr_atomic_cmp_swp = atomic_cmp_swp,
	.wr_atomic_fetch_add = atomic_fetch_add,
	.wr_bind_mw = bind_mw,
	.wr_local_inv = local_inv,
	.wr_rdma_read = rdma_read,
	.wr_rdma_write = rdma_write,
	.wr_rdma_write_imm = rdma_write_imm,
	.wr_send = send_plain,
	.wr_send_imm = send_imm,
	.wr_send_inv = send_inv,
	.wr_set_inline_data = set_inline_data,
	.wr_set_inline_data_list = set_inline_data_list,
	.wr_set_sge = set_sge,
	.wr_set_sge_list = set_sge_list,
	.wr_start = start,
	.wr_complete = complete,
	.wr_abort = abort_batch,
};

typedef void function_t(void);

/* The functions follow one another in the structure, up to wr_abort. */
#define FIRST_OFFSET offsetof(struct ibv_qp_ex, wr_atomic_cmp_swp)
#define LAST_OFFSET offsetof(struct ibv_qp_ex, wr_abort)

static function_t **function_at(const struct ibv_qp_ex *verbs, size_t offset)
{
	return (function_t **)((char *)verbs + offset);
}

void batch_install(struct qp *qp)
{
	struct batch *batch = qp->batch;

	for (size_t at = FIRST_OFFSET; batch && !batch->uninstalled && at <= LAST_OFFSET;
	     at += sizeof(function_t *)) {
		function_t *own = *function_at(&recorder, at);

		if (own && *function_at(batch->verbs, at) != own) {
			*function_at(&batch->provider, at) = *function_at(batch->verbs, at);
			*function_at(batch->verbs, at) = own;
		}
	}
}

void batch_uninstall(struct qp *qp)
{
	struct batch *batch = qp->batch;

	if (!batch)
		return;
	batch->uninstalled = true;
	for (size_t at = FIRST_OFFSET; at <= LAST_OFFSET; at += sizeof(function_t *)) {
		if (*function_at(&recorder, at))
			*function_at(batch->verbs, at) = *function_at(&batch->provider, at);
	}
}

void batch_lock(struct batch *batch)
{
	if (batch)
		lock_take(&batch->lock);
}

void batch_unlock(struct batch *batch)
{
	if (batch)
		lock_drop(&batch->lock);
}

void batch_free(struct batch *batch)
{
	while (batch && batch->first) {
		struct entry *entry = batch->first;

		batch->first = entry->next;
		free(entry);
	}
	free(batch);
}
