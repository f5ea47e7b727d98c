// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * ThreadSanitizer must see neither this lock, which would hide the program's races, nor what is
 * done under it, which a real NIC does by DMA. So it is a bare futex.
 */
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../libc.h"
#include "lock.h"

enum {
	FREE,
	HELD,
	CONTENDED
};

__thread bool in_model;
static __thread int saved_errno;
static u32 state;

/* ThreadSanitizer's, if the program has it. They cover reads too. */
static void (*begin_ignoring)(const char *file, int line);
static void (*end_ignoring)(const char *file, int line);

static void __attribute__((constructor(101))) find_sanitizer(void)
{
	end_ignoring = dlsym(RTLD_DEFAULT, "AnnotateIgnoreWritesEnd");
	begin_ignoring = dlsym(RTLD_DEFAULT, "AnnotateIgnoreWritesBegin");
	dlerror(); /* The program must not find our error. */
}

void futex_wait(u32 *word, u32 value)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL);
}

void futex_wake(u32 *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1);
}

void lock_acquire(void)
{
	if (!__sync_bool_compare_and_swap(&state, FREE, HELD)) {
		while (__atomic_exchange_n(&state, CONTENDED, __ATOMIC_ACQUIRE) != FREE)
			futex_wait(&state, CONTENDED);
	}
	if (begin_ignoring)
		begin_ignoring(__FILE__, __LINE__);
}

void lock_release(void)
{
	if (end_ignoring)
		end_ignoring(__FILE__, __LINE__);
	if (__atomic_exchange_n(&state, FREE, __ATOMIC_RELEASE) == CONTENDED)
		futex_wake(&state);
}

void nic_lock(void)
{
	__atomic_store_n(&in_model, true, __ATOMIC_RELAXED);
	saved_errno = errno;
	lock_acquire();
}

void nic_unlock(void)
{
	lock_release();
	errno = saved_errno;
	__atomic_store_n(&in_model, false, __ATOMIC_RELAXED);
}

static void free_in_child(void)
{
	state = FREE;
}

AFTER_FORK(free_in_child)
