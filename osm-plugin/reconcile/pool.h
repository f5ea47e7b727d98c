/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Keeps equal snapshots once: a fabric has thousands of ports, and few kinds of settings. */
#ifndef POWERCC_OSM_POOL_H
#define POWERCC_OSM_POOL_H

#include <ibcc/snapshot.h>

/* The pool owns it, and frees it with the last reference. Its snapshot never changes. */
struct pooled {
	struct snapshot snapshot;
	size_t references;
	size_t number; /* as of the last pool_list() */
};

/* A zeroed pool is empty. Only the plugin's thread touches it. */
struct pool {
	void *tree;
};

/* Returns a reference, or NULL if memory is short. Either way it leaves @snapshot empty. */
struct pooled *pool_take(struct pool *pool, struct snapshot *snapshot);

/* Drops a reference, unless it is NULL. */
void pool_drop(struct pool *pool, struct pooled *pooled);

/* Numbers the snapshots from 0, and calls @handler for each. */
void pool_list(struct pool *pool, void (*handler)(void *context, const struct pooled *pooled),
	       void *context);

#endif
