/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The program's threads, as turns.c sees them. The model's lock guards all of this. */
#ifndef POWERCC_NIC_THREADS_H
#define POWERCC_NIC_THREADS_H

#include <poll.h>
#include <sys/types.h>

#include "timers.h"

enum thread_state {
	THREAD_GONE,
	THREAD_READY, /* it has the turn, or is in line for it */
	THREAD_WAITING, /* in turns_wait() */
	/* It lost the turn, and is where the model does not see it: */
	THREAD_PARKED, /* on a futex, so that only another thread will wake it */
	THREAD_OUTSIDE, /* in another system call, such as a socket's read() */
	THREAD_BUSY, /* computing, or spinning on memory */
};

/* The different steps that a thread has made since anything happened. */
struct idle_steps {
	u64 period; /* changes when something happens */
	u64 since;
	size_t count;
	uintptr_t steps[64];
};

struct thread {
	enum thread_state state;
	pid_t tid; /* 0 until it has started */
	u32 turn; /* a futex that counts its turns */
	int wake_fd; /* while it really sleeps in a wait; or -1 */
	const bool *in_model;
	u64 calls; /* into the model */
	u64 calls_when_busy; /* or 0 */
	u64 waits;
	struct idle_steps idle;

	/* While it waits: */
	struct pollfd *fds;
	nfds_t nfds;
	struct timer deadline;

	/* For a new one: */
	void *(*function)(void *argument);
	void *argument;
};

extern struct thread threads[];
extern size_t thread_count; /* some may be gone */

#define for_each_thread(thread) \
	for (struct thread * (thread) = threads; (thread) < threads + thread_count; (thread)++)

/* A place for one that is about to start. */
struct thread *thread_add(void);
/* The caller is that thread. This needs no lock. */
void thread_adopt(struct thread *thread);
struct thread *thread_self(void);
/* Of the caller. This needs no lock. */
u64 thread_calls(void);

/* What the kernel says that it does: THREAD_BUSY if it runs or could. */
enum thread_state thread_examine(const struct thread *thread);
u64 thread_cpu_ns(const struct thread *thread);

#endif
