/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Takes completions from the NIC, and gives it the segments that are due. The program's own polls
 * do that, as waking a thread would add to each latency. The context's thread takes over while the
 * program waits for an event, or has requests waiting and does not poll.
 *
 * Except where it says otherwise, the caller holds the context's lock.
 */
#ifndef VERBS_ENGINE_H
#define VERBS_ENGINE_H

#include <pthread.h>

#include <util/types.h>

/* A program that has not polled for this long has stopped. The thread checks as often. */
#define ENGINE_POLL_GAP_NS (500 * NSEC_PER_USEC)

struct context;

/* All zeroes is one that has not been started. */
struct engine {
	u32 waiting_qps; /* with requests that the NIC does not have yet; also read without the lock */
	u32 timed_segments; /* in flight */
	u32 armed_cqs; /* of the program */

	u64 now_ns; /* kept fresh only while QPs wait or segments are timed */
	u64 reaped_ns; /* when the private CQs were last found empty */
	u64 polled_ns; /* when the program last polled while QPs waited */
	u64 timer_ns; /* when the thread will wake, or U64_MAX */

	pthread_t thread;
	int timer_fd;
	bool running;
	bool stopping;
	bool watching; /* the thread wakes at each completion */
	bool inherited; /* through fork() */
};

/* Does nothing if it runs. Returns 0 or an errno. */
int engine_start(struct context *context);

/* Without the lock. */
void engine_stop(struct context *context);

/* In the child, which has no thread until it needs one. */
void engine_forked(struct context *context);

/* Reads the clock. */
u64 engine_now_ns(struct engine *engine);

/* Only takes the completions. */
void engine_reap(struct context *context);

/* Does all that is to be done now, and has the thread do the rest in time. */
void engine_run(struct context *context);

/* The same, for a program that polls and so will probably call again. */
void engine_poll(struct context *context);

#endif
