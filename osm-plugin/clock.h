/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_OSM_CLOCK_H
#define POWERCC_OSM_CLOCK_H

#include <semaphore.h>
#include <time.h>

#include <powercc/limits.h>

static inline u64 clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* Sleeps until @doorbell has been rung, for at most a tick. */
static inline void wait_for_ring(sem_t *doorbell)
{
	u64 end = clock_ns() + POWERCC_TICK_NS;
	struct timespec until = { (time_t)(end / NSEC_PER_SEC), (long)(end % NSEC_PER_SEC) };

	sem_clockwait(doorbell, CLOCK_MONOTONIC, &until);
	while (!sem_trywait(doorbell))
		continue;
}

/* The pause after the @failures'th failure in a row. */
static inline u64 backoff_ns(unsigned int failures, u64 period)
{
	u64 pause = period < POWERCC_BACKOFF_FIRST_NS ? period : POWERCC_BACKOFF_FIRST_NS;
	u64 longest = POWERCC_BACKOFF_PERIODS * period;

	for (; failures > 1 && pause < longest; failures--)
		pause *= POWERCC_BACKOFF_FACTOR;
	return pause < longest ? pause : longest;
}

#endif
