/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Makes one of the program's CQs raise an event. Only the NIC can do that, so a spare QP in the
 * error state flushes a request onto the CQ. The poll hides that completion.
 */
#ifndef VERBS_BELL_H
#define VERBS_BELL_H

#include <infiniband/verbs.h>

#include <util/types.h>

struct context;

/* All zeroes is none. The context's lock guards it. */
struct bell {
	struct ibv_pd *pd;
	struct ibv_qp *qp;
	u32 depth;
	bool rung; /* and its completion has not been seen since */
};

/* Does nothing if it is open. Returns 0 or an errno. */
int bell_open(struct bell *bell, struct context *context, struct ibv_cq *cq);
void bell_close(struct bell *bell);

void bell_ring(struct bell *bell, struct context *context, struct ibv_cq *cq);

/* Removes the bell's own from @count completions, and returns how many are left. */
int bell_hide(struct bell *bell, struct ibv_wc *wcs, int count);

#endif
