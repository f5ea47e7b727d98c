/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A paced QP, from its creation to its end. */
#ifndef VERBS_QP_H
#define VERBS_QP_H

#include "../send/send_queue.h"
#include "cq.h"

/* Where a connected QP sends to. */
struct route {
	struct peer_key key;
	u8 local[POWERCC_ADDRESS_BYTES];
	u32 remote_qpn;
	u64 link_bps; /* 0 if the QP is not connected */
};

/* It lives as long as the program's QP. Its pacer's lock guards it. */
struct qp {
	/* These are constant. */
	struct ibv_qp *verbs; /* which may be gone while the send queue is paused */
	struct context *context;
	struct pacer *pacer;
	struct cq *cq; /* the send CQ */
	u32 index; /* among that CQ's QPs */
	u32 qpn;

	struct peer *peer; /* never NULL */
	struct send_queue sq;
	bool released; /* new requests go to the provider untouched */
	bool drained; /* its send queue is paused only because it is in SQD */
	bool needs_flush; /* it is among its CQ's failed QPs */

	/* Since @born_ns. */
	struct process_traffic traffic;
	struct {
		u64 requests;
		u64 bytes;
	} posted[OPCODE_CLASSES]; /* in place of those totals of @traffic */
	u64 first_post_ns; /* or 0 */
	u64 last_completion_ns;
	u64 born_ns;
	u64 window_ns; /* the part of the time held in which the window was full */
	struct powercc_histogram rtts;

	/* What the watchdog last saw. */
	u64 next_query_ns;
	u32 watched_head;
	u64 watched_ns; /* since when it has awaited that segment, or 0 */
	bool stalled;
	bool seen_in_error;

	struct qp *next_failed;
	struct ibv_ah_attr
		path; /* only ibv_modify_qp() uses it, and irdma cannot be asked for it */
	struct route route;
	struct powercc_qp_choices choices;

	/* These are constant too. */
	struct cq *recv_cq; /* or NULL */
	struct batch *batch; /* for ibv_wr_*(), or NULL */
	u32 id; /* unique in the process */
};

/* An atomic goes with the READs, as its answer does. */
static inline struct lane *qp_lane(const struct qp *qp, u32 opcode)
{
	return &qp->peer->lanes[request_takes_read_slot(opcode) ? POWERCC_INBOUND :
								  POWERCC_OUTBOUND];
}

static inline struct lane *qp_waiting_lane(const struct qp *qp)
{
	return &qp->peer->lanes[qp->sq.direction];
}

/* A way to have the provider make a QP. */
struct qp_maker {
	struct ibv_qp *(*create)(struct context *context, struct ibv_qp_init_attr_ex *attr,
				 const struct qp_maker *maker);
	enum process_reason verdict;
};

/* NULL if it is not paced. */
static inline struct qp *qp_of(const struct context *context, const struct ibv_qp *verbs)
{
	struct qp *qp = context ? table_get(&context->qps, verbs->handle) : NULL;

	return qp && qp->verbs == verbs ? qp : NULL;
}

/* As table_next(), for the paced ones. */
struct qp *qp_next(const struct context *context, u32 *key);

struct ibv_qp *qp_create(struct context *context, struct ibv_qp_init_attr_ex *attr,
			 const struct qp_maker *maker);

/* In place of the provider's function. */
struct ibv_qp *qp_create_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr);

/* The provider's ibv_modify_qp(). */
int qp_modify_provider(struct qp *qp, struct ibv_qp_attr *attr, int mask);

/* Stops pacing it, as the program is to drive it by itself. The caller holds registry_lock. */
void qp_release(struct qp *qp);

/* The caller holds registry_lock, and nothing else uses the QP. */
void qp_free(struct qp *qp);

#endif
