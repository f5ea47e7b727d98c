/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Standing in for functions of libc. */
#ifndef POWERCC_NIC_LIBC_H
#define POWERCC_NIC_LIBC_H

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

#define EXPORT __attribute__((visibility("default")))

static inline void *find_next(void **known, const char *name)
{
	if (!*known)
		*known = dlsym(RTLD_NEXT, name);
	return *known;
}

/*
 * The definition that ours hides: libc's, or a sanitizer's. For its own needs the model makes bare
 * system calls, which neither it nor a sanitizer sees.
 */
#define NEXT(function)                                                 \
	({                                                             \
		static void *known;                                    \
		(__typeof__(&(function)))find_next(&known, #function); \
	})

/*
 * A child of fork() cannot use its parent's devices, so each part of the model forgets them, and
 * frees nothing: another thread may have been at work on it.
 */
#define AFTER_FORK(forget)                                                \
	static void __attribute__((constructor(101))) call_##forget(void) \
	{                                                                 \
		pthread_atfork(NULL, NULL, forget);                       \
	}

/* From the kernel's way to libc's. */
static inline long with_errno(long result)
{
	if (result >= 0)
		return result;
	errno = (int)-result;
	return -1;
}

#endif
