/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Moves the virtual clock. The program's threads take turns, as on one CPU, so that no time passes
 * for a thread that the real machine keeps waiting:
 *
 * - Each spin lock, reading of the clock or system call that the model sees is a step, and costs a
 *   set time. A step that is repeated while nothing happens, such as the poll of an empty CQ,
 *   grows, so that a long timeout takes few of them.
 * - A thread passes the turn on when it waits, when it wakes another, and after a time slice.
 * - When all wait, the clock jumps to the next timer.
 * - A watchdog takes the turn from a thread that blocks or spins where the model does not see it.
 *   While that thread may yet come back by itself, the clock is no faster than the real one.
 */
#ifndef POWERCC_NIC_TURNS_H
#define POWERCC_NIC_TURNS_H

#include "lock.h"
#include "threads.h"

enum step {
	STEP_CLOCK,
	STEP_SPIN_LOCK,
	STEP_SYSTEM_CALL
};

/* Whether a call of libc is the model's to handle. */
static inline bool is_virtual(void)
{
	return virtual_clock_runs() && !in_model;
}

/* These take the lock. */
void turns_step(enum step step, const volatile void *lock);
/* A step that also lets the others run. Returns false if none can. */
bool turns_yield(void);
/* Lets the others run beside the caller, until its next step. Returns false if none can. */
bool turns_step_aside(void);
/*
 * As ppoll(), until @deadline on the virtual clock, or for at most @real_timeout if that is given.
 * Returns a negative errno.
 */
int turns_wait(struct pollfd *fds, nfds_t nfds, u64 deadline, const struct timespec *real_timeout,
	       const sigset_t *signals);
void turns_advance(u64 ns);
/* As nic_lock(), but in the caller's turn. */
void turns_lock(void);

/* These need the lock. */
/* The program or the NIC did something that the other will answer. */
void turns_note_activity(void);
void turns_note_cqe(void);
/* A descriptor may have become readable. */
void turns_note_write(void);
void turns_settings_changed(void);

/* For the watchdog: */
struct thread *turns_holder(void);
void turns_take_away(enum thread_state state);
/* While nobody has the turn; @real_ns has passed. Returns whether there was anything to do. */
bool turns_idle(u64 real_ns);

/* Starts the virtual clock and the watchdog, unless they run. It takes the lock. */
void watchdog_start(void);

#endif
