/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A queue of items that their owners embed. */
#ifndef POWERCC_SIM_FABRIC_FIFO_H
#define POWERCC_SIM_FABRIC_FIFO_H

#include <util/types.h>

struct item {
	struct item *next;
};

struct fifo {
	struct item *first;
	struct item *last;
};

static inline void fifo_add(struct fifo *fifo, struct item *item)
{
	item->next = NULL;
	if (fifo->first)
		fifo->last->next = item;
	else
		fifo->first = item;
	fifo->last = item;
}

/* The queue must not be empty. */
static inline struct item *fifo_take(struct fifo *fifo)
{
	struct item *item = fifo->first;

	fifo->first = item->next;
	return item;
}

#endif
