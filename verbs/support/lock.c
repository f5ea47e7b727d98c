// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <pthread.h>
#include <sched.h>
#include <time.h>

#include "lock.h"

/* A holder that runs is done within these. After them, it has probably been preempted. */
#define YIELDS 16

#define SLEEP_NS 50000

void lock_pause(void)
{
	int cancel_state;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	nanosleep(&(struct timespec){ .tv_nsec = SLEEP_NS }, NULL);
	pthread_setcancelstate(cancel_state, NULL);
}

bool lock_wait(struct lock *lock, unsigned long tries)
{
	for (unsigned long i = 0; i < tries; i++) {
		if (!__atomic_load_n(&lock->held, __ATOMIC_RELAXED) && lock_try(lock))
			return true;
		if (i < YIELDS)
			sched_yield();
		else
			lock_pause();
	}
	return false;
}
