// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "context.h"
#include "control.h"
#include "cq.h"
#include "pages.h"
#include "post.h"
#include "qp.h"
#include "real.h"

struct table contexts;
pthread_mutex_t registry_lock = PTHREAD_MUTEX_INITIALIZER;
struct device *devices;

static void before_fork(void)
{
	struct context *context;

	control_before_fork();
	pthread_mutex_lock(&registry_lock);
	for (u32 key = 0; (context = table_next(&contexts, &key));)
		context_lock(context);
}

static void after_fork(bool in_child)
{
	struct context *context;

	for (u32 key = 0; (context = table_next(&contexts, &key));) {
		if (in_child)
			engine_forked(context);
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
		device->sums.paced_qps = 0;
		memset(device->sums.unpaced_qps, 0, sizeof(device->sums.unpaced_qps));
		device->sums.traffic = (struct process_traffic){};
	}
	after_fork(true);
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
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

/* The provider takes no locks for the QPs of a thread domain, so no thread of ours may post. */
static struct ibv_td *alloc_td(struct ibv_context *verbs, struct ibv_td_init_attr *attr)
{
	struct context *context = context_of(verbs);
	struct ibv_td *td = context->alloc_td(verbs, attr);

	context_lock(context);
	context->single_threaded |= td != NULL;
	context_unlock(context);
	return td;
}

/* The inline functions of verbs.h call through these pointers. */
static void replace_functions(struct ibv_context *verbs)
{
	struct verbs_context *extended = verbs_get_ctx(verbs);

	verbs->ops.post_send = post_send;
	verbs->ops.bind_mw = post_bind_mw;
	verbs->ops.poll_cq = cq_poll;
	verbs->ops.req_notify_cq = cq_arm;
	extended->create_cq_ex = cq_create_ex;
	extended->create_qp_ex = qp_create_ex;
	extended->alloc_td = alloc_td;
}

static bool is_set_to_one(const char *variable)
{
	return !strcmp(getenv(variable) ?: "", "1");
}

static struct context *context_create(struct ibv_context *verbs)
{
	const struct verbs_context *extended = verbs_get_ctx(verbs);
	struct device *device = find_device(verbs);
	struct context *context = device && extended ? calloc_pages(sizeof(*context)) : NULL;

	if (!context)
		return NULL;

	pthread_mutex_init(&context->lock, NULL);
	context->verbs = verbs;
	context->device = device;
	context->provider = verbs->ops;
	context->create_cq_ex = extended->create_cq_ex;
	context->create_qp_ex = extended->create_qp_ex;
	context->alloc_td = extended->alloc_td;
	context->single_threaded = is_set_to_one("MLX5_SINGLE_THREADED");
	if (peers_init(&context->peers) || table_set(&contexts, verbs->cmd_fd, context)) {
		peers_free(&context->peers);
		free(context);
		return NULL;
	}
	replace_functions(verbs);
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
	struct ibv_context *verbs = real()->ibv_open_device(device);

	if (verbs)
		context_adopt(verbs);
	return verbs;
}

/* A program may close a device with its QPs and CQs still there. */
static void context_free(struct context *context)
{
	struct qp *qp;
	struct cq *cq;

	pthread_mutex_lock(&registry_lock);
	table_set(&contexts, context->verbs->cmd_fd, NULL);
	engine_stop(context);
	for (u32 key = 0; (qp = qp_next(context, &key));)
		qp_free(qp);
	pthread_mutex_unlock(&registry_lock);

	for (u32 key = 0; (cq = table_next(&context->cqs, &key));)
		cq_free(cq);
	private_cqs_free(context);
	peers_free(&context->peers);
	table_free(&context->qps);
	table_free(&context->cqs);
	free(context);
	control_update();
}

EXPORT int ibv_close_device(struct ibv_context *verbs)
{
	struct context *context = context_of(verbs);

	if (context)
		context_free(context);
	return real()->ibv_close_device(verbs);
}
