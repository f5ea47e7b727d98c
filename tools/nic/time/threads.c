// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../libc.h"
#include "../settings.h"
#include "lock.h"
#include "threads.h"

#define MAX_THREADS 1024

struct thread threads[MAX_THREADS];
size_t thread_count;
static __thread struct thread *self;
/* Its destructor runs however a thread ends. */
static pthread_key_t ending;

struct thread *thread_add(void)
{
	struct thread *thread = threads;

	while (thread < threads + thread_count && thread->state != THREAD_GONE)
		thread++;
	if (thread == threads + MAX_THREADS)
		die("more than %d threads", MAX_THREADS);
	if (thread == threads + thread_count)
		thread_count++;
	*thread = (struct thread){ .state = THREAD_READY, .wake_fd = -1 };
	return thread;
}

void thread_adopt(struct thread *thread)
{
	self = thread;
	pthread_setspecific(ending, thread);
	thread->in_model = &in_model;
	__atomic_store_n(&thread->tid, gettid(), __ATOMIC_RELEASE);
}

struct thread *thread_self(void)
{
	if (!self)
		thread_adopt(thread_add());
	return self;
}

u64 thread_calls(void)
{
	return self ? self->calls : 0;
}

/* The watchdog passes the turn on, which gives a thread that joins this one the time to wake. */
static void end_thread(void *thread)
{
	if (thread != self)
		return;
	nic_lock();
	self->state = THREAD_GONE;
	self = NULL;
	nic_unlock();
}

static void __attribute__((constructor(101))) watch_endings(void)
{
	if (pthread_key_create(&ending, end_thread))
		die("no key for threads");
}

static void read_task_file(pid_t tid, const char *name, char *text, size_t size)
{
	long fd, length = 0;

	snprintf(text, size, "/proc/self/task/%d/%s", tid, name);
	fd = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		length = syscall(SYS_read, fd, text, size - 1);
		syscall(SYS_close, fd);
	}
	text[length > 0 ? length : 0] = '\0';
}

enum thread_state thread_examine(const struct thread *thread)
{
	pid_t tid = __atomic_load_n(&thread->tid, __ATOMIC_ACQUIRE);
	const char *name_end;
	char text[64];

	if (!tid)
		return THREAD_BUSY;
	read_task_file(tid, "stat", text, sizeof(text));
	name_end = strrchr(text, ')');
	if (!name_end || strncmp(name_end, ") S", 3) != 0)
		return THREAD_BUSY;
	read_task_file(tid, "syscall", text, sizeof(text));
	/* One that waits for the caller's lock is not asleep by its own wish. */
	if (text[0] == 'r' || __atomic_load_n(thread->in_model, __ATOMIC_RELAXED))
		return THREAD_BUSY;
	return strtol(text, NULL, 10) == SYS_futex ? THREAD_PARKED : THREAD_OUTSIDE;
}

u64 thread_cpu_ns(const struct thread *thread)
{
	/* As pthread_getcpuclockid() makes it: the scheduler's clock of one thread. */
	return thread->tid ? real_ns((clockid_t)(~(u32)thread->tid << 3 | 6)) : 0;
}

static void forget_threads(void)
{
	thread_count = 0;
	self = NULL;
}

AFTER_FORK(forget_threads)
