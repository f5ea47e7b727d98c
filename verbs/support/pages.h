/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef VERBS_PAGES_H
#define VERBS_PAGES_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/*
 * As calloc(), for what a child touches right after fork(). With ibv_fork_init(), the child lacks
 * every page that holds a byte of registered memory, so this shares no page with anything.
 */
static inline void *calloc_pages(size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *memory = aligned_alloc(page, (size + page - 1) / page * page);

	return memory ? memset(memory, 0, size) : NULL;
}

#endif
