// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A binary heap. Most handlers add an event, so the one that runs leaves its place at the top vacant
 * for that, which saves one of two passes.
 */
#include <err.h>
#include <stdlib.h>

#include "events.h"

static void fill_top(struct events *events, struct due_event event)
{
	struct due_event *heap = events->heap;
	size_t at = 0;

	for (size_t child; (child = 2 * at + 1) < events->count; at = child) {
		if (child + 1 < events->count)
			child += heap[child + 1].key < heap[child].key;
		if (event.key < heap[child].key)
			break;
		heap[at] = heap[child];
	}
	heap[at] = event;
	events->top_is_vacant = false;
}

void events_add(struct events *events, u64 time, void (*handler)(void *object), void *object)
{
	const struct due_event event = { (__uint128_t)time << 64 | events->serial++, handler,
					 object };
	size_t at;

	if (events->top_is_vacant) {
		fill_top(events, event);
		return;
	}
	if (events->count == events->capacity) {
		events->capacity = 2 * events->capacity + 1;
		events->heap = reallocarray(events->heap, events->capacity, sizeof(event));
		if (!events->heap)
			err(EXIT_FAILURE, "the events");
	}
	for (at = events->count++; at && event.key < events->heap[(at - 1) / 2].key;
	     at = (at - 1) / 2)
		events->heap[at] = events->heap[(at - 1) / 2];
	events->heap[at] = event;
}

void events_run(struct events *events, u64 until)
{
	for (events->stopped = false; !events->stopped;) {
		if (events->top_is_vacant)
			fill_top(events, events->heap[--events->count]);
		if (!events->count || events->heap->key >> 64 >= until) {
			events->now = until;
			return;
		}
		events->now = events->heap->key >> 64;
		events->top_is_vacant = true;
		events->heap->handler(events->heap->object);
	}
}
