/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A QP's part of the status. The caller holds the pacer's lock. */
#ifndef VERBS_STATUS_QP_H
#define VERBS_STATUS_QP_H

#include "../objects/qp.h"

void status_add_qp(struct process_device *sums, const struct qp *qp, u64 now_ns);
void status_describe_qp(struct flow *flow, const struct qp *qp, u64 now_ns);

#endif
