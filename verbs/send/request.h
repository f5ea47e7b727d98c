/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A work request that has to wait: its copy, and the segments that are cut from it. */
#ifndef VERBS_REQUEST_H
#define VERBS_REQUEST_H

#include <infiniband/verbs.h>

#include <util/types.h>

/* Stands for ibv_bind_mw(), which the provider posts in a way of its own. */
#define OPCODE_BIND_TYPE_1 ((enum ibv_wr_opcode)31)

/* The last stands for all higher opcodes too. */
#define OPCODE_CLASSES (IBV_WR_SEND_WITH_INV + 2)

/* Its QP owns it. It refers to none of the memory that the program may reuse after the post. */
struct request {
	struct request *next;
	struct ibv_send_wr wr;
	u64 bytes;
	u64 sent_bytes;
	struct ibv_mw window; /* as it was at the post, if the request binds one */
	struct ibv_sge sges[]; /* inline data follows */
};

static inline u64 request_bytes(const struct ibv_send_wr *wr)
{
	u64 bytes = 0;

	if (wr->num_sge == 1)
		return wr->sg_list->length;
	for (int i = 0; i < wr->num_sge; i++)
		bytes += wr->sg_list[i].length;
	return bytes;
}

/* The end of the structure is only for the rare opcodes. */
static inline void request_clone(struct ibv_send_wr *to, const struct ibv_send_wr *wr)
{
	if (wr->opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD)
		memcpy(to, wr, offsetof(struct ibv_send_wr, bind_mw));
	else
		*to = *wr;
}

/* READs and atomics, each of which needs a place at the responder. */
static inline bool request_takes_read_slot(u32 opcode)
{
	return opcode >= IBV_WR_RDMA_READ && opcode <= IBV_WR_ATOMIC_FETCH_AND_ADD;
}

static inline bool request_takes_receive(u32 opcode)
{
	return (opcode >= IBV_WR_RDMA_WRITE_WITH_IMM && opcode <= IBV_WR_SEND_WITH_IMM) ||
	       opcode == IBV_WR_SEND_WITH_INV;
}

/* 0 for an opcode whose requests the library cannot copy. */
static inline u32 request_opcode_bit(u32 opcode)
{
	return opcode <= IBV_WR_SEND_WITH_INV || opcode == OPCODE_BIND_TYPE_1 ? 1U << opcode : 0;
}

/* Whether a QP with @cap would take it, as far as can be told without the provider. */
bool request_is_valid(const struct ibv_send_wr *wr, u64 bytes, const struct ibv_qp_cap *cap);

/* The caller frees it. Returns NULL if there is no memory. */
struct request *request_copy(const struct ibv_send_wr *wr, u64 bytes);

/* Whether the receiver cannot tell segments from the whole, or the user has said not to mind. */
bool request_can_be_cut(const struct ibv_send_wr *wr, bool cuts_immediate);

/* Describes the next @bytes in @segment, with @sges as its list. */
void request_cut(const struct request *request, u64 bytes, struct ibv_send_wr *segment,
		 struct ibv_sge *sges);

/* Moves past them. */
void request_advance(struct request *request, u64 bytes);

#endif
