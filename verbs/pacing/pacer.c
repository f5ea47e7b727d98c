// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/clock.h>

#include "../completion/polling.h"
#include "../objects/qp.h"
#include "../support/pages.h"

/*
 * The thread looks for completions this often in an RTT, or in the time since the last one if that is
 * longer. The bounds keep its CPU time low, and the wait of a QP that was stuck short.
 */
#define LOOKS_PER_RTT 16
#define LOOK_GAP_MIN_NS (20 * NSEC_PER_USEC)
#define LOOK_GAP_MAX_NS (10 * NSEC_PER_MSEC)

static struct pacer *pacer_create(struct context *context)
{
	struct pacer *pacer = calloc_pages(sizeof(*pacer));

	if (!pacer || peers_init(&pacer->peers)) {
		free(pacer);
		return NULL;
	}
	pacer->may_be_cancelled = context->device->provider->software;
	pacer->wake_ns = U64_MAX;
	pacer->context = context;
	pacer->clock = context->device->clock;
	pacer->next = context->pacers;
	context->pacers = pacer;
	return pacer;
}

int pacer_attach(struct context *context, struct cq *cq)
{
	struct pacer *pacer = context->free_pacers;

	if (pacer)
		context->free_pacers = pacer->next_free;
	cq->pacer = pacer ?: pacer_create(context);
	if (!cq->pacer)
		return ENOMEM;

	pacer_lock(cq->pacer);
	cq->next = cq->pacer->cqs;
	cq->pacer->cqs = cq;
	pacer_unlock(cq->pacer);
	return 0;
}

void pacer_detach(struct cq *cq)
{
	struct pacer *pacer = cq->pacer;
	struct context *context = pacer->context;
	struct cq **link = &pacer->cqs;

	pacer_lock(pacer);
	while (*link != cq)
		link = &(*link)->next;
	*link = cq->next;
	pacer_unlock(pacer);
	pacer->next_free = context->free_pacers;
	context->free_pacers = pacer;
}

void pacers_free(struct context *context)
{
	while (context->pacers) {
		struct pacer *pacer = context->pacers;

		context->pacers = pacer->next;
		peers_free(&pacer->peers);
		free(pacer);
	}
}

u64 pacer_now_ns(struct pacer *pacer)
{
	pacer->now_ns = clock_ns();
	return pacer->now_ns;
}

/* The clock has been read. A post may take long on Soft-RoCE. */
static void release(struct pacer *pacer)
{
	struct deadline *first;

	while ((first = peers_first(&pacer->peers)) && first->due_ns <= pacer->now_ns) {
		if (first->is_lane)
			send_queue_release(container_of(first, struct lane, deadline));
		else
			send_queue_update(container_of(first, struct qp, sq.cap_deadline));
		pacer->progress_ns = pacer_now_ns(pacer);
	}
}

static u64 base_rtt_ns(const struct deadline *deadline)
{
	const struct lane *lane =
		deadline->is_lane ?
			container_of(deadline, struct lane, deadline) :
			qp_waiting_lane(container_of(deadline, struct qp, sq.cap_deadline));
	const struct powercc_pacer *shared = &lane->segmenter.pacer;

	return powercc_pacer_has_rtt(shared) ? shared->law.base_rtt_ns : 0;
}

static u64 next_look_ns(const struct pacer *pacer, const struct deadline *first)
{
	u64 rtt_ns = first ? base_rtt_ns(first) : 0;
	u64 gap_ns = powercc_max(rtt_ns, pacer->now_ns - pacer->progress_ns) / LOOKS_PER_RTT;

	return pacer->now_ns + powercc_clamp(gap_ns, LOOK_GAP_MIN_NS, LOOK_GAP_MAX_NS);
}

static void plan(struct pacer *pacer)
{
	const struct deadline *first = peers_first(&pacer->peers);
	u64 wake_ns = pacer->polled_ns + PACER_POLL_GAP_NS;

	if (wake_ns <= pacer->now_ns) {
		wake_ns = first ? first->due_ns : U64_MAX;
		/* Each completion wakes the thread while the CQ is armed and muted. */
		if (pacer->cqs->next || pacer->cqs->events.wanted != ARMED ||
		    !pacer->cqs->events.muted)
			wake_ns = powercc_min(wake_ns, next_look_ns(pacer, first));
	}
	if (wake_ns < pacer->wake_ns)
		pacer_thread_wake_by(pacer, wake_ns);
}

static void reap_others(struct pacer *pacer, const struct cq *emptied)
{
	for (struct cq *cq = pacer->cqs; cq; cq = cq->next) {
		if (cq != emptied && cq->awaited && cq_is_filtered(cq))
			poll_aside(cq);
		else if (cq != emptied && pacer_needs_clock(pacer))
			cq->emptied_ns = pacer_now_ns(pacer);
	}
}

static void follow_up(struct pacer *pacer)
{
	release(pacer);
	if (pacer->waiting_qps)
		plan(pacer);
}

void pacer_run_waiting(struct pacer *pacer)
{
	reap_others(pacer, NULL);
	follow_up(pacer);
}

void pacer_poll(struct pacer *pacer, const struct cq *emptied)
{
	reap_others(pacer, emptied);
	pacer->polled_ns = pacer->now_ns;
	follow_up(pacer);
}

void pacer_assist(struct pacer *pacer)
{
	if (!__atomic_load_n(&pacer->waiting_qps, __ATOMIC_RELAXED))
		return;
	pacer_lock(pacer);
	pacer_poll(pacer, NULL);
	pacer_unlock(pacer);
}
