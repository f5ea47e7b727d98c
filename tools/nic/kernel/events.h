/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Completion channels and each context's queue of asynchronous events. All need the lock. */
#ifndef POWERCC_NIC_EVENTS_H
#define POWERCC_NIC_EVENTS_H

#include "../provider.h"

struct event_file;

/* An object's side of an event file. */
struct event_source {
	struct event_file *file; /* or NULL; it outlives its descriptor while this refers to it */
	u64 user_handle;
	u32 reported; /* events that the program has read */
};

/* Returns the descriptor, or a negative errno. */
int event_file_open(bool asynchronous);
/* Returns 0, or -EBADF. */
int event_source_attach(struct event_source *source, int fd, u64 user_handle);
/* Takes back the events that were not read. */
void event_source_detach(struct event_source *source);
/* A completion channel ignores @type. */
void event_raise(struct event_source *source, enum ibv_event_type type);

#endif
