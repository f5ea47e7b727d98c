/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Finds out where a QP sends to, and gives it its peer and its settings. */
#ifndef VERBS_ROUTE_H
#define VERBS_ROUTE_H

#include "../objects/qp.h"

/* Asks the provider, and needs no lock. Returns 0, or an errno if the QP is not ready to send. */
int route_query(const struct qp *qp, struct route *route, u32 *reads_max);

/* The same for its state alone. */
enum ibv_qp_state route_state(const struct qp *qp);

/* The caller of the rest holds the pacer's lock. */

void route_take(struct qp *qp, const struct route *route, u32 reads_max);
void route_forget(struct qp *qp);

/* After the QP's choices have changed, or the module has come or gone. Its law may start anew. */
void route_renew(struct qp *qp);

#endif
