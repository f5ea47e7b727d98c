/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The library's side of a device context.
 *
 *	ibv_post_send -> send_queue -> the provider's QP -> the provider's CQ -> ibv_poll_cq
 *	                     ^                                      |
 *	                     '---------- peer (the law) <-----------'
 *
 * The provider's objects stay as it made them. The program's CQ is only larger, and its polls leave
 * out the completions of segments. A pacer moves the segments along, in the program's own calls or in
 * the context's thread.
 *
 * Locks are taken in this order: registry_lock, a context's, a pacer's, and then a channel's or the
 * thread's.
 */
#ifndef VERBS_CONTEXT_H
#define VERBS_CONTEXT_H

#include <pthread.h>

#include "../loader/real.h"
#include "../pacing/pacer_thread.h"
#include "../support/table.h"
#include "device.h"

/* It lives from the opening of the program's context to its closing. */
struct context {
	/* These are constant. */
	struct ibv_context *verbs;
	struct device *device;
	struct real real;
	struct verbs_context provider; /* for its functions */
	bool inherited; /* through fork() */

	bool module_paces; /* written under registry_lock, and read without it */
	struct pacer_thread thread;

	/* Guards the rest. The tables are also read without it. */
	pthread_mutex_t lock;
	int cancel_state; /* of the thread that holds it */
	struct pacer *pacers;
	struct pacer *free_pacers;
	void *lockless_pds; /* for tsearch(): parent domains that have a thread domain */
	struct table qps; /* by handle */
	struct table cqs; /* by handle */
	struct table channels; /* by descriptor */
};

static inline void context_lock(struct context *context)
{
	pthread_mutex_lock(&context->lock);
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &context->cancel_state);
}

static inline void context_unlock(struct context *context)
{
	pthread_setcancelstate(context->cancel_state, NULL);
	pthread_mutex_unlock(&context->lock);
}

/* By cmd_fd. Writers hold registry_lock. */
extern struct table contexts;

/* Guards @contexts, @devices and their sums. No paced QP is freed without it. */
extern pthread_mutex_t registry_lock;
extern struct device *devices;

/* Set while the provider makes an object. ionic then calls the context's functions, which are ours. */
extern __thread bool provider_is_creating;

/* Never NULL for a context whose functions have been replaced. */
static inline struct context *context_of(const struct ibv_context *verbs)
{
	return table_get(&contexts, verbs->cmd_fd);
}

/* As context_of(), but it takes on one that is new, such as from ibv_import_device(). */
struct context *context_adopt(struct ibv_context *verbs);

/* Also for a context that the library has had no memory for. */
static inline struct real real_of(const struct ibv_context *verbs)
{
	const struct context *context = context_of(verbs);

	return context ? context->real : real_find(verbs->device);
}

/* As table_set(), under the lock. */
int context_set(struct context *context, struct table *table, u32 key, void *value);

/* Whether the provider takes no locks for the objects of @pd, so that no thread of ours may use them. */
bool context_is_lockless(struct context *context, const struct ibv_pd *pd);

#endif
