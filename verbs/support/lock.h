/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A lock that costs one atomic operation, where a mutex costs two: a post takes only a few more.
 * A waiter soon sleeps, so that a holder of lower priority gets the CPU.
 */
#ifndef VERBS_LOCK_H
#define VERBS_LOCK_H

#include <stdbool.h>

/* All zeroes is free. */
struct lock {
	bool held;
};

static inline bool lock_try(struct lock *lock)
{
	return !__atomic_exchange_n(&lock->held, true, __ATOMIC_ACQUIRE);
}

/* Sleeps for a moment, and is no point of cancellation. */
void lock_pause(void);

/* Returns whether it got the lock within about so many @tries, of which 10,000 take a second. */
bool lock_wait(struct lock *lock, unsigned long tries);

static inline void lock_take(struct lock *lock)
{
	if (!lock_try(lock))
		lock_wait(lock, ~0UL);
}

static inline void lock_drop(struct lock *lock)
{
	__atomic_store_n(&lock->held, false, __ATOMIC_RELEASE);
}

#endif
