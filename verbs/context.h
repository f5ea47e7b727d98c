/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The library's side of a device context. Its @lock guards it, and all its QPs, CQs and peers.
 *
 *	ibv_post_send -> send_queue -> the provider's QP -> private CQ -> cq -> ibv_poll_cq
 *	                     ^                                   |
 *	                     '------ peer (the law) <------------'
 *
 * engine.c moves all of that along, in the program's own calls or in a thread.
 */
#ifndef VERBS_CONTEXT_H
#define VERBS_CONTEXT_H

#include <pthread.h>

#include "device.h"
#include "engine.h"
#include "peer.h"
#include "private_cq.h"
#include "table.h"

/* It lives from the opening of the program's context to its closing. */
struct context {
	pthread_mutex_t lock;
	int cancel_state; /* of the thread that holds it */
	struct engine engine;
	struct private_cqs private_cqs;
	struct peers peers;
	u32 tickets; /* numbers the segments */
	bool module_paces;
	bool single_threaded;

	/* These are constant. */
	struct ibv_context *verbs;
	struct device *device;
	struct ibv_context_ops provider;
	struct ibv_cq_ex *(*create_cq_ex)(struct ibv_context *verbs,
					  struct ibv_cq_init_attr_ex *attr);
	struct ibv_qp *(*create_qp_ex)(struct ibv_context *verbs, struct ibv_qp_init_attr_ex *attr);
	struct ibv_td *(*alloc_td)(struct ibv_context *verbs, struct ibv_td_init_attr *attr);

	/* By handle. */
	struct table qps;
	struct table cqs;
};

/* A software device's doorbell is a write(), at which a thread could be cancelled. */
static inline void context_lock(struct context *context)
{
	pthread_mutex_lock(&context->lock);
	if (context->device->software)
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &context->cancel_state);
}

static inline void context_unlock(struct context *context)
{
	if (context->device->software)
		pthread_setcancelstate(context->cancel_state, NULL);
	pthread_mutex_unlock(&context->lock);
}

/* By cmd_fd. Writers hold registry_lock. */
extern struct table contexts;

/* Guards @contexts, @devices and their sums. It is taken before a context's lock. */
extern pthread_mutex_t registry_lock;
extern struct device *devices;

/* Never NULL for a context whose functions have been replaced. */
static inline struct context *context_of(const struct ibv_context *verbs)
{
	return table_get(&contexts, verbs->cmd_fd);
}

/* As context_of(), but it takes on one that is new, such as from mlx5dv_open_device(). */
struct context *context_adopt(struct ibv_context *verbs);

#endif
