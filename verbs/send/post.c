// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../pacing/watchdog.h"
#include "post.h"

static __attribute__((noinline)) void begin_activity(struct qp *qp)
{
	struct pacer *pacer = qp->pacer;
	u64 now_ns = pacer_now_ns(pacer);

	qp->first_post_ns = qp->first_post_ns ?: now_ns;
	if (pacer->wake_ns == U64_MAX)
		pacer_thread_wake_by(pacer, now_ns + WATCHDOG_GAP_NS);
}

static inline int post_list(struct qp *qp, struct ibv_send_wr *wr, u32 least,
			    struct ibv_send_wr **bad)
{
	struct pacer *pacer = qp->pacer;
	int err;

	pacer_lock(pacer);
	if (!qp->first_post_ns || pacer->wake_ns == U64_MAX)
		begin_activity(qp);
	if (qp->released && !qp->sq.first && wr && wr->opcode != OPCODE_BIND_TYPE_1)
		err = qp->context->provider.context.ops.post_send(qp->verbs, wr, bad);
	else
		err = send_queue_post(qp, wr, least, bad);
	pacer_run(pacer);
	pacer_unlock(pacer);
	return err;
}

int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr, struct ibv_send_wr **bad)
{
	const struct context *context = context_of(verbs->context);
	struct qp *qp = qp_of(context, verbs);

	return qp ? post_list(qp, wr, 1, bad) :
		    context->provider.context.ops.post_send(verbs, wr, bad);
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
		return context->provider.context.ops.bind_mw(verbs, window, bind);

	err = post_all(qp, &wr, 1);
	if (err)
		errno = err;
	else
		window->rkey = ibv_inc_rkey(window->rkey);
	return err;
}
