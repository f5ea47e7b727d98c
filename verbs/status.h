/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the process has paced, for the command. */
#ifndef VERBS_STATUS_H
#define VERBS_STATUS_H

#include <process/status.h>

/* It owns its arrays. */
struct status {
	struct process_device *devices;
	struct process_flow *flows;
	u32 device_count;
	u32 flow_count;
};

/* Returns 0 or ENOMEM, and either way @status is to be freed. */
int status_take(struct status *status);
void status_free(struct status *status);

#endif
