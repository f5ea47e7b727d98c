/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A request to the programs under "powercc run", to all at once, so that none waits for another. */
#ifndef POWERCC_TOOL_CALLS_H
#define POWERCC_TOOL_CALLS_H

#include <process/status.h>

struct answer {
	u32 pid;
	int error; /* EPERM if it is not ours to see, EAGAIN if it is stopped, or another errno */
	const struct process_reply *reply; /* these are NULL after an error */
	const struct process_device *devices;
	const struct flow *flows;
};

/* The answer is valid only until it returns. Its counts are true, and nothing else is checked. */
typedef void answer_fn(const struct answer *answer, void *data);

/* To the program @pid, or to each in this network namespace if that is 0. Exits on failure. */
void call_programs(u32 pid, const struct process_request *request, answer_fn *on_answer,
		   void *data);

#endif
