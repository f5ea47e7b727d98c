/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A paced QP, from its creation to its end. */
#ifndef VERBS_QP_H
#define VERBS_QP_H

#include "cq.h"
#include "send_queue.h"

/* Where a connected QP sends to. */
struct route {
	struct peer_key key;
	u8 local[POWERCC_ADDRESS_BYTES];
	u32 remote_qpn;
	u64 link_bps; /* 0 if the QP is not connected */
};

/* It lives as long as the program's QP. The context's lock guards it. */
struct qp {
	struct ibv_qp *verbs;
	struct context *context;
	struct cq *cq; /* the program's send CQ */
	struct private_cq *private_cq; /* the provider's */
	struct peer *peer; /* never NULL */
	struct send_queue sq;

	struct route route;
	struct powercc_qp_choices choices;
	struct batch *batch; /* for ibv_wr_*(), or NULL */
	u32 id; /* unique in the process */

	/* Since @born_ns. */
	struct process_traffic traffic;
	struct powercc_histogram rtts;
	u64 born_ns;
	u64 sent_bytes;
	u64 window_ns; /* the part of the time held in which the window was full */
};

/* NULL if it is not paced. */
static inline struct qp *qp_of(const struct context *context, const struct ibv_qp *verbs)
{
	struct qp *qp = table_get(&context->qps, verbs->handle);

	return qp && qp->verbs == verbs ? qp : NULL;
}

/* As table_next(), for the paced ones. */
struct qp *qp_next(const struct context *context, u32 *key);

/* In place of the provider's function. */
struct ibv_qp *qp_create_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr);

/* The caller holds registry_lock, and nothing else uses the QP. */
void qp_free(struct qp *qp);

#endif
