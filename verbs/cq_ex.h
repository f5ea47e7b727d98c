/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* ibv_start_poll() and its kin, for an extended CQ. */
#ifndef VERBS_CQ_EX_H
#define VERBS_CQ_EX_H

#include "cq.h"

/* Sets @cq->extended, which the CQ then owns, and replaces the functions. Returns 0 or an errno. */
int cq_ex_init(struct cq *cq, u64 wc_flags);

/* Whether completions made in software can have every field that the program has asked for. */
bool cq_ex_is_reproducible(const struct cq *cq);

#endif
