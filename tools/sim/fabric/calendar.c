// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "calendar.h"

void calendar_run(struct calendar *calendar, struct network *network, u64 until)
{
	for (; calendar->now < until; calendar->now++) {
		struct fifo *slot = &calendar->slots[calendar->now % CALENDAR_SLOTS];
		struct fifo due = *slot;

		slot->first = NULL;
		while (due.first) {
			struct event *event = container_of(fifo_take(&due), struct event, item);

			if (event->time == calendar->now)
				event->fire(network, event);
			else
				fifo_add(slot, &event->item);
		}
	}
}
