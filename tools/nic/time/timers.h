/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The virtual clock, and all that is due on it. The model's lock guards both. */
#ifndef POWERCC_NIC_TIMERS_H
#define POWERCC_NIC_TIMERS_H

#include <time.h>
#include <util/types.h>

#define NEVER U64_MAX

struct timer {
	void (*expire)(struct timer *timer);
	bool of_program; /* a sleep or a timerfd, not the NIC's */
	u64 due;
	size_t place; /* in the heap, from 1; 0 while it is not set */
};

/* In ns since the first device was opened. Anyone may read it. */
extern u64 now;

void timer_set(struct timer *timer, u64 due);
void timer_cancel(struct timer *timer);
u64 timers_next(void);
/* Moves the clock to the first timer, and runs it. */
void timers_run_next(void);
bool timers_nic_is_quiet(void);

void virtual_clock_start(void);
bool virtual_clock_runs(void);
/* What the program sees as CLOCK_MONOTONIC, and the way back. */
u64 virtual_monotonic_ns(void);
u64 from_monotonic(u64 ns);
u64 real_ns(clockid_t clock);

static inline bool timer_is_set(const struct timer *timer)
{
	return timer->place;
}

/* A time beyond a century counts as a century, so that sums do not wrap. */
static inline u64 timespec_ns(const struct timespec *time)
{
	const u64 century = 100ULL * 365 * 24 * 3600;

	return ((u64)time->tv_sec < century ? (u64)time->tv_sec : century) * NSEC_PER_SEC +
	       time->tv_nsec;
}

static inline struct timespec ns_timespec(u64 ns)
{
	return (struct timespec){ (time_t)(ns / NSEC_PER_SEC), (long)(ns % NSEC_PER_SEC) };
}

static inline bool timespec_is_valid(const struct timespec *time)
{
	return time->tv_sec >= 0 && (u64)time->tv_nsec < NSEC_PER_SEC;
}

#endif
