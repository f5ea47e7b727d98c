// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/clock.h>

#include "../completion/polling.h"
#include "../completion/segments.h"
#include "../pacing/route.h"
#include "../send/batch.h"
#include "../status/status_qp.h"
#include "dscp.h"

/* A shorter send queue could not hold the segments of a window. */
#define DEPTH_MIN 32

/* How long ibv_modify_qp() waits for cut requests, which a peer that has gone never completes. */
#define DRAIN_WAIT_NS (5 * NSEC_PER_SEC)

/* What ibv_create_qp_ex() may be asked for. */
#define KNOWN_ATTRIBUTES \
	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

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

static void pass_untouched(struct context *context, struct ibv_qp *verbs,
			   enum process_reason reason)
{
	pthread_mutex_lock(&registry_lock);
	device_count_unpaced(context->device, reason);
	pthread_mutex_unlock(&registry_lock);
	context_set(context, &context->qps, verbs->handle, &unpaced);
}

static u64 send_ops_of(const struct ibv_qp_init_attr_ex *attr)
{
	return attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS ? attr->send_ops_flags : 0;
}

static enum process_reason verdict_of_cq(struct cq *cq)
{
	enum process_reason verdict;

	if (!cq)
		return PROCESS_REASON_direct_verbs;
	pacer_lock(cq->pacer);
	verdict = cq->verdict;
	pacer_unlock(cq->pacer);
	return verdict;
}

static enum process_reason judge(struct context *context, const struct ibv_qp_init_attr_ex *attr,
				 const struct qp_maker *maker)
{
	if (maker->verdict != PACED)
		return maker->verdict;
	if (attr->qp_type != IBV_QPT_RC)
		return PROCESS_REASON_not_rc;
	if (context->device->verdict != PACED)
		return context->device->verdict;
	if (device_is_paced_by_module(context->device))
		return PROCESS_REASON_module;
	if (!attr->send_cq || !attr->cap.max_send_wr || attr->comp_mask & ~KNOWN_ATTRIBUTES ||
	    send_ops_of(attr) & ~BATCH_OPERATIONS)
		return PROCESS_REASON_unsupported;
	if (context_is_lockless(context, attr->pd))
		return PROCESS_REASON_single_threaded;
	return verdict_of_cq(cq_of(context, attr->send_cq));
}

static void free_memory(struct qp *qp)
{
	batch_free(qp->batch);
	send_queue_free(&qp->sq);
	free(qp);
}

static int join_cq(struct qp *qp)
{
	int err;

	pacer_lock(qp->pacer);
	err = cq_add_qp(qp->cq, qp);
	/* The last QP with this index may have left its wr_ids in the CQ. */
	qp->sq.head = qp->born_ns;
	qp->sq.tail = qp->sq.head;
	qp->sq.signalled_end = qp->sq.head;
	pacer_unlock(qp->pacer);
	return err;
}

/* ibv_qp_to_qp_ex() cannot tell: on Broadcom's older provider it reads past the QP. */
static bool is_extended(const struct context *context, const struct ibv_qp_init_attr_ex *attr)
{
	return attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS ||
	       context->device->provider->all_extended;
}

/* Returns 0 or an errno. The provider's QP works either way. */
static int adopt(struct context *context, struct ibv_qp *verbs,
		 const struct ibv_qp_init_attr_ex *attr)
{
	struct qp *qp = calloc(1, sizeof(*qp));
	static u32 ids;

	if (!qp)
		return ENOMEM;

	qp->verbs = verbs;
	qp->context = context;
	qp->cq = cq_of(context, attr->send_cq);
	qp->recv_cq = cq_of(context, attr->recv_cq);
	qp->pacer = qp->cq->pacer;
	qp->peer = &qp->pacer->peers.none;
	qp->qpn = verbs->qp_num;
	qp->born_ns = clock_ns();
	/* The flags of the operations are the bits of their opcodes. */
	qp->sq.opcodes = context->device->provider->opcodes | send_ops_of(attr);
	qp->sq.lenient_opcodes = context->device->provider->strict ? 0 : qp->sq.opcodes;
	if (send_queue_init(&qp->sq, &attr->cap, attr->sq_sig_all) || pacer_thread_start(context) ||
	    (is_extended(context, attr) && batch_init(qp)) ||
	    context_set(context, &context->qps, verbs->handle, NULL) || join_cq(qp)) {
		free_memory(qp);
		return ENOMEM;
	}

	batch_install(qp);
	pthread_mutex_lock(&registry_lock);
	context->device->sums.paced_qps++;
	qp->id = ++ids;
	context_set(context, &context->qps, verbs->handle, qp);
	pthread_mutex_unlock(&registry_lock);
	return 0;
}

static struct ibv_qp *make(struct context *context, struct ibv_qp_init_attr_ex *attr,
			   const struct qp_maker *maker)
{
	struct ibv_qp *verbs;

	provider_is_creating = true;
	verbs = maker->create(context, attr, maker);
	provider_is_creating = false;
	return verbs;
}

struct ibv_qp *qp_create(struct context *context, struct ibv_qp_init_attr_ex *attr,
			 const struct qp_maker *maker)
{
	enum process_reason reason = judge(context, attr, maker);
	const struct ibv_qp_cap wanted = attr->cap;
	struct ibv_qp *verbs = NULL;

	if (reason == PACED) {
		attr->cap.max_send_wr = powercc_max(wanted.max_send_wr, DEPTH_MIN);
		verbs = make(context, attr, maker);
		if (verbs && !adopt(context, verbs, attr))
			return verbs;
		reason = PROCESS_REASON_resources;
	}
	if (!verbs) {
		attr->cap = wanted;
		verbs = make(context, attr, maker);
	}
	if (verbs)
		pass_untouched(context, verbs, reason);
	return verbs;
}

static struct ibv_qp *make_extended(struct context *context, struct ibv_qp_init_attr_ex *attr,
				    const struct qp_maker *maker)
{
	(void)maker;
	return context->provider.create_qp_ex(context->verbs, attr);
}

struct ibv_qp *qp_create_ex(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr)
{
	static const struct qp_maker maker = { make_extended, PACED };
	struct context *context = context_of(verbs);

	return provider_is_creating ? make_extended(context, attr, &maker) :
				      qp_create(context, attr, &maker);
}

static struct ibv_qp *make_plain(struct context *context, struct ibv_qp_init_attr_ex *attr,
				 const struct qp_maker *maker)
{
	(void)maker;
	return context->real.ibv_create_qp(attr->pd, (struct ibv_qp_init_attr *)attr);
}

EXPORT struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	static const struct qp_maker maker = { make_plain, PACED };
	struct context *context = context_adopt(pd->context);
	struct ibv_qp_init_attr_ex extended = {};
	struct ibv_qp *verbs;

	if (!context || provider_is_creating)
		return real_of(pd->context).ibv_create_qp(pd, attr);

	/* The two begin alike, but the shorter one ends in padding. */
	memcpy(&extended, attr, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
	extended.comp_mask = IBV_QP_INIT_ATTR_PD;
	extended.pd = pd;
	verbs = qp_create(context, &extended, &maker);
	attr->cap = extended.cap;
	return verbs;
}

void qp_release(struct qp *qp)
{
	struct device *device = qp->context->device;

	if (qp->released)
		return;
	device->sums.paced_qps -= !qp->context->inherited;
	device_count_unpaced(device, PROCESS_REASON_direct_verbs);

	pacer_lock(qp->pacer);
	qp->released = true;
	route_forget(qp);
	send_queue_hurry(qp, U32_MAX);
	if (!qp->sq.first)
		batch_uninstall(qp);
	pacer_unlock(qp->pacer);
}

/* A provider may set its own functions anew with each state, as mlx5 does. */
int qp_modify_provider(struct qp *qp, struct ibv_qp_attr *attr, int mask)
{
	int err = qp->context->real.ibv_modify_qp(qp->verbs, attr, mask);

	batch_install(qp);
	return err;
}

/* Hardware providers take a QP's completions out of its CQs, so those put aside have to go too. */
static void purge(struct context *context, struct cq *const cqs[2], u32 qpn)
{
	for (int i = 0; i < 2 && !context->device->provider->software; i++) {
		if (!cqs[i])
			continue;
		pacer_lock(cqs[i]->pacer);
		cq_purge(cqs[i], qpn);
		pacer_unlock(cqs[i]->pacer);
	}
}

/* The NIC stops before any segment that it has not begun, so those of cut requests have to end first. */
static void finish_cut_requests(struct qp *qp)
{
	u64 deadline_ns = pacer_now_ns(qp->pacer) + DRAIN_WAIT_NS;

	send_queue_hurry(qp, qp->sq.first && qp->sq.first->sent_bytes);
	while (segments_has_cut(qp) && cq_is_filtered(qp->cq) &&
	       pacer_now_ns(qp->pacer) < deadline_ns) {
		pacer_unlock(qp->pacer);
		lock_pause();
		pacer_lock(qp->pacer);
		poll_aside(qp->cq);
	}
}

/*
 * Before the QP goes to @state. The provider's calls may take long, or wait for the program, so they
 * are made without the lock. irdma does not flush all that is posted after an error.
 */
static void pause_qp(struct qp *qp, enum ibv_qp_state state)
{
	pacer_lock(qp->pacer);
	qp->sq.paused = true;
	qp->drained = false;
	send_queue_hurry(qp, state == IBV_QPS_ERR ? U32_MAX : 0);
	if (state == IBV_QPS_SQD && qp->verbs->state == IBV_QPS_RTS)
		finish_cut_requests(qp);
	pacer_unlock(qp->pacer);
}

static void resume_qp(struct qp *qp)
{
	pacer_now_ns(qp->pacer);
	qp->drained = qp->verbs->state == IBV_QPS_SQD;
	qp->sq.paused = qp->drained;
	send_queue_update(qp);
	pacer_run(qp->pacer);
}

/* Soft-RoCE leaves the completions in the CQ, where their wr_ids would no longer be understood. */
static void forget_work(struct qp *qp)
{
	struct cq *cq = qp->cq;

	while (qp->context->device->provider->software && !poll_aside(cq)) {
		pacer_unlock(qp->pacer);
		lock_pause();
		pacer_lock(qp->pacer);
	}
	segments_clear(qp);
	route_forget(qp);
}

static int modify_paced(struct qp *qp, struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state state = mask & IBV_QP_STATE ? attr->qp_state : qp->verbs->state;
	bool connects = false;
	struct batch *batch;
	struct route route;
	u32 reads_max;
	int err;

	pause_qp(qp, state);
	/* Only a QP that stays ready to send can have another thread in the middle of a batch. */
	batch = state == IBV_QPS_RTS && qp->verbs->state == state ? qp->batch : NULL;
	batch_lock(batch);
	err = qp_modify_provider(qp, attr, mask);
	batch_unlock(batch);
	if (!err && mask & IBV_QP_AV)
		qp->path = attr->ah_attr;
	if (!err && state == IBV_QPS_RTS)
		connects = !route_query(qp, &route, &reads_max);

	pacer_lock(qp->pacer);
	if (!err && state == IBV_QPS_RESET)
		forget_work(qp);
	else if (!err && state == IBV_QPS_ERR)
		route_forget(qp);
	else if (connects && !qp->released)
		route_take(qp, &route, reads_max);
	resume_qp(qp);
	pacer_unlock(qp->pacer);
	return err;
}

EXPORT int ibv_modify_qp(struct ibv_qp *verbs, struct ibv_qp_attr *attr, int mask)
{
	struct context *context = context_adopt(verbs->context);
	struct cq *cqs[] = { cq_of(context, verbs->send_cq), cq_of(context, verbs->recv_cq) };
	struct qp *qp = qp_of(context, verbs);
	struct ibv_qp_attr marked;
	int err;

	if (!context || provider_is_creating)
		return real_of(verbs->context).ibv_modify_qp(verbs, attr, mask);

	attr = dscp_mark_qp(context, attr, mask, &marked);

	/* This is where a QP first shows that has been made past the library. */
	if (verbs->handle < TABLE_KEYS && !table_get(&context->qps, verbs->handle))
		pass_untouched(context, verbs,
			       context->device->verdict == PACED ? PROCESS_REASON_direct_verbs :
								   context->device->verdict);
	err = qp ? modify_paced(qp, attr, mask) : context->real.ibv_modify_qp(verbs, attr, mask);
	if (!err && mask & IBV_QP_STATE && attr->qp_state == IBV_QPS_RESET)
		purge(context, cqs, verbs->qp_num);
	return err;
}

void qp_free(struct qp *qp)
{
	pacer_lock(qp->pacer);
	segments_clear(qp);
	route_forget(qp);
	status_add_qp(&qp->context->device->sums, qp, qp->pacer->now_ns);
	cq_remove_qp(qp->cq, qp);
	pacer_unlock(qp->pacer);
	free_memory(qp);
}

static int destroy_paced(struct qp *qp)
{
	struct context *context = qp->context;
	u32 handle = qp->verbs->handle;
	int err;

	pause_qp(qp, IBV_QPS_RESET);
	/* First, as another thread's new QP may get the same handle at once. */
	context_set(context, &context->qps, handle, NULL);
	err = context->real.ibv_destroy_qp(qp->verbs);
	if (err)
		context_set(context, &context->qps, handle, qp);

	pacer_lock(qp->pacer);
	if (err)
		resume_qp(qp);
	else
		forget_work(qp);
	pacer_unlock(qp->pacer);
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
	struct cq *cqs[] = { cq_of(context, verbs->send_cq), cq_of(context, verbs->recv_cq) };
	struct qp *qp = qp_of(context, verbs);
	u32 qpn = verbs->qp_num;
	int err;

	if (!context)
		return real_of(verbs->context).ibv_destroy_qp(verbs);

	if (table_get(&context->qps, verbs->handle) == &unpaced)
		context_set(context, &context->qps, verbs->handle, NULL);
	err = qp ? destroy_paced(qp) : context->real.ibv_destroy_qp(verbs);
	if (!err)
		purge(context, cqs, qpn);
	return err;
}
