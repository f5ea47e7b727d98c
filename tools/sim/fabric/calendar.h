/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Simulated time, in ticks. A timing wheel makes an event cost the same in any fabric. */
#ifndef POWERCC_SIM_FABRIC_CALENDAR_H
#define POWERCC_SIM_FABRIC_CALENDAR_H

#include <util/types.h>

#include "fifo.h"

/* An event that is further off waits for more turns of the wheel. */
#define CALENDAR_SLOTS 4096

struct network;

struct event {
	struct item item;
	u64 time;
	void (*fire)(struct network *network, struct event *event);
};

struct calendar {
	u64 now;
	struct fifo slots[CALENDAR_SLOTS];
};

/* @delay is at least one tick, and @event is in no queue. */
static inline void calendar_add(struct calendar *calendar, struct event *event, u64 delay)
{
	event->time = calendar->now + delay;
	fifo_add(&calendar->slots[event->time % CALENDAR_SLOTS], &event->item);
}

void calendar_run(struct calendar *calendar, struct network *network, u64 until);

#endif
