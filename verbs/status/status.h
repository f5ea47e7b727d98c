/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the process has paced, for the command. */
#ifndef VERBS_STATUS_H
#define VERBS_STATUS_H

#include <process/status.h>

/* It owns its arrays. */
struct status {
	struct process_device *devices;
	struct flow *flows;
	u32 device_count;
	u32 flow_count;
};

/* Returns 0 or ENOMEM, and either way @status is to be freed. */
int status_take(struct status *status);
void status_free(struct status *status);

/*
 * The sums of the device @index, from 0, or false if there is none. A signal handler may call exit()
 * in a thread that holds a lock, so this waits only briefly for one, and allocates nothing.
 */
bool status_sums_at_exit(u32 index, struct process_device *sums);

/* Whether the process has a device open. */
bool status_has_context(void);

#endif
