// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <search.h>
#include <stdlib.h>

#include "../completion/events.h"
#include "../completion/polling.h"
#include "../send/post.h"
#include "../status/control.h"
#include "../support/pages.h"

struct table contexts;
pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
struct device *devices;
__thread bool provider_is_creating;

static void before_fork(void)
{
	struct context *context;

	control_before_fork();
	pthread_mutex_lock(&registry_lock);
	for (u32 key = 0; (context = table_next(&contexts, &key));) {
		context_lock(context);
		for (struct pacer *pacer = context->pacers; pacer; pacer = pacer->next)
			lock_take(&pacer->lock);
		pthread_mutex_lock(&context->thread.lock);
	}
}

static void after_fork(bool in_child)
{
	struct context *context;

	for (u32 key = 0; (context = table_next(&contexts, &key));) {
		if (in_child) {
			context->inherited = true;
			pacer_thread_forked(context);
		}
		pthread_mutex_unlock(&context->thread.lock);
		for (struct pacer *pacer = context->pacers; pacer; pacer = pacer->next)
			lock_drop(&pacer->lock);
		context_unlock(context);
	}
	pthread_mutex_unlock(&registry_lock);
	control_after_fork(in_child);
}

static void after_fork_in_parent(void)
{
	after_fork(false);
}

/* The sums are the parent's to report. */
static void after_fork_in_child(void)
{
	for (struct device *device = devices; device; device = device->next) {
		struct process_device sums = { .observes = device->sums.observes };

		memcpy(sums.name, device->sums.name, sizeof(sums.name));
		device->sums = sums;
	}
	after_fork(true);
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

int context_set(struct context *context, struct table *table, u32 key, void *value)
{
	int err;

	context_lock(context);
	err = table_set(table, key, value);
	context_unlock(context);
	return err;
}

static int compare_addresses(const void *left, const void *right)
{
	return (left > right) - (left < right);
}

static struct ibv_pd *alloc_parent_domain(struct ibv_context *verbs,
					  struct ibv_parent_domain_init_attr *attr)
{
	struct context *context = context_of(verbs);
	struct ibv_pd *pd = context->provider.alloc_parent_domain(verbs, attr);
	bool listed;

	if (!pd || !attr->td)
		return pd;

	context_lock(context);
	listed = tsearch(pd, &context->lockless_pds, compare_addresses);
	context_unlock(context);
	if (listed)
		return pd;
	context->real.ibv_dealloc_pd(pd);
	errno = ENOMEM;
	return NULL;
}

/* Under the lock, as another thread's new domain may get the same address at once. */
EXPORT int ibv_dealloc_pd(struct ibv_pd *pd)
{
	struct context *context = context_of(pd->context);
	int err;

	if (!context || !context_is_lockless(context, pd))
		return real_of(pd->context).ibv_dealloc_pd(pd);

	context_lock(context);
	err = context->real.ibv_dealloc_pd(pd);
	if (!err)
		tdelete(pd, &context->lockless_pds, compare_addresses);
	context_unlock(context);
	return err;
}

bool context_is_lockless(struct context *context, const struct ibv_pd *pd)
{
	bool found;

	context_lock(context);
	found = tfind(pd, &context->lockless_pds, compare_addresses);
	context_unlock(context);
	return found;
}

static struct device *find_device(struct ibv_context *verbs)
{
	struct device **link = &devices;

	while (*link && strcmp((*link)->sums.name, verbs->device->name) != 0)
		link = &(*link)->next;
	if (!*link)
		*link = device_create(verbs);
	return *link;
}

/* The inline functions of verbs.h call through these pointers. */
static void replace_functions(struct verbs_context *verbs)
{
	verbs->context.ops.post_send = post_send;
	verbs->context.ops.bind_mw = post_bind_mw;
	verbs->context.ops.poll_cq = poll_cq;
	verbs->context.ops.req_notify_cq = events_arm;
	verbs->create_cq_ex = cq_create_ex;
	verbs->create_qp_ex = qp_create_ex;
	verbs->alloc_parent_domain = alloc_parent_domain;
}

static struct context *context_create(struct ibv_context *verbs)
{
	struct verbs_context *extended = verbs_get_ctx(verbs);
	struct device *device = extended ? find_device(verbs) : NULL;
	struct context *context = device ? calloc_pages(sizeof(*context)) : NULL;

	if (!context)
		return NULL;

	pthread_mutex_init(&context->lock, NULL);
	pacer_thread_init(&context->thread);
	context->verbs = verbs;
	context->device = device;
	context->real = real_find(verbs->device);
	/* An older libibverbs has a shorter structure, which ends in the same way. */
	context->provider.context.ops = verbs->ops;
	context->provider.create_cq_ex = extended->create_cq_ex;
	context->provider.create_qp_ex = extended->create_qp_ex;
	context->provider.alloc_parent_domain = extended->alloc_parent_domain;
	if (table_set(&contexts, verbs->cmd_fd, context)) {
		free(context);
		return NULL;
	}
	if (device->verdict == PACED)
		replace_functions(extended);
	return context;
}

struct context *context_adopt(struct ibv_context *verbs)
{
	struct context *context = context_of(verbs);

	if (context)
		return context;

	pthread_mutex_lock(&registry_lock);
	context = context_of(verbs) ?: context_create(verbs);
	pthread_mutex_unlock(&registry_lock);
	control_update();
	return context;
}

EXPORT struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *verbs = real_find(device).ibv_open_device(device);

	if (verbs)
		context_adopt(verbs);
	return verbs;
}

static void leave_to_the_program(void *pd)
{
	(void)pd;
}

/* A program may close a device with its QPs, CQs and channels still there. */
static void context_free(struct context *context)
{
	struct channel *channel;
	struct qp *qp;
	struct cq *cq;

	pthread_mutex_lock(&registry_lock);
	pacer_thread_stop(context);
	table_set(&contexts, context->verbs->cmd_fd, NULL);
	for (u32 key = 0; (qp = qp_next(context, &key));)
		qp_free(qp);
	pthread_mutex_unlock(&registry_lock);

	for (u32 key = 0; (cq = table_next(&context->cqs, &key));)
		cq_free(cq);
	for (u32 key = 0; (channel = table_next(&context->channels, &key));)
		channel_free(channel);
	pacers_free(context);
	tdestroy(context->lockless_pds, leave_to_the_program);
	table_free(&context->qps);
	table_free(&context->cqs);
	table_free(&context->channels);
	free(context);
	control_update();
}

EXPORT int ibv_close_device(struct ibv_context *verbs)
{
	struct context *context = context_of(verbs);
	struct real real = real_of(verbs);

	if (context)
		context_free(context);
	return real.ibv_close_device(verbs);
}
