// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <util/fixed.h>

#include "../kernel/objects.h"
#include "../libc.h"
#include "../settings.h"
#include "turns.h"

/* A step takes this share of the time for which it has been repeated, within the bounds below. */
#define IDLE_SHARE 64
#define SLICE_NS (20 * NSEC_PER_USEC)
/* Asking the kernel about threads is slow, so the clock may move this far without. */
#define EXAMINE_NS NSEC_PER_MSEC
/* Timers that fire for this long after any activity are taken to be periodic. */
#define LINGER_NS NSEC_PER_SEC
/* Of timers that run in one go, before other threads can have the lock. */
#define BATCH 10000

static const struct {
	u64 least_ns, most_ns;
} step_costs[] = {
	[STEP_CLOCK] = { 20, NSEC_PER_USEC },
	[STEP_SPIN_LOCK] = { 30, 50 * NSEC_PER_USEC },
	[STEP_SYSTEM_CALL] = { 300, 50 * NSEC_PER_USEC },
};

static struct thread *holder;
static u64 slice_end;
static u64 activities, last_activity;
/* So many polls may still find something. */
static u64 cqes_to_poll;
static u64 last_examined;
/* How far the clock may go while it keeps to the real one. */
static u64 real_time_limit;
static bool written, woken;

void turns_note_activity(void)
{
	activities++;
	last_activity = now;
}

void turns_note_cqe(void)
{
	cqes_to_poll++;
	turns_note_activity();
}

void turns_note_write(void)
{
	written = true;
}

struct thread *turns_holder(void)
{
	return holder;
}

static void give_turn(struct thread *thread)
{
	/* Slices differ, lest a loop always be stopped at the same point, with the same lock held. */
	const u64 spread_ns = 251, stride_ns = 37;
	static u64 slices;

	holder = thread;
	woken = false;
	slice_end = now + SLICE_NS + ++slices * stride_ns % spread_ns;
	if (thread) {
		thread->turn++;
		futex_wake(&thread->turn);
	}
}

/* The next in line after the holder, or NULL. */
static struct thread *next_ready(void)
{
	size_t first = holder ? holder - threads + 1 : 0;

	for (size_t i = 0; i < thread_count; i++) {
		struct thread *thread = &threads[(first + i) % thread_count];

		if (thread != holder && thread->state == THREAD_READY)
			return thread;
	}
	return NULL;
}

static void await_turn(struct thread *self)
{
	if (self->state != THREAD_READY)
		real_time_limit = now;
	self->state = THREAD_READY;
	self->calls++;
	if (!holder || holder->state == THREAD_GONE)
		holder = self;
	while (holder != self && !settings.manual) {
		u32 turn = self->turn;

		lock_release();
		futex_wait(&self->turn, turn);
		lock_acquire();
	}
}

void turns_lock(void)
{
	nic_lock();
	await_turn(thread_self());
	read_doorbells();
}

void turns_settings_changed(void)
{
	for_each_thread(thread) {
		thread->turn++;
		futex_wake(&thread->turn);
	}
}

static void wake(struct thread *thread)
{
	const u64 one = 1;

	thread->state = THREAD_READY;
	woken = true;
	if (thread->wake_fd >= 0)
		syscall(SYS_write, thread->wake_fd, &one, sizeof(one));
}

static void deadline_passed(struct timer *timer)
{
	wake(container_of(timer, struct thread, deadline));
}

static int poll_now(struct pollfd *fds, nfds_t nfds)
{
	struct timespec zero = {};
	long ready = nfds ? syscall(SYS_ppoll, fds, nfds, &zero, NULL, 0) : 0;

	return ready < 0 ? -errno : (int)ready;
}

/* They would wake by themselves, but the clock must not move on before they have. */
static void wake_readers(void)
{
	if (!written)
		return;
	written = false;
	for_each_thread(thread) {
		if (thread->state == THREAD_WAITING && poll_now(thread->fds, thread->nfds))
			wake(thread);
	}
}

static bool any_thread(enum thread_state state)
{
	for_each_thread(thread) {
		if (thread->state == state)
			return true;
	}
	return false;
}

/* A thread that was woken unseen gets back in line. */
static void examine_absent(void)
{
	last_examined = now;
	for_each_thread(thread) {
		enum thread_state state;

		if (thread->state < THREAD_PARKED)
			continue;
		state = thread_examine(thread);
		if (state == THREAD_BUSY && thread->state != THREAD_BUSY)
			wake(thread);
		else
			thread->state = state;
	}
}

static void run_timer(void)
{
	timers_run_next();
	wake_readers();
}

/* A post always rings a doorbell, so its lock is never repeated, however long the pause before. */
static u64 repeated_for(uintptr_t step)
{
	struct idle_steps *idle = &thread_self()->idle;
	u64 period = activities + thread_self()->waits;

	if (idle->period != period || cqes_to_poll) {
		idle->period = period;
		idle->since = now;
		idle->count = 0;
	}
	for (size_t i = 0; i < idle->count; i++) {
		if (idle->steps[i] == step)
			return now - idle->since;
	}
	if (idle->count < ARRAY_SIZE(idle->steps))
		idle->steps[idle->count++] = step;
	return 0;
}

static void spend(enum step step, const volatile void *lock)
{
	u64 soonest = now + step_costs[step].least_ns, activity = activities;
	u64 end = now + powercc_min(repeated_for((uintptr_t)lock ?: step) / IDLE_SHARE,
				    step_costs[step].most_ns);

	cqes_to_poll = powercc_excess(cqes_to_poll, 1);
	wake_readers();
	if (end > soonest && end >= last_examined + EXAMINE_NS)
		examine_absent();
	if (end < soonest || woken || any_thread(THREAD_BUSY))
		end = soonest;
	while (timers_next() <= end) {
		run_timer();
		if (woken || activities != activity)
			end = powercc_max(now, soonest);
	}
	now = end;
	/* Also for a back end that shows its clock in a register. */
	read_doorbells();
}

static bool let_next_run(void)
{
	struct thread *next = next_ready();

	woken = false;
	if (!next)
		return false;
	give_turn(next);
	await_turn(thread_self());
	return true;
}

void turns_step(enum step step, const volatile void *lock)
{
	if (settings.manual)
		return;
	turns_lock();
	spend(step, lock);
	if (woken || now >= slice_end)
		let_next_run();
	nic_unlock();
}

bool turns_yield(void)
{
	bool others;

	turns_lock();
	spend(STEP_SPIN_LOCK, NULL);
	others = let_next_run();
	nic_unlock();
	return others;
}

void turns_take_away(enum thread_state state)
{
	holder->state = state;
	real_time_limit = now;
	give_turn(next_ready());
}

bool turns_step_aside(void)
{
	bool others;

	turns_lock();
	others = next_ready();
	if (others)
		turns_take_away(THREAD_BUSY);
	nic_unlock();
	return others;
}

static bool someone_sleeps(void)
{
	for_each_thread(thread) {
		if (thread->state == THREAD_WAITING && !thread->nfds &&
		    timer_is_set(&thread->deadline))
			return true;
	}
	return false;
}

/* While all wait: whether the clock may jump to @time. */
static bool may_jump(u64 time)
{
	if (time <= real_time_limit)
		return true;
	if (any_thread(THREAD_BUSY))
		return false;
	if (!timers_nic_is_quiet())
		return true;
	if (any_thread(THREAD_OUTSIDE))
		return false;
	/* The first thread is the program's own, and its timeout is worth jumping to. */
	return time <= last_activity + LINGER_NS || someone_sleeps() ||
	       timer_is_set(&threads[0].deadline);
}

bool turns_idle(u64 real_ns)
{
	int ran = 0;

	real_time_limit = powercc_max(real_time_limit, now) + real_ns;
	read_doorbells();
	wake_readers();
	woken = any_thread(THREAD_READY);
	for (; !woken && ran < BATCH && timers_next() != NEVER; ran++) {
		if (!ran || timers_next() >= last_examined + EXAMINE_NS)
			examine_absent();
		if (woken || !may_jump(timers_next()))
			break;
		run_timer();
	}
	give_turn(next_ready());
	return ran || holder;
}

static void end_wait(struct thread *self)
{
	if (self->wake_fd >= 0)
		syscall(SYS_close, self->wake_fd);
	self->wake_fd = -1;
	timer_cancel(&self->deadline);
	await_turn(self);
}

static void wait_cancelled(void *fds)
{
	lock_acquire();
	free(fds);
	end_wait(thread_self());
	nic_unlock();
}

/* Returns 0 if the real timeout has passed. */
static int really_sleep(struct thread *self, const struct timespec *timeout,
			const sigset_t *signals)
{
	struct pollfd *fds = must_allocate((self->nfds + 1) * sizeof(*fds));
	int result;

	self->wake_fd = (int)syscall(SYS_eventfd2, 0, EFD_CLOEXEC);
	if (self->wake_fd < 0)
		die("no descriptor left for a thread to wait on");
	for (nfds_t i = 0; i < self->nfds; i++)
		fds[i] = self->fds[i];
	fds[self->nfds] = (struct pollfd){ .fd = self->wake_fd, .events = POLLIN };

	lock_release();
	pthread_cleanup_push(wait_cancelled, fds);
	result = NEXT(ppoll)(fds, self->nfds + 1, timeout, signals);
	if (result < 0)
		result = -errno;
	pthread_cleanup_pop(false);
	lock_acquire();
	free(fds);
	return result;
}

int turns_wait(struct pollfd *fds, nfds_t nfds, u64 deadline, const struct timespec *real_timeout,
	       const sigset_t *signals)
{
	struct thread *self;
	int result, slept = 1;

	turns_lock();
	self = thread_self();
	while (!(result = poll_now(fds, nfds)) && now < deadline && slept > 0) {
		self->state = THREAD_WAITING;
		self->waits++;
		self->fds = fds;
		self->nfds = nfds;
		self->deadline = (struct timer){ .expire = deadline_passed, .of_program = true };
		if (deadline != NEVER)
			timer_set(&self->deadline, deadline);
		if (!settings.manual) {
			wake_readers();
			give_turn(next_ready());
			if (!holder)
				turns_idle(0);
		}
		if (self->state == THREAD_WAITING)
			slept = really_sleep(self, real_timeout, signals);
		end_wait(self);
	}
	nic_unlock();
	return result ?: slept < 0 ? slept : 0;
}

void turns_advance(u64 ns)
{
	u64 end;

	turns_lock();
	end = now + ns;
	if (settings.manual) {
		while (timers_next() <= end)
			timers_run_next();
		now = end;
	}
	nic_unlock();
	while (turns_wait(NULL, 0, end, NULL, NULL) == -EINTR)
		;
}

static void forget_holder(void)
{
	holder = NULL;
}

AFTER_FORK(forget_holder)
