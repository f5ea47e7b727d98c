/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One of the program's CQs. Receives, and QPs that are not paced, complete on the provider's CQ as
 * ever. The completions of paced requests are made in software, and a poll merges the two.
 */
#ifndef VERBS_CQ_H
#define VERBS_CQ_H

#include "bell.h"
#include "context.h"

enum cq_arming {
	CQ_UNARMED,
	CQ_ARMED_FOR_ERRORS, /* no send completion is solicited */
	CQ_ARMED,
};

struct completion {
	struct ibv_wc wc;
	u64 ticks;
};

/* It lives as long as the program's CQ. The context's lock guards it. */
struct cq {
	struct ibv_cq *verbs;
	struct context *context;
	struct cq_ex *extended; /* or NULL */

	/* A ring, from when the first paced QP uses the CQ. The pointer is also read without the lock. */
	struct completion *completions;
	u32 mask;
	u32 head;
	u32 tail;

	u32 streak; /* completions given out since the provider's CQ was last found empty */
	u32 qp_count; /* paced ones */
	enum cq_arming arming;
	struct bell bell;
	bool direct; /* the program reads the provider's CQ by itself */
};

static inline struct cq *cq_of(const struct context *context, const struct ibv_cq *verbs)
{
	struct cq *cq = table_get(&context->cqs, verbs->handle);

	return cq && cq->verbs == verbs ? cq : NULL;
}

/* In place of the provider's functions. */
struct ibv_cq_ex *cq_create_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr);
int cq_poll(struct ibv_cq *verbs, int most, struct ibv_wc *wcs);
int cq_arm(struct ibv_cq *verbs, int solicited_only);

/* As ibv_poll_cq(). */
typedef int provider_poll_fn(struct ibv_cq *verbs, int most, struct ibv_wc *wcs);

/* The same, of both kinds. If the last one was made in software, it sets *@ticks. */
int cq_merge(struct cq *cq, provider_poll_fn *poll, int most, struct ibv_wc *wcs, u64 *ticks);

void cq_free(struct cq *cq);

/* The caller of the rest holds the context's lock. */

/* For one more paced QP. Returns 0 or an errno. */
int cq_attach(struct cq *cq);
void cq_detach(struct cq *cq);

/*
 * Hardware frees a request's place only when the program has polled its completion. A program may
 * rely on that, and post until it is refused.
 */
static inline bool cq_is_overfull(const struct cq *cq)
{
	return cq->tail - cq->head > cq->mask / 2;
}

/* Returns the entry to fill in, or NULL if the CQ is full. Then call cq_notify(). */
static inline struct completion *cq_add(struct cq *cq)
{
	return cq->tail - cq->head > cq->mask ? NULL : &cq->completions[cq->tail++ & cq->mask];
}

void cq_raise_event(struct cq *cq);

static inline void cq_notify(struct cq *cq, enum ibv_wc_status status)
{
	if (cq->arming && (cq->arming == CQ_ARMED || status))
		cq_raise_event(cq);
}

/* Removes the completions of a QP. */
void cq_purge(struct cq *cq, u32 qpn);

#endif
