/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The semaphore on which the plugin's thread sleeps. */
#ifndef POWERCC_OSM_DOORBELL_H
#define POWERCC_OSM_DOORBELL_H

#include <semaphore.h>
#include <time.h>

#include <ibcc/settings.h>
#include <util/clock.h>

/* Sleeps until @doorbell is posted, for at most POWERCC_TICK_NS. */
static inline void wait_for_ring(sem_t *doorbell)
{
	u64 end = clock_ns() + POWERCC_TICK_NS;
	struct timespec until = { (time_t)(end / NSEC_PER_SEC), (long)(end % NSEC_PER_SEC) };

	sem_clockwait(doorbell, CLOCK_MONOTONIC, &until);
	while (!sem_trywait(doorbell))
		continue;
}

#endif
