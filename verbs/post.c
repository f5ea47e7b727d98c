// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "post.h"
#include "route.h"

/* iWARP's connection manager makes a QP ready in the kernel, with no call of ibv_modify_qp(). */
static void look_for_route(struct qp *qp)
{
	struct route route;
	u32 reads_max;

	if (!qp->sq.failed && !route_query(qp->verbs, &route, &reads_max))
		route_take(qp, &route, reads_max);
}

/* It looks for room for @count requests before the first, and then for one at a time. */
static inline int post_list(struct qp *qp, struct ibv_send_wr *wr, u32 count,
			    struct ibv_send_wr **bad)
{
	struct context *context = qp->context;
	int err = 0;

	context_lock(context);
	if (!qp->route.link_bps && context->device->iwarp)
		look_for_route(qp);
	for (; wr; wr = wr->next, count = 1) {
		err = send_queue_has_room(qp, count) ? send_queue_post(qp, wr) : ENOMEM;
		if (err) {
			*bad = wr;
			break;
		}
	}
	if (context->engine.waiting_qps || !context->engine.running)
		engine_run(context);
	context_unlock(context);
	return err;
}

int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	const struct context *context = context_of(verbs->context);
	struct qp *qp = qp_of(context, verbs);

	return qp ? post_list(qp, wr, 1, bad) : context->provider.post_send(verbs, wr, bad);
}

int post_all(struct qp *qp, struct ibv_send_wr *wr, u32 count)
{
	struct ibv_send_wr *bad;

	return post_list(qp, wr, count, &bad);
}

/* The provider gets a copy of the window, now or later. The program needs the new key now. */
int post_bind_mw(struct ibv_qp *verbs, struct ibv_mw *window, struct ibv_mw_bind *bind)
{
	const struct context *context = context_of(verbs->context);
	struct qp *qp = qp_of(context, verbs);
	struct ibv_send_wr wr = {
		.wr_id = bind->wr_id,
		.opcode = OPCODE_BIND_TYPE_1,
		.send_flags = bind->send_flags,
		.bind_mw = { .mw = window, .bind_info = bind->bind_info },
	};
	int err;

	if (!qp)
		return context->provider.bind_mw(verbs, window, bind);

	err = post_all(qp, &wr, 1);
	if (err)
		errno = err;
	else
		window->rkey = ibv_inc_rkey(window->rkey);
	return err;
}
