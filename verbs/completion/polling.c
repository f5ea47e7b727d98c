// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "cq_ex.h"
#include "polling.h"
#include "segments.h"

/* What polls of the provider's CQ have brought. */
struct haul {
	int error; /* the provider's, which is negative */
	bool emptied;
	bool deferred;
	bool any; /* of the program's completions */
	bool has_error;
};

/*
 * Polls the provider once, and leaves only the program's completions in @wcs and @extras. Returns
 * their number. With @extras, which only an extended CQ can fill, @most is at most PACER_POLL_MAX.
 */
static inline int fetch(struct cq *cq, int most, struct ibv_wc *wcs,
			struct completion_extras *extras, struct haul *haul)
{
	struct pacer *pacer = cq->pacer;
	int found = extras ? cq_ex_poll(cq, most, wcs, extras) :
			     pacer->context->provider.context.ops.poll_cq(cq->verbs, most, wcs);
	int kept = found > 0 ? found : 0;
	bool clocked = pacer_needs_clock(pacer);

	haul->emptied = found < most;
	haul->error = found < 0 ? found : 0;
	/* After the poll, or a completion might seem to have come before it did. */
	if (clocked)
		pacer_now_ns(pacer);
	if (kept && cq->qp_count) {
		kept = segments_complete(cq, wcs, extras, found);
		pacer->progress_ns = pacer->now_ns;
	}
	if (clocked && haul->emptied)
		cq->emptied_ns = pacer->now_ns;

	haul->any |= kept;
	for (int i = 0; cq->events.wanted && i < kept; i++)
		haul->has_error |= wcs[i].status;
	return kept;
}

static inline void announce(struct cq *cq, const struct haul *haul)
{
	if (haul->any && cq->events.wanted)
		events_note(cq, haul->has_error);
	if (cq->failed_qps)
		segments_flush(cq);
}

static void fetch_aside(struct cq *cq, struct haul *haul)
{
	bool extended = cq->polls_extended || cq->stamped;
	struct completion_extras extras[PACER_POLL_MAX];
	struct ibv_wc *wcs = cq->pacer->wcs;
	int count;

	if (extended && cq_ex_is_read_elsewhere(cq->extended)) {
		cq->extended->deferred = true;
		haul->emptied = true;
		haul->deferred = true;
		pacer_now_ns(cq->pacer);
		return;
	}
	/* The completions stay with the provider. */
	if (cq_reserve(cq, PACER_POLL_MAX)) {
		haul->error = -ENOMEM;
		haul->emptied = true;
		return;
	}

	count = fetch(cq, PACER_POLL_MAX, wcs, extended ? extras : NULL, haul);
	for (int i = 0; i < count; i++) {
		struct completion *completion = &cq->aside[cq->tail++ & cq->mask];

		completion->wc = wcs[i];
		if (cq->polls_extended)
			completion->extras = extras[i];
	}
	cq->unannounced += count;
}

static void fetch_all(struct cq *cq, struct haul *haul)
{
	while (!haul->emptied)
		fetch_aside(cq, haul);
}

bool poll_aside(struct cq *cq)
{
	struct haul haul = {};

	fetch_all(cq, &haul);
	announce(cq, &haul);
	return !haul.deferred;
}

static void drop_taken(struct cq *cq, u32 count)
{
	cq->head += count;
	cq->unannounced = powercc_min(cq->unannounced, cq_aside_count(cq));
	/* That keeps the ring's first entries in the cache. */
	if (cq->head == cq->tail) {
		cq->head = 0;
		cq->tail = 0;
	}
}

static int take_aside(struct cq *cq, int most, struct ibv_wc *wcs)
{
	u32 count = powercc_min(most, cq_aside_count(cq));

	for (u32 i = 0; i < count; i++)
		wcs[i] = cq->aside[(cq->head + i) & cq->mask].wc;
	drop_taken(cq, count);
	return (int)count;
}

static inline void follow_poll(struct cq *cq, const struct haul *haul)
{
	announce(cq, haul);
	if (cq->pacer->waiting_qps)
		pacer_poll(cq->pacer, haul->emptied ? cq : NULL);
}

/* A program that polls only for the reply moves its request along too. */
static inline void assist(const struct cq *cq)
{
	struct pacer *other = __atomic_load_n(&cq->assisted, __ATOMIC_ACQUIRE);

	if (other)
		pacer_assist(other);
}

int poll_cq(struct ibv_cq *verbs, int most, struct ibv_wc *wcs)
{
	const struct context *context = context_of(verbs->context);
	struct cq *cq = cq_of(context, verbs);
	struct haul haul = {};
	int count = 0;

	if (!cq || most <= 0)
		return context->provider.context.ops.poll_cq(verbs, most, wcs);

	pacer_lock(cq->pacer);
	/* ionic forgets to flush if a poll fills its array, which a hidden completion must not do. */
	if (cq->stamped || cq->hidden)
		fetch_all(cq, &haul);
	if (cq_aside_count(cq))
		count = take_aside(cq, most, wcs);
	while (count < most && !haul.emptied)
		count += fetch(cq, most - count, wcs + count, NULL, &haul);
	follow_poll(cq, &haul);
	pacer_unlock(cq->pacer);

	assist(cq);
	return count ?: haul.error;
}

int poll_one(struct cq *cq)
{
	struct haul haul = {};
	bool found;

	pacer_lock(cq->pacer);
	while (!cq_aside_count(cq) && !haul.emptied)
		fetch_aside(cq, &haul);
	follow_poll(cq, &haul);
	found = cq_aside_count(cq);
	if (found) {
		cq_ex_show(cq, &cq->aside[cq->head & cq->mask]);
		drop_taken(cq, 1);
	}
	pacer_unlock(cq->pacer);

	assist(cq);
	return found ? 1 : haul.error;
}

void poll_end(struct cq *cq)
{
	struct cq_ex *extended = cq->extended;

	pacer_lock(cq->pacer);
	extended->is_read = false;
	if (extended->deferred) {
		extended->deferred = false;
		poll_aside(cq);
		events_settle(cq);
		pacer_run(cq->pacer);
	}
	pacer_unlock(cq->pacer);
}
