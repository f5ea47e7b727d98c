// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sched.h>
#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <util/clock.h>

#include "../completion/events.h"
#include "../support/thread.h"
#include "watchdog.h"

void pacer_thread_init(struct pacer_thread *thread)
{
	*thread = (struct pacer_thread){ .epoll_fd = -1, .timer_fd = -1, .timer_ns = U64_MAX };
	pthread_mutex_init(&thread->lock, NULL);
}

static void set_timer(struct pacer_thread *thread, u64 time_ns)
{
	/* A time of 0 would stop the timer. */
	const struct itimerspec timer = {
		.it_value = { (time_t)(time_ns / NSEC_PER_SEC),
			      (long)(time_ns % NSEC_PER_SEC) ?: 1 },
	};

	if (time_ns >= thread->timer_ns)
		return;
	thread->timer_ns = time_ns;
	timerfd_settime(thread->timer_fd, TFD_TIMER_ABSTIME, &timer, NULL);
}

static u64 wake_ns_of(const struct pacer *pacer)
{
	return __atomic_load_n(&pacer->wake_ns, __ATOMIC_RELAXED);
}

static void set_wake_ns(struct pacer *pacer, u64 time_ns)
{
	__atomic_store_n(&pacer->wake_ns, time_ns, __ATOMIC_RELAXED);
}

/* Takes those that are due off the list, and sets the timer for the rest. */
static struct pacer *take_due(struct pacer_thread *thread)
{
	struct pacer *taken = NULL, **link = &thread->due;
	u64 now_ns = clock_ns(), next_ns = U64_MAX;

	while (*link) {
		struct pacer *pacer = *link;

		if (wake_ns_of(pacer) > now_ns) {
			next_ns = powercc_min(next_ns, wake_ns_of(pacer));
			link = &pacer->next_due;
			continue;
		}
		*link = pacer->next_due;
		pacer->next_due = taken;
		taken = pacer;
	}
	thread->timer_ns = U64_MAX;
	set_timer(thread, next_ns);
	return taken;
}

/* Returns whether the thread is to go on. */
static bool run_due(struct pacer_thread *thread)
{
	struct pacer *pacer, *next;
	bool stopping;
	u64 count;

	pthread_mutex_lock(&thread->lock);
	stopping = thread->stopping;
	next = read(thread->timer_fd, &count, sizeof(count)) > 0 ? take_due(thread) : NULL;
	pthread_mutex_unlock(&thread->lock);

	while ((pacer = next) && !stopping) {
		pacer_lock(pacer);
		pthread_mutex_lock(&thread->lock);
		next = pacer->next_due;
		pacer->due = false;
		pthread_mutex_unlock(&thread->lock);
		set_wake_ns(pacer, U64_MAX);
		watchdog_run(pacer);
		pacer_run(pacer);
		pacer_unlock(pacer);
	}
	return !stopping;
}

static void *run_thread(void *argument)
{
	struct context *context = argument;
	struct pacer_thread *thread = &context->thread;
	struct epoll_event event;

	for (;;) {
		if (epoll_wait(thread->epoll_fd, &event, 1, -1) != 1)
			continue;
		if (event.data.fd != thread->timer_fd)
			events_take(context, event.data.fd);
		else if (!run_due(thread))
			return NULL;
	}
}

/* The timer has been set only while a thread ran, or in the parent. */
static int start(struct context *context)
{
	struct pacer_thread *thread = &context->thread;
	struct epoll_event event = { .events = EPOLLIN };
	int err;

	if (thread->running)
		return 0;

	if (thread->epoll_fd < 0)
		thread->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (thread->timer_fd < 0)
		thread->timer_fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
	event.data.fd = thread->timer_fd;
	if (epoll_ctl(thread->epoll_fd, EPOLL_CTL_ADD, thread->timer_fd, &event) && errno != EEXIST)
		return errno;

	err = thread_start(&thread->id, "powercc-pacer", run_thread, context);
	thread->running = !err;
	return err;
}

int pacer_thread_start(struct context *context)
{
	int err;

	pthread_mutex_lock(&context->thread.lock);
	err = start(context);
	pthread_mutex_unlock(&context->thread.lock);
	return err;
}

void pacer_thread_stop(struct context *context)
{
	struct pacer_thread *thread = &context->thread;
	bool running;

	pthread_mutex_lock(&thread->lock);
	running = thread->running;
	thread->stopping = true;
	if (running)
		set_timer(thread, 0);
	pthread_mutex_unlock(&thread->lock);

	if (running)
		pthread_join(thread->id, NULL);
	if (thread->epoll_fd >= 0)
		close(thread->epoll_fd);
	if (thread->timer_fd >= 0)
		close(thread->timer_fd);
}

void pacer_thread_forked(struct context *context)
{
	struct pacer_thread *thread = &context->thread;

	for (struct pacer *pacer = context->pacers; pacer; pacer = pacer->next) {
		pacer->due = false;
		set_wake_ns(pacer, U64_MAX);
	}
	thread->due = NULL;
	thread->timer_ns = U64_MAX;
	thread->priority = 0;
	thread->running = false;
}

/* A real-time thread that spins on memory for its own WRITE would never let an equal one run. */
static void outrank_caller(struct pacer_thread *thread)
{
	struct sched_param caller;

	if (pthread_equal(pthread_self(), thread->id) || sched_getparam(0, &caller) ||
	    caller.sched_priority <= thread->priority)
		return;
	thread->priority = caller.sched_priority++;
	/* Without the right to that, it runs on another CPU. */
	pthread_setschedparam(thread->id, SCHED_FIFO, &caller);
}

void pacer_thread_wake_by(struct pacer *pacer, u64 time_ns)
{
	struct pacer_thread *thread = &pacer->context->thread;

	pthread_mutex_lock(&thread->lock);
	if (!thread->stopping && !start(pacer->context)) {
		set_wake_ns(pacer, time_ns);
		if (!pacer->due) {
			pacer->next_due = thread->due;
			thread->due = pacer;
			pacer->due = true;
		}
		outrank_caller(thread);
		set_timer(thread, time_ns);
	}
	pthread_mutex_unlock(&thread->lock);
}
