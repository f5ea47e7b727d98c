/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The peers of the QPs that have one send CQ, and the lock for all of those. So threads with their own
 * CQs share no lock.
 *
 * It takes completions from the NIC, and gives it the segments that are due. The program's own polls
 * do that, as waking a thread would add to each latency. The context's thread takes over while
 * requests wait and the program does not poll.
 */
#ifndef VERBS_PACER_H
#define VERBS_PACER_H

#include "../completion/nic_clock.h"
#include "../objects/context.h"
#include "../support/lock.h"
#include "peer.h"

/* A program that has not polled for this long has stopped. The thread checks as often. */
#define PACER_POLL_GAP_NS (500 * NSEC_PER_USEC)

/* The most requests in one post to the provider. */
#define PACER_LIST_MAX 64

/* The most completions in one poll of the provider's CQ for the library itself. */
#define PACER_POLL_MAX 32

/* It lasts as long as its context, and serves another CQ when its own has gone. */
struct pacer {
	struct lock lock; /* guards the pacer, its peers, its CQs and the QPs that send on them */
	bool may_be_cancelled; /* constant: a post is a write(), at which a thread could be */
	int cancel_state; /* of the thread that holds the lock */

	u32 waiting_qps; /* with requests that the NIC does not have yet; also read without the lock */
	u32 timed_segments; /* in flight */
	u64 now_ns; /* kept fresh only while QPs wait or segments are timed */
	u64 polled_ns; /* when the program last polled while QPs waited */
	u64 progress_ns; /* when a segment last left or completed while QPs waited */
	u64 checked_ns; /* by the watchdog */
	u64 wake_ns; /* when the thread is to run it, or U64_MAX; also read without the lock */

	struct context *context;
	struct cq *cqs;
	struct nic_clock clock;
	struct peers peers;

	struct pacer *next; /* under the context's lock, as is the next */
	struct pacer *next_free;
	struct pacer *next_due; /* under the thread's lock, as is the next */
	bool due;

	struct ibv_send_wr list[PACER_LIST_MAX]; /* for the post that is being made */
	struct ibv_wc wcs[PACER_POLL_MAX]; /* for the poll, which leaves some fields as they are */
};

static inline void pacer_lock(struct pacer *pacer)
{
	lock_take(&pacer->lock);
	if (pacer->may_be_cancelled)
		pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &pacer->cancel_state);
}

static inline void pacer_unlock(struct pacer *pacer)
{
	if (pacer->may_be_cancelled)
		pthread_setcancelstate(pacer->cancel_state, NULL);
	lock_drop(&pacer->lock);
}

/* Gives @cq a pacer, and takes it away. The caller holds the context's lock. Returns 0 or ENOMEM. */
int pacer_attach(struct context *context, struct cq *cq);
void pacer_detach(struct cq *cq);

void pacers_free(struct context *context);

/* For a poll of another CQ, which holds no lock. */
void pacer_assist(struct pacer *pacer);

/* The caller of the rest holds the pacer's lock. */

/* Reads the clock. */
u64 pacer_now_ns(struct pacer *pacer);

static inline bool pacer_needs_clock(const struct pacer *pacer)
{
	return pacer->waiting_qps || pacer->timed_segments;
}

void pacer_run_waiting(struct pacer *pacer);

/* If QPs wait, does all that is to be done now, and has the thread do the rest in time. */
static inline void pacer_run(struct pacer *pacer)
{
	if (pacer->waiting_qps)
		pacer_run_waiting(pacer);
}

/* The same while QPs wait, for a program that polls. It has just emptied @emptied, or that is NULL. */
void pacer_poll(struct pacer *pacer, const struct cq *emptied);

#endif
