/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * ibv_wr_start() and its kin. The provider would build each request in its send queue, so they are
 * recorded here instead, and posted as a list at ibv_wr_complete().
 */
#ifndef VERBS_BATCH_H
#define VERBS_BATCH_H

#include "../objects/qp.h"

/* Those that ibv_post_send() has too. */
#define BATCH_OPERATIONS                                                                       \
	((u64)(IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM |                \
	       IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM | IBV_QP_EX_WITH_RDMA_READ | \
	       IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP | IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD |       \
	       IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW | IBV_QP_EX_WITH_SEND_WITH_INV))

/* Sets @qp->batch, which the QP then owns, if the QP has these functions. Returns 0 or ENOMEM. */
int batch_init(struct qp *qp);

/* Replaces the provider's functions, also those that it has set anew. */
void batch_install(struct qp *qp);

/* Puts them back for good. */
void batch_uninstall(struct qp *qp);

/* For these, @batch may be NULL. The lock keeps batches from beginning. */
void batch_lock(struct batch *batch);
void batch_unlock(struct batch *batch);
void batch_free(struct batch *batch);

#endif
