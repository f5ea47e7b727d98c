// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <search.h>
#include <stdlib.h>

#include "pool.h"

static int compare_pooled(const void *left, const void *right)
{
	return snapshot_compare(&((const struct pooled *)left)->snapshot,
				&((const struct pooled *)right)->snapshot);
}

struct pooled *pool_take(struct pool *pool, struct snapshot *snapshot)
{
	struct pooled *fresh = malloc(sizeof(*fresh));
	struct pooled **found = NULL;

	if (fresh) {
		*fresh = (struct pooled){ .snapshot = *snapshot };
		found = tsearch(fresh, &pool->tree, compare_pooled);
	}
	if (found && *found == fresh) {
		*snapshot = (struct snapshot){};
		fresh->references++;
		return fresh;
	}

	snapshot_free(snapshot);
	free(fresh);
	if (!found)
		return NULL;
	(*found)->references++;
	return *found;
}

void pool_drop(struct pool *pool, struct pooled *pooled)
{
	if (!pooled || --pooled->references)
		return;
	tdelete(pooled, &pool->tree, compare_pooled);
	snapshot_free(&pooled->snapshot);
	free(pooled);
}

struct listing {
	void (*handler)(void *context, const struct pooled *pooled);
	void *context;
	size_t count;
};

static void list_node(const void *node, VISIT order, void *argument)
{
	struct pooled *pooled = *(struct pooled *const *)node;
	struct listing *listing = argument;

	if (order != postorder && order != leaf)
		return;
	pooled->number = listing->count++;
	listing->handler(listing->context, pooled);
}

void pool_list(struct pool *pool, void (*handler)(void *context, const struct pooled *pooled),
	       void *context)
{
	struct listing listing = { handler, context, 0 };

	twalk_r(pool->tree, list_node, &listing);
}
