/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reliable connections from rxe1 to rxe0, with both ends in this process. The tests print all that
 * they see, so that a run with the library can be compared with one without. Errors are fatal.
 */
#ifndef SELFTESTS_PAIR_H
#define SELFTESTS_PAIR_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <infiniband/verbs.h>

#include <util/types.h>

#define MUST(condition)                                                      \
	do {                                                                 \
		if (!(condition))                                            \
			err(1, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

#define BUFFER_BYTES (1U << 20)
#define SGES_MAX 4
#define INLINE_BYTES 64
#define ACCESS                                                                       \
	(IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | \
	 IBV_ACCESS_REMOTE_ATOMIC)

struct host {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq; /* for both queues of all its QPs */
	struct ibv_srq *srq; /* or NULL */
	u8 *buffer;
	union ibv_gid gid;
};

struct pair {
	struct ibv_qp *qp; /* on the sender */
	struct ibv_qp *peer;
};

struct shape {
	u32 depth;
	u8 reads_max;
	bool extended; /* for ibv_wr_*() */
	bool signals_all;
	struct ibv_cq *cq; /* in place of the sender's */
};

extern struct host sender, receiver;

/* Each buffer gets a pattern of its own. */
void hosts_open(bool extended_cqs);
void hosts_close(void);

struct pair pair_open(struct shape shape);
void pair_connect(struct pair pair, u8 reads_max);
void pair_close(struct pair pair);
void set_state(struct ibv_qp *qp, enum ibv_qp_state state);

struct ibv_sge sge_at(const struct host *host, u32 offset, u32 bytes);
void post_receive(struct ibv_qp *qp, u64 id, u32 offset, u32 bytes);

/* Between the same offsets of both buffers. Returns what ibv_post_send() does. */
int post_simple(struct ibv_qp *qp, enum ibv_wr_opcode opcode, u64 id, u32 offset, u32 bytes,
		unsigned int flags);

/* Polls until there is one. */
struct ibv_wc next_completion(struct ibv_cq *cq);

/* The fields that are defined for it. */
void print_completion(FILE *out, const struct ibv_wc *wc);
void print_buffers(void);

#endif
