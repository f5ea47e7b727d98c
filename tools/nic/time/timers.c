// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/syscall.h>
#include <unistd.h>
#include <util/fixed.h>

#include "../libc.h"
#include "../settings.h"
#include "timers.h"

/* Two for each QP, and some for threads and ports. */
#define MAX_TIMERS (1 << 18)

u64 now;
/* CLOCK_MONOTONIC when @now was 0; 0 while the clock is still the real one. */
static u64 epoch;

static struct timer *heap[MAX_TIMERS];
static size_t count, nic_count;

static void put(struct timer *timer, size_t place)
{
	heap[place] = timer;
	timer->place = place;
}

static void settle(struct timer *timer, size_t place)
{
	for (; place > 1 && heap[place / 2]->due > timer->due; place /= 2)
		put(heap[place / 2], place);
	for (size_t child; (child = 2 * place) <= count; place = child) {
		if (child < count && heap[child + 1]->due < heap[child]->due)
			child++;
		if (heap[child]->due >= timer->due)
			break;
		put(heap[child], place);
	}
	put(timer, place);
}

void timer_set(struct timer *timer, u64 due)
{
	if (!timer->place) {
		if (count + 1 == MAX_TIMERS)
			die("too many timers");
		timer->place = ++count;
		nic_count += !timer->of_program;
	}
	timer->due = powercc_max(due, now);
	settle(timer, timer->place);
}

void timer_cancel(struct timer *timer)
{
	struct timer *last = heap[count];

	if (!timer->place)
		return;
	count--;
	nic_count -= !timer->of_program;
	if (last != timer)
		settle(last, timer->place);
	timer->place = 0;
}

u64 timers_next(void)
{
	return count ? heap[1]->due : NEVER;
}

void timers_run_next(void)
{
	struct timer *timer = heap[1];

	now = powercc_max(now, timer->due);
	timer_cancel(timer);
	timer->expire(timer);
}

bool timers_nic_is_quiet(void)
{
	return !nic_count;
}

u64 real_ns(clockid_t clock)
{
	struct timespec time = {};

	syscall(SYS_clock_gettime, clock, &time);
	return timespec_ns(&time);
}

/* It starts on a whole second, so that what a program rounds is the same in each run. */
void virtual_clock_start(void)
{
	epoch = (real_ns(CLOCK_MONOTONIC) / NSEC_PER_SEC + 1) * NSEC_PER_SEC;
}

bool virtual_clock_runs(void)
{
	return epoch;
}

u64 virtual_monotonic_ns(void)
{
	return epoch ? epoch + __atomic_load_n(&now, __ATOMIC_RELAXED) : real_ns(CLOCK_MONOTONIC);
}

u64 from_monotonic(u64 ns)
{
	return powercc_excess(ns, epoch);
}

u64 nic_timestamp(void)
{
	const s64 million = 1000000;
	/* A NIC has been up for a while. */
	static u64 ticks = 1000 * NSEC_PER_SEC, until;
	static s64 millionths;
	s64 elapsed = (s64)(now - until);

	millionths += elapsed % million * settings.drift_ppm;
	ticks += elapsed + elapsed / million * settings.drift_ppm + millionths / million;
	millionths %= million;
	until = now;
	return ticks;
}

static void forget_timers(void)
{
	count = 0;
	nic_count = 0;
	epoch = 0;
}

AFTER_FORK(forget_timers)
