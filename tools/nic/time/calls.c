// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The functions of libc that read the clock, spin, sleep or wait, in virtual time. */
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>
#include <util/fixed.h>

#include "../kernel/objects.h"
#include "../libc.h"
#include "../settings.h"
#include "calls.h"
#include "turns.h"

/* Linux's default, by which a sleep is late. */
#define TIMER_SLACK_NS (50 * NSEC_PER_USEC)
/* So many sleeps with no step between them look like a wait for a lock. */
#define RETRIES 3

/* The thread's calls into the model at the end of its last sleep, and its sleeps in a row. */
static __thread u64 calls_after;
static __thread u64 sleeps;

bool is_monotonic(clockid_t clock)
{
	return clock == CLOCK_MONOTONIC || clock == CLOCK_MONOTONIC_RAW ||
	       clock == CLOCK_MONOTONIC_COARSE || clock == CLOCK_BOOTTIME;
}

static bool is_stepping(void)
{
	return !settings.manual && is_virtual();
}

EXPORT int clock_gettime(clockid_t clock, struct timespec *time)
{
	if (!virtual_clock_runs())
		return NEXT(clock_gettime)(clock, time);
	/* The vDSO would use RDTSC. */
	if (!is_monotonic(clock))
		return options.tsc ? (int)syscall(SYS_clock_gettime, clock, time) :
				     NEXT(clock_gettime)(clock, time);

	if (settings.manual)
		NEXT(clock_gettime)(clock, time);
	else if (!in_model)
		turns_step(STEP_CLOCK, NULL);
	*time = ns_timespec(virtual_monotonic_ns());
	return 0;
}

/* perftest measures the rate of RDTSC against this. */
EXPORT int gettimeofday(struct timeval *time, void *zone)
{
	static u64 offset;
	struct timespec virtual;

	if (!options.tsc || !virtual_clock_runs())
		return NEXT(gettimeofday)(time, zone);
	if (!offset)
		offset = real_ns(CLOCK_REALTIME) / NSEC_PER_SEC -
			 real_ns(CLOCK_MONOTONIC) / NSEC_PER_SEC;
	clock_gettime(CLOCK_MONOTONIC, &virtual);
	TIMESPEC_TO_TIMEVAL(time, &virtual);
	time->tv_sec += (time_t)offset;
	return 0;
}

/* Every provider takes one to post and to poll. Its function pointers can so stay as they are. */
EXPORT int pthread_spin_lock(pthread_spinlock_t *lock)
{
	if (!is_stepping())
		return NEXT(pthread_spin_lock)(lock);
	turns_step(STEP_SPIN_LOCK, lock);
	while (NEXT(pthread_spin_trylock)(lock)) {
		if (!turns_yield())
			syscall(SYS_sched_yield);
	}
	return 0;
}

EXPORT int pthread_spin_unlock(pthread_spinlock_t *lock)
{
	if (is_stepping()) {
		nic_lock();
		read_doorbells();
		nic_unlock();
	}
	return NEXT(pthread_spin_unlock)(lock);
}

/* The mutex's owner may be in line for its turn. */
EXPORT int pthread_mutex_lock(pthread_mutex_t *mutex)
{
	while (is_stepping()) {
		int error = NEXT(pthread_mutex_trylock)(mutex);

		if (error != EBUSY)
			return error;
		if (!turns_yield())
			break;
	}
	return NEXT(pthread_mutex_lock)(mutex);
}

EXPORT int sched_yield(void)
{
	return is_stepping() && turns_yield() ? 0 : NEXT(sched_yield)();
}

/*
 * A thread that polls under a lock of its own loses the turn only while it holds that lock. One
 * that tries the lock between sleeps would never get it, so it may try at a real moment.
 */
static void help_retries(u64 calls_before)
{
	const struct timespec moment = { .tv_nsec = 10 * NSEC_PER_USEC };

	sleeps = calls_before == calls_after ? sleeps + 1 : 1;
	if (sleeps >= RETRIES && turns_step_aside())
		syscall(SYS_nanosleep, &moment, NULL);
	calls_after = thread_calls();
}

EXPORT int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
			   struct timespec *left)
{
	bool absolute = flags & TIMER_ABSTIME;
	u64 end, calls = thread_calls();
	int error;

	if (!is_stepping() || !timespec_is_valid(time) || (absolute && !is_monotonic(clock)))
		return NEXT(clock_nanosleep)(clock, flags, time, left);

	end = absolute ? from_monotonic(timespec_ns(time)) : now + timespec_ns(time);
	error = -turns_wait(NULL, 0, end + TIMER_SLACK_NS, NULL, NULL);
	if (error && left && !absolute)
		*left = ns_timespec(powercc_excess(end, now));
	help_retries(calls);
	return error;
}

EXPORT int nanosleep(const struct timespec *time, struct timespec *left)
{
	if (!is_stepping())
		return NEXT(nanosleep)(time, left);
	return (int)with_errno(-clock_nanosleep(CLOCK_MONOTONIC, 0, time, left));
}

EXPORT int usleep(useconds_t us)
{
	struct timespec time = ns_timespec(us * NSEC_PER_USEC);

	return nanosleep(&time, NULL);
}

EXPORT unsigned int sleep(unsigned int seconds)
{
	struct timespec time = { .tv_sec = seconds };

	return nanosleep(&time, &time) ? time.tv_sec : 0;
}

static bool leads_outside(const struct pollfd *fds, nfds_t nfds)
{
	struct stat status;

	for (nfds_t i = 0; i < nfds; i++) {
		if (!fstat(fds[i].fd, &status) &&
		    (S_ISSOCK(status.st_mode) || S_ISFIFO(status.st_mode)))
			return true;
	}
	return false;
}

EXPORT int ppoll(struct pollfd *fds, nfds_t nfds, const struct timespec *timeout,
		 const sigset_t *signals)
{
	u64 deadline;
	int ready = 0;

	if (!is_virtual() || (timeout && !timespec_is_valid(timeout)))
		return NEXT(ppoll)(fds, nfds, timeout, signals);

	turns_step(STEP_SYSTEM_CALL, NULL);
	deadline = timeout ? now + timespec_ns(timeout) : NEVER;
	/* Another process works in real time, and gets all of the timeout to answer in. */
	if (timeout && timespec_ns(timeout) && leads_outside(fds, nfds))
		ready = turns_wait(fds, nfds, NEVER, timeout, signals);
	return (int)with_errno(ready ?: turns_wait(fds, nfds, deadline, NULL, signals));
}

EXPORT int poll(struct pollfd *fds, nfds_t nfds, int timeout_ms)
{
	struct timespec timeout = ns_timespec(timeout_ms * NSEC_PER_MSEC);

	if (!is_virtual())
		return NEXT(poll)(fds, nfds, timeout_ms);
	return ppoll(fds, nfds, timeout_ms < 0 ? NULL : &timeout, NULL);
}

EXPORT int epoll_wait(int epoll_fd, struct epoll_event *events, int count, int timeout_ms)
{
	struct pollfd readable = { .fd = epoll_fd, .events = POLLIN };
	u64 deadline;
	int ready;

	if (!is_virtual())
		return NEXT(epoll_wait)(epoll_fd, events, count, timeout_ms);

	turns_step(STEP_SYSTEM_CALL, NULL);
	deadline = timeout_ms < 0 ? NEVER : now + timeout_ms * NSEC_PER_MSEC;
	while (!(ready = NEXT(epoll_wait)(epoll_fd, events, count, 0)) && timeout_ms) {
		ready = turns_wait(&readable, 1, deadline, NULL, NULL);
		if (ready <= 0)
			return (int)with_errno(ready);
	}
	return ready;
}

void note_write(void)
{
	if (!is_stepping())
		return;
	nic_lock();
	turns_note_write();
	nic_unlock();
}

EXPORT int epoll_ctl(int epoll_fd, int operation, int fd, struct epoll_event *event)
{
	int result = NEXT(epoll_ctl)(epoll_fd, operation, fd, event);

	note_write();
	return result;
}

EXPORT int eventfd_write(int fd, eventfd_t value)
{
	int result = NEXT(eventfd_write)(fd, value);

	note_write();
	return result;
}
