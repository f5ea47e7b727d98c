/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef VERBS_THREAD_H
#define VERBS_THREAD_H

#include <pthread.h>

/* The thread takes none of the program's signals. Returns 0 or an errno. */
int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument);

#endif
