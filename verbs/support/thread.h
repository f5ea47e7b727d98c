/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef VERBS_THREAD_H
#define VERBS_THREAD_H

#include <pthread.h>

/*
 * The thread takes none of the program's signals, and inherits neither the caller's CPUs nor its
 * priority: the caller may spin while it waits for the thread's work. Returns 0 or an errno.
 */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
