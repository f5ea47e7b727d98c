// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/clock.h>

#include "batch.h"
#include "cq_ex.h"
#include "qp.h"
#include "real.h"
#include "route.h"

/*
 * The segments that a QP may have in flight: as many as it may have requests, but enough for a
 * window, and no more than a private CQ should set aside for it.
 */
#define SLOTS_MIN 32

/* What ibv_create_qp_ex() may be asked for. */
#define KNOWN_ATTRIBUTES \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

#define PACED PROCESS_REASON_COUNT

/* Stands in the table for each QP that has been counted as not paced. */
static struct qp unpaced;

struct qp *qp_next(const struct context *context, u32 *key)
{
	struct qp *qp;

	do {
		qp = table_next(&context->qps, key);
	} while (qp == &unpaced);
	return qp;
}

static void set_in_table(struct context *context, u32 handle, struct qp *qp)
{
	context_lock(context);
	table_set(&context->qps, handle, qp);
	context_unlock(context);
}

/* Returns a number for the QP. */
static u32 count_qp(struct context *context, enum process_reason reason)
{
	struct process_device *sums = &context->device->sums;
	static u32 ids;
	u32 id;

	pthread_mutex_lock(&registry_lock);
	if (reason == PACED)
		sums->paced_qps++;
	else
		sums->unpaced_qps[reason]++;
	id = ++ids;
	pthread_mutex_unlock(&registry_lock);
	return id;
}

static void pass_untouched(struct context *context, struct ibv_qp *verbs,
			   enum process_reason reason)
{
	count_qp(context, reason);
	set_in_table(context, verbs->handle, &unpaced);
}

static struct ibv_qp *provider_create(struct context *context, struct ibv_qp_init_attr_ex *attr)
{
	if (attr->comp_mask == IBV_QP_INIT_ATTR_PD)
		return real()->ibv_create_qp(attr->pd, (struct ibv_qp_init_attr *)attr);
	return context->create_qp_ex(context->verbs, attr);
}

static u64 send_ops_of(const struct ibv_qp_init_attr_ex *attr)
{
	return attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS ? attr->send_ops_flags : 0;
}

/* Sets aside all that the QP needs of the context. Returns PACED, or why not. */
static enum process_reason reserve(struct qp *qp, const struct ibv_qp_init_attr_ex *attr)
{
	struct context *context = qp->context;

	if (context->single_threaded)
		return PROCESS_REASON_single_threaded;
	qp->cq = cq_of(context, attr->send_cq);
	if (!qp->cq || qp->cq->direct)
		return PROCESS_REASON_direct_verbs;
	if (private_cqs_open(context) || engine_start(context))
		return PROCESS_REASON_resources;

	qp->sq.slots = powercc_clamp(attr->cap.max_send_wr, SLOTS_MIN, SEND_QUEUE_SLOTS_MAX);
	qp->private_cq = private_cq_reserve(context, qp->sq.slots);
	if (!qp->private_cq)
		return PROCESS_REASON_resources;
	if (cq_ex_is_reproducible(qp->cq) && !cq_attach(qp->cq))
		return PACED;
	private_cq_release(qp->private_cq, qp->sq.slots);
	return cq_ex_is_reproducible(qp->cq) ? PROCESS_REASON_resources :
					       PROCESS_REASON_unsupported;
}

static void unreserve(struct qp *qp)
{
	cq_detach(qp->cq);
	private_cq_release(qp->private_cq, qp->sq.slots);
}

/*
 * A short send queue is made longer for the segments. The program is still promised the depth that
 * the provider would have given it, which only a trial can tell.
 */
static int create_paced(struct qp *qp, const struct ibv_qp_init_attr_ex *wanted)
{
	struct ibv_qp_init_attr_ex attr = *wanted;
	u32 depth = 0;

	if (wanted->cap.max_send_wr < SLOTS_MIN) {
		struct ibv_qp *trial = provider_create(qp->context, &attr);

		if (!trial)
			return -1;
		depth = attr.cap.max_send_wr;
		real()->ibv_destroy_qp(trial);
		attr = *wanted;
		attr.cap.max_send_wr = SLOTS_MIN;
	}

	attr.send_cq = qp->private_cq->verbs;
	qp->verbs = provider_create(qp->context, &attr);
	if (!qp->verbs)
		return -1;
	attr.cap.max_send_wr = depth ?: attr.cap.max_send_wr;
	if (send_queue_init(&qp->sq, &attr.cap, attr.sq_sig_all) ||
	    (send_ops_of(wanted) && batch_init(qp))) {
		real()->ibv_destroy_qp(qp->verbs);
		return -1;
	}
	return 0;
}

static void free_memory(struct qp *qp)
{
	batch_free(qp->batch);
	send_queue_free(&qp->sq);
	free(qp);
}

static int publish(struct qp *qp)
{
	struct context *context = qp->context;
	int err;

	context_lock(context);
	err = table_set(&context->qps, qp->verbs->handle, qp);
	/* The private CQ may be new, and the program's armed. */
	engine_run(context);
	context_unlock(context);
	if (err)
		real()->ibv_destroy_qp(qp->verbs);
	else
		qp->verbs->send_cq = qp->cq->verbs;
	return err;
}

static enum process_reason judge(const struct context *context,
				 const struct ibv_qp_init_attr_ex *attr)
{
	if (attr->qp_type != IBV_QPT_RC)
		return PROCESS_REASON_not_rc;
	if (!context->device->enabled)
		return PROCESS_REASON_disabled;
	if (device_is_paced_by_module(context->device))
		return PROCESS_REASON_module;
	if (!attr->send_cq || !attr->cap.max_send_wr || attr->comp_mask & ~KNOWN_ATTRIBUTES ||
	    send_ops_of(attr) & ~BATCH_OPERATIONS)
		return PROCESS_REASON_unsupported;
	return PACED;
}

/* Returns NULL with the @reason, and the caller then creates the QP as the program has asked. */
static struct ibv_qp *try_paced(struct context *context, struct ibv_qp_init_attr_ex *attr,
				enum process_reason *reason)
{
	struct qp *qp = calloc(1, sizeof(*qp));

	*reason = PROCESS_REASON_resources;
	if (!qp)
		return NULL;

	qp->context = context;
	qp->peer = &context->peers.none;
	qp->born_ns = clock_ns();
	context_lock(context);
	*reason = reserve(qp, attr);
	context_unlock(context);

	if (*reason == PACED && (create_paced(qp, attr) || publish(qp))) {
		context_lock(context);
		unreserve(qp);
		context_unlock(context);
		*reason = PROCESS_REASON_resources;
	}
	if (*reason != PACED) {
		free_memory(qp);
		return NULL;
	}

	qp->id = count_qp(context, PACED);
	attr->cap = qp->sq.cap;
	return qp->verbs;
}

static struct ibv_qp *create(struct context *context, struct ibv_qp_init_attr_ex *attr)
{
	enum process_reason reason = judge(context, attr);
	struct ibv_qp *verbs = reason == PACED ? try_paced(context, attr, &reason) : NULL;

	if (verbs)
		return verbs;
	verbs = provider_create(context, attr);
	if (verbs)
		pass_untouched(context, verbs, reason);
	return verbs;
}

struct ibv_qp *qp_create_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr)
{
	return create(context_of(verbs), attr);
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct context *context = context_adopt(pd->context);
	struct ibv_qp_init_attr_ex extended = {};
	struct ibv_qp *verbs;

	if (!context)
		return real()->ibv_create_qp(pd, attr);

	/* The two begin alike, but the shorter one ends in padding. */
	memcpy(&extended, attr, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
	extended.comp_mask = IBV_QP_INIT_ATTR_PD;
	extended.pd = pd;
	verbs = create(context, &extended);
	attr->cap = extended.cap;
	return verbs;
}

/* Hardware providers take a QP's completions out of the CQ, and Soft-RoCE leaves them. */
static void forget_work(struct qp *qp, u32 qpn)
{
	send_queue_clear(qp);
	route_forget(qp);
	if (!qp->context->device->software)
		cq_purge(qp->cq, qpn);
}

/* The provider's calls may take long, or wait for the program, so they are made without the lock. */
static void pause_qp(struct qp *qp)
{
	context_lock(qp->context);
	send_queue_pause(qp, true);
	engine_reap(qp->context);
	context_unlock(qp->context);
}

static void resume_qp(struct qp *qp)
{
	send_queue_pause(qp, qp->verbs->state == IBV_QPS_SQD);
	engine_run(qp->context);
}

static int modify_paced(struct qp *qp, struct ibv_qp_attr *attr, int mask)
{
	bool resets = mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET;
	bool connects = false;
	struct ibv_qp *verbs = qp->verbs;
	struct route route;
	u32 reads_max;
	int err;

	pause_qp(qp);
	/* A reset makes the provider clean the CQ that it finds here. */
	if (resets)
		verbs->send_cq = qp->private_cq->verbs;
	err = real()->ibv_modify_qp(verbs, attr, mask);
	if (resets)
		verbs->send_cq = qp->cq->verbs;
	if (!err && verbs->state == IBV_QPS_RTS)
		connects = !route_query(verbs, &route, &reads_max);

	context_lock(qp->context);
	if (!err && resets)
		forget_work(qp, verbs->qp_num);
	else if (!err && verbs->state == IBV_QPS_ERR)
		send_queue_fail(qp);
	else if (connects)
		route_take(qp, &route, reads_max);
	resume_qp(qp);
	context_unlock(qp->context);
	return err;
}

/* This is where a QP first shows that mlx5dv_create_qp() or the like has made. */
EXPORT int ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask)
{
	struct context *context = context_adopt(verbs->context);
	struct qp *qp = context ? qp_of(context, verbs) : NULL;

	if (qp)
		return modify_paced(qp, attr, mask);
	if (context && verbs->handle < TABLE_KEYS && !table_get(&context->qps, verbs->handle))
		pass_untouched(context, verbs, PROCESS_REASON_direct_verbs);
	return real()->ibv_modify_qp(verbs, attr, mask);
}

EXPORT int ibv_query_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask,
			struct ibv_qp_init_attr *init)
{
	const struct context *context = context_of(verbs->context);
	const struct qp *qp = context ? qp_of(context, verbs) : NULL;
	int err = real()->ibv_query_qp(verbs, attr, mask, init);

	if (!err && qp) {
		attr->cap.max_send_wr = qp->sq.cap.max_send_wr;
		init->cap.max_send_wr = qp->sq.cap.max_send_wr;
	}
	return err;
}

void qp_free(struct qp *qp)
{
	struct context *context = qp->context;

	context_lock(context);
	send_queue_clear(qp);
	route_forget(qp);
	unreserve(qp);
	context_unlock(context);
	traffic_add(&context->device->sums.traffic, &qp->traffic);
	free_memory(qp);
}

/* It leaves the table first, as another thread's new QP may get the same handle at once. */
static int destroy_paced(struct qp *qp)
{
	struct context *context = qp->context;
	struct ibv_qp *verbs = qp->verbs;
	u32 qpn = verbs->qp_num;
	int err;

	pause_qp(qp);
	set_in_table(context, verbs->handle, NULL);
	verbs->send_cq = qp->private_cq->verbs;
	err = real()->ibv_destroy_qp(verbs);

	context_lock(context);
	if (err) {
		verbs->send_cq = qp->cq->verbs;
		table_set(&context->qps, verbs->handle, qp);
		resume_qp(qp);
	} else {
		forget_work(qp, qpn);
	}
	context_unlock(context);
	if (err)
		return err;

	pthread_mutex_lock(&registry_lock);
	qp_free(qp);
	pthread_mutex_unlock(&registry_lock);
	return 0;
}

EXPORT int ibv_destroy_qp(struct ibv_qp *verbs)
{
	struct context *context = context_of(verbs->context);
	struct qp *qp = context ? qp_of(context, verbs) : NULL;

	if (qp)
		return destroy_paced(qp);
	if (context && table_get(&context->qps, verbs->handle) == &unpaced)
		set_in_table(context, verbs->handle, NULL);
	return real()->ibv_destroy_qp(verbs);
}
