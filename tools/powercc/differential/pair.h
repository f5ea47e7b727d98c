/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reliable connections with both ends in this process, for the differential test. Its parts print
 * all that they see, so that a run with the library can be compared with one without. Errors are
 * fatal.
 */
#ifndef POWERCC_DIFFERENTIAL_PAIR_H
#define POWERCC_DIFFERENTIAL_PAIR_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <infiniband/verbs.h>

#include <util/types.h>

#define MUST(condition)                                                                 \
	do {                                                                            \
		if (!(condition))                                                       \
			err(EXIT_FAILURE, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

/* Both together fit the usual limit of 8 MB of locked memory. */
#define BUFFER_BYTES (2U << 20)
#define SGES_MAX 4
#define INLINE_BYTES_MAX 64

/* What a device and its provider can do. The parts keep to that. */
struct abilities {
	u32 sges;
	u32 inline_bytes;
	u8 reads_max;
	bool atomics;
	bool windows;
	bool extended_cq;
	/*
	 * Soft-RoCE's provider has neither in rdma-core 44. Its ibv_wr_set_sge_list() takes each SGE
	 * to be as long as the first, and a failed ibv_next_poll() skips the next completion.
	 */
	bool uneven_sge_lists;
	bool next_poll;
	/*
	 * Nor has Broadcom's these. It takes only one request for each ibv_wr_complete(), and in
	 * rdma-core 44 it puts what is to be added in the wrong field.
	 */
	bool batches;
	bool fetch_and_add;
	u64 send_ops; /* of ibv_wr_*(), or 0 without that interface */
};

/* One end. It owns all that it points to. */
struct host {
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_comp_channel *channel;
	struct ibv_cq *cq; /* for both queues of all its QPs */
	struct ibv_srq *srq; /* or NULL */
	u8 *buffer;
	struct abilities can;
	bool polls_extended;

	u8 port;
	struct ibv_port_attr link;
	struct ibv_gid_entry gid;
};

struct pair {
	struct ibv_qp *qp; /* on the sender */
	struct ibv_qp *peer;
};

/* Of the sender's QP. A 0 gives the default. */
struct shape {
	u32 depth;
	u8 reads_max;
	u8 responder_reads; /* how many READs the peer remembers, if not @reads_max */
	u8 timeout;
	u8 dscp;
	enum ibv_mtu mtu; /* 1,024 bytes */
	bool extended; /* for ibv_wr_*(), if the provider has that */
	bool signals_all;
	struct ibv_cq *cq; /* in place of the sender's */
};

struct request {
	struct ibv_send_wr wr;
	struct ibv_sge sge;
};

extern struct host sender, receiver;

/* The caller closes it. */
struct ibv_context *open_named_device(const char *name);

/* Takes over @context, and uses its first port that is up. @seed chooses the buffer's pattern. */
void host_open(struct host *host, struct ibv_context *context, u32 seed, bool extended_cq);
void host_close(struct host *host);

/* Verbs has no query for inline data or ibv_wr_*(), so this tries them. Until then QPs have neither. */
void probe_qps(struct host *host);

/* The sender and the receiver, which may be on the same device. */
void hosts_open(const char *from, const char *to, bool extended_cqs);
void hosts_close(void);

struct ibv_qp_init_attr_ex qp_attributes(const struct host *host, struct shape shape);
struct ibv_qp *create_qp(const struct host *host, struct shape shape);

struct pair pair_open(struct shape shape);
void pair_connect(struct pair pair, struct shape shape);
void pair_close(struct pair pair);
void set_state(struct ibv_qp *qp, enum ibv_qp_state state);

struct ibv_sge sge_at(const struct host *host, u32 offset, u32 bytes);
void post_receive(struct ibv_qp *qp, u64 id, u32 offset, u32 bytes);

/* The sender's, between the same offsets of both buffers. */
void fill_request(struct request *request, enum ibv_wr_opcode opcode, u64 id, u32 offset, u32 bytes,
		  unsigned int flags);

/* As one list. Both return what ibv_post_send() does. */
int post_requests(struct ibv_qp *qp, struct request *requests, size_t count);
int post_simple(struct ibv_qp *qp, enum ibv_wr_opcode opcode, u64 id, u32 offset, u32 bytes,
		unsigned int flags);

#endif
