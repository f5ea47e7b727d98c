/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Polls of a CQ. The program gets its own completions in the NIC's order, and none of a segment. */
#ifndef VERBS_POLLING_H
#define VERBS_POLLING_H

#include "../objects/cq.h"

/* In place of the provider's function. */
int poll_cq(struct ibv_cq *verbs, int most, struct ibv_wc *wcs);

/* The same for one completion of an extended CQ, which becomes its current one. */
int poll_one(struct cq *cq);

/* Ends what poll_one() has begun. */
void poll_end(struct cq *cq);

/*
 * Empties the provider's CQ, and keeps the program's completions. The caller holds the pacer's lock.
 * Returns false if that has to wait for poll_end() in another thread.
 */
bool poll_aside(struct cq *cq);

#endif
