/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A context's thread. It runs the pacers that are due, and takes the events of muted channels. */
#ifndef VERBS_PACER_THREAD_H
#define VERBS_PACER_THREAD_H

#include <pthread.h>

#include <util/types.h>

struct context;
struct pacer;

struct pacer_thread {
	/* Constant once it has been started, or -1. */
	int epoll_fd;
	int timer_fd;

	pthread_mutex_t lock; /* guards the rest */
	struct pacer *due; /* those with a time to wake */
	u64 timer_ns; /* when the thread will wake, or U64_MAX */
	pthread_t id;
	int priority; /* the highest real-time priority among the program's threads that woke it */
	bool running;
	bool stopping;
};

void pacer_thread_init(struct pacer_thread *thread);

/* Does nothing if it runs. Returns 0 or an errno. */
int pacer_thread_start(struct context *context);
void pacer_thread_stop(struct context *context);

/* In the child, which has no thread until it needs one. The caller holds all locks. */
void pacer_thread_forked(struct context *context);

/* Sets @pacer->wake_ns. The caller holds the pacer's lock. */
void pacer_thread_wake_by(struct pacer *pacer, u64 time_ns);

#endif
