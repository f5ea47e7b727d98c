// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/fixed.h>

#include "request.h"

static bool is_inline(const struct ibv_send_wr *wr)
{
	return wr->send_flags & IBV_SEND_INLINE && !request_takes_read_slot(wr->opcode);
}

static bool binds(const struct ibv_send_wr *wr)
{
	return wr->opcode == IBV_WR_BIND_MW || wr->opcode == OPCODE_BIND_TYPE_1;
}

static bool is_atomic(const struct ibv_send_wr *wr)
{
	return wr->opcode == IBV_WR_ATOMIC_CMP_AND_SWP || wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
}

bool request_is_valid(const struct ibv_send_wr *wr, u64 bytes, const struct ibv_qp_cap *cap)
{
	if (!request_opcode_bit(wr->opcode) || (binds(wr) && wr->num_sge) ||
	    (is_atomic(wr) && (bytes != sizeof(u64) || wr->wr.atomic.remote_addr % sizeof(u64))))
		return false;
	return is_inline(wr) ? bytes <= cap->max_inline_data :
			       (u32)wr->num_sge <= cap->max_send_sge;
}

static void copy_inline(struct request *request, const struct ibv_send_wr *wr)
{
	u8 *data = (u8 *)&request->sges[1];

	request->wr.num_sge = 1;
	request->sges[0] = (struct ibv_sge){ .addr = (uintptr_t)data, .length = request->bytes };
	for (int i = 0; i < wr->num_sge; i++) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		const void *part = (const void *)(uintptr_t)wr->sg_list[i].addr;

		if (wr->sg_list[i].length)
			data = mempcpy(data, part, wr->sg_list[i].length);
	}
}

struct request *request_copy(const struct ibv_send_wr *wr, u64 bytes)
{
	size_t tail = is_inline(wr) ? sizeof(struct ibv_sge) + bytes :
				      wr->num_sge * sizeof(struct ibv_sge);
	struct request *request = malloc(sizeof(*request) + tail);

	if (!request)
		return NULL;

	*request = (struct request){ .wr = *wr, .bytes = bytes };
	/* irdma reads the first entry of any list that it gets. */
	request->wr.sg_list = tail ? request->sges : NULL;
	if (is_inline(wr))
		copy_inline(request, wr);
	else if (tail)
		memcpy(request->sges, wr->sg_list, tail);

	/* The program gives the window its new key as soon as it has posted. */
	if (binds(wr)) {
		request->window = *wr->bind_mw.mw;
		request->wr.bind_mw.mw = &request->window;
	}
	return request;
}

bool request_can_be_cut(const struct ibv_send_wr *wr, bool cuts_immediate)
{
	return !(wr->send_flags & IBV_SEND_INLINE) &&
	       (wr->opcode == IBV_WR_RDMA_WRITE || wr->opcode == IBV_WR_RDMA_READ ||
		(wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM && cuts_immediate));
}

static int cut_sges(const struct request *request, u64 bytes, struct ibv_sge *sges)
{
	u64 skipped = request->sent_bytes;
	int count = 0;

	for (const struct ibv_sge *from = request->sges; bytes; from++) {
		u32 offset = powercc_min(skipped, from->length);
		u32 length = powercc_min(bytes, from->length - offset);

		if (length)
			sges[count++] = (struct ibv_sge){ from->addr + offset, length, from->lkey };
		skipped -= offset;
		bytes -= length;
	}
	return count;
}

/* The fence goes with the first segment, and what the receiver notices with the last. */
void request_cut(const struct request *request, u64 bytes, struct ibv_send_wr *segment,
		 struct ibv_sge *sges)
{
	*segment = request->wr;
	if (bytes == request->bytes)
		return;

	segment->sg_list = sges;
	segment->num_sge = cut_sges(request, bytes, sges);
	segment->wr.rdma.remote_addr += request->sent_bytes;
	if (request->sent_bytes + bytes == request->bytes)
		return;
	segment->send_flags &= ~IBV_SEND_SOLICITED;
	if (segment->opcode == IBV_WR_RDMA_WRITE_WITH_IMM)
		segment->opcode = IBV_WR_RDMA_WRITE;
}

void request_advance(struct request *request, u64 bytes)
{
	request->sent_bytes += bytes;
	request->wr.send_flags &= ~IBV_SEND_FENCE;
}
