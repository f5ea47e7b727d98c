/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The queue of events, for both simulators. Each has its own unit of time. */
#ifndef POWERCC_SIM_EVENTS_H
#define POWERCC_SIM_EVENTS_H

#include <util/types.h>

struct due_event {
	/* The time, and below it a serial number: events of one time run in their order. */
	__uint128_t key;
	void (*handler)(void *object);
	void *object;
};

/* All zeroes is empty, at time 0. It owns the heap. */
struct events {
	u64 now;
	u64 serial;
	struct due_event *heap;
	size_t count;
	size_t capacity;
	bool top_is_vacant;
	bool stopped;
};

/* @time is not in the past. No event is cancelled: its handler checks whether there is still work. */
void events_add(struct events *events, u64 time, void (*handler)(void *object), void *object);

/* Runs those before @until and moves the time there, unless a handler sets @events->stopped. */
void events_run(struct events *events, u64 until);

#endif
