// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "cq.h"
#include "cq_ex.h"
#include "real.h"

/*
 * Send completions go first, as a reply does not come before its request has been sent. But after so
 * many in a row the provider's CQ gets as many, so that neither starves.
 */
#define STREAK_MAX 64

/* A CQ that the library has no memory for is not known to it, and its QPs are not paced. */
static struct cq *cq_register(struct context *context, struct ibv_cq *verbs)
{
	struct cq *cq = calloc(1, sizeof(*cq));
	int err;

	if (!cq)
		return NULL;

	cq->verbs = verbs;
	cq->context = context;
	context_lock(context);
	err = table_set(&context->cqs, verbs->handle, cq);
	context_unlock(context);
	if (!err)
		return cq;
	free(cq);
	return NULL;
}

static void cq_unregister(struct cq *cq)
{
	context_lock(cq->context);
	table_set(&cq->context->cqs, cq->verbs->handle, NULL);
	context_unlock(cq->context);
}

void cq_free(struct cq *cq)
{
	if (!cq->context->engine.inherited)
		bell_close(&cq->bell);
	free(cq->extended);
	free(cq->completions);
	free(cq);
}

EXPORT struct ibv_cq *ibv_create_cq(struct ibv_context *verbs, int entries, void *owner,
				    struct ibv_comp_channel *channel, int vector)
{
	struct context *context = context_adopt(verbs);
	struct ibv_cq *cq = real()->ibv_create_cq(verbs, entries, owner, channel, vector);

	if (cq && context)
		cq_register(context, cq);
	return cq;
}

struct ibv_cq_ex *cq_create_ex(struct ibv_context *verbs, struct ibv_cq_init_attr_ex *attr)
{
	struct context *context = context_of(verbs);
	struct ibv_cq_ex *created = context->create_cq_ex(verbs, attr);
	struct cq *cq = created ? cq_register(context, ibv_cq_ex_to_cq(created)) : NULL;

	if (cq && cq_ex_init(cq, attr->wc_flags)) {
		cq_unregister(cq);
		cq_free(cq);
	}
	return created;
}

static struct cq *find_cq(const struct ibv_cq *verbs)
{
	const struct context *context = context_of(verbs->context);

	return context ? cq_of(context, verbs) : NULL;
}

/* The provider does not know of the paced QPs, and the bell would make it refuse. */
EXPORT int ibv_destroy_cq(struct ibv_cq *verbs)
{
	struct cq *cq = find_cq(verbs);
	struct context *context;
	bool busy;
	int err;

	if (!cq)
		return real()->ibv_destroy_cq(verbs);

	context = cq->context;
	context_lock(context);
	busy = cq->qp_count;
	if (!busy)
		bell_close(&cq->bell);
	context_unlock(context);
	if (busy) {
		errno = EBUSY;
		return EBUSY;
	}

	/* First, as another thread's new CQ may get the same handle at once. */
	cq_unregister(cq);
	err = real()->ibv_destroy_cq(verbs);
	if (!err) {
		cq_free(cq);
		return 0;
	}
	context_lock(context);
	table_set(&context->cqs, verbs->handle, cq);
	context_unlock(context);
	return err;
}

/* With room for the requests under way when cq_is_overfull() begins. What is not used is not touched. */
static int reserve(struct cq *cq, u32 entries)
{
	u32 count = cq->tail - cq->head, size = 2;
	struct completion *ring;

	entries *= 2;
	if (cq->completions && entries <= cq->mask)
		return 0;

	while (size <= entries)
		size *= 2;
	ring = reallocarray(NULL, size, sizeof(*ring));
	if (!ring)
		return ENOMEM;
	for (u32 i = 0; cq->completions && i < count; i++)
		ring[i] = cq->completions[(cq->head + i) & cq->mask];
	free(cq->completions);
	__atomic_store_n(&cq->completions, ring, __ATOMIC_RELAXED);
	cq->mask = size - 1;
	cq->head = 0;
	cq->tail = count;
	return 0;
}

EXPORT int ibv_resize_cq(struct ibv_cq *verbs, int entries)
{
	struct cq *cq = find_cq(verbs);
	int err;

	if (!cq)
		return real()->ibv_resize_cq(verbs, entries);

	context_lock(cq->context);
	engine_run(cq->context);
	err = entries < (int)(cq->tail - cq->head) ? EINVAL : real()->ibv_resize_cq(verbs, entries);
	if (!err && cq->completions)
		err = reserve(cq, verbs->cqe);
	context_unlock(cq->context);
	if (err)
		errno = err;
	return err;
}

/* The thread watches the NIC only for a CQ that has paced QPs. */
static void set_state(struct cq *cq, enum cq_arming arming, u32 qp_count)
{
	cq->context->engine.armed_cqs += (arming && qp_count) - (cq->arming && cq->qp_count);
	cq->arming = arming;
	cq->qp_count = qp_count;
}

int cq_attach(struct cq *cq)
{
	int err = reserve(cq, cq->verbs->cqe);

	if (!err && cq->verbs->channel)
		err = bell_open(&cq->bell, cq->context, cq->verbs);
	if (!err)
		set_state(cq, cq->arming, cq->qp_count + 1);
	return err;
}

void cq_detach(struct cq *cq)
{
	set_state(cq, cq->arming, cq->qp_count - 1);
}

/* A receive may have used up the arming. The bell then raises no event, as is right. */
void cq_raise_event(struct cq *cq)
{
	set_state(cq, CQ_UNARMED, cq->qp_count);
	if (cq->bell.pd)
		bell_ring(&cq->bell, cq->context, cq->verbs);
}

int cq_arm(struct ibv_cq *verbs, int solicited_only)
{
	struct context *context = context_of(verbs->context);
	struct cq *cq = cq_of(context, verbs);
	int err;

	if (!cq || !verbs->channel)
		return context->provider.req_notify_cq(verbs, solicited_only);

	context_lock(context);
	engine_reap(context);
	err = context->provider.req_notify_cq(verbs, solicited_only);
	if (!err)
		set_state(cq,
			  powercc_max(cq->arming, solicited_only ? CQ_ARMED_FOR_ERRORS : CQ_ARMED),
			  cq->qp_count);
	/* ConnectX raises an event for what was there before, and programs have come to rely on it. */
	if (!err && !context->device->software && cq->head != cq->tail)
		cq_notify(cq, cq->completions[(cq->tail - 1) & cq->mask].wc.status);
	/* The program is about to sleep, whichever of its CQs this is. */
	context->engine.polled_ns = 0;
	engine_run(context);
	context_unlock(context);
	return err;
}

void cq_purge(struct cq *cq, u32 qpn)
{
	u32 kept = cq->head;

	for (u32 i = cq->head; i != cq->tail; i++) {
		if (cq->completions[i & cq->mask].wc.qp_num != qpn)
			cq->completions[kept++ & cq->mask] = cq->completions[i & cq->mask];
	}
	cq->tail = kept;
}

static int take_own(struct cq *cq, int most, struct ibv_wc *wcs, u64 *ticks)
{
	u32 count = powercc_min(most, cq->tail - cq->head);
	const struct completion *completion = NULL;

	for (u32 i = 0; i < count; i++) {
		completion = &cq->completions[(cq->head + i) & cq->mask];
		wcs[i] = completion->wc;
	}
	if (!completion)
		return 0;

	*ticks = completion->ticks;
	cq->streak += count;
	cq->head += count;
	if (cq->head == cq->tail) {
		cq->head = 0;
		cq->tail = 0;
	}
	return (int)count;
}

/* Up to the bell, the provider's completions are older than the one that rang it. */
static int take_older(struct cq *cq, provider_poll_fn *poll, int most, struct ibv_wc *wcs)
{
	int count = 0;

	while (count < most && (cq->bell.rung || cq->streak / STREAK_MAX % 2)) {
		if (poll(cq->verbs, 1, wcs + count) != 1) {
			cq->streak = 0;
			break;
		}
		count += bell_hide(&cq->bell, wcs + count, 1);
		cq->streak++;
	}
	return count;
}

static int take_all(struct cq *cq, provider_poll_fn *poll, int most, struct ibv_wc *wcs, u64 *ticks)
{
	int count = take_older(cq, poll, most, wcs);

	count += take_own(cq, most - count, wcs + count, ticks);
	while (count < most) {
		int wanted = most - count, found = poll(cq->verbs, wanted, wcs + count);

		if (found < 0)
			return count ?: found;
		count += cq->bell.depth ? bell_hide(&cq->bell, wcs + count, found) : found;
		if (found < wanted) {
			cq->streak = 0;
			break;
		}
	}
	return count;
}

int cq_merge(struct cq *cq, provider_poll_fn *poll, int most, struct ibv_wc *wcs, u64 *ticks)
{
	struct context *context = cq->context;
	int count;

	/* A program that polls only for the reply moves its request along too. */
	if (most <= 0 || (!__atomic_load_n(&cq->completions, __ATOMIC_RELAXED) &&
			  !__atomic_load_n(&context->engine.waiting_qps, __ATOMIC_RELAXED)))
		return poll(cq->verbs, most, wcs);

	context_lock(context);
	engine_poll(context);
	count = take_all(cq, poll, most, wcs, ticks);
	context_unlock(context);
	return count;
}

int cq_poll(struct ibv_cq *verbs, int most, struct ibv_wc *wcs)
{
	const struct context *context = context_of(verbs->context);
	struct cq *cq = cq_of(context, verbs);
	u64 ticks;

	if (!cq)
		return context->provider.poll_cq(verbs, most, wcs);
	return cq_merge(cq, context->provider.poll_cq, most, wcs, &ticks);
}
