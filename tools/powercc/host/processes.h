/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The programs that run under "powercc run" in this network namespace, and their flows. */
#ifndef POWERCC_TOOL_PROCESSES_H
#define POWERCC_TOOL_PROCESSES_H

#include <process/status.h>

#include "flow.h"

/* One device of one program. */
struct process {
	u32 pid;
	char command[COMMAND_BYTES];
	struct job job;
	struct process_device device;
	u64 stalled_qps; /* at this moment */
};

/* It owns its arrays. */
struct process_list {
	struct process *processes;
	size_t count;
	struct flow_list flows; /* not sorted */
	size_t hidden_count; /* programs that this user may not see, on any device */
	size_t silent_count; /* programs that gave no answer that could be used */
};

/* @device and @qpn are as for flows_get(). It warns of a program that does not answer. */
struct process_list processes_get(const char *device, u32 qpn);

/* The same for this process alone. */
struct process_list processes_get_own(const char *device);

void processes_free(struct process_list *list);

/* It warns only once. */
void warn_of_hidden_processes(const struct process_list *list);

/* Changes the QP of a @flow from such a list. Returns 0, or a negative errno with the @problem. */
int process_set_qp(const struct flow *flow, const struct edits *edits, struct message *problem);

#endif
