/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The ways in which a program posts to a send queue. */
#ifndef VERBS_POST_H
#define VERBS_POST_H

#include "../objects/qp.h"

/* In place of the provider's functions. */
int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad);
int post_bind_mw(struct ibv_qp *verbs, struct ibv_mw *window, struct ibv_mw_bind *bind);

/* Posts none of the list unless there is room for all @count. */
int post_all(struct qp *qp, struct ibv_send_wr *wr, u32 count);

#endif
