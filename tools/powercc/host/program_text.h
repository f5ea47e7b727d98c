/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the programs under "powercc run" have paced on one device, for people and as JSON. */
#ifndef POWERCC_PROGRAM_TEXT_H
#define POWERCC_PROGRAM_TEXT_H

#include "processes.h"

/* Over all programs on the device, since each began. */
struct program_sums {
	size_t count;
	u64 stalled_qps; /* at this moment */
	u64 stalls;
	u64 uncut_requests;
	u64 unpaced_qps[PROCESS_REASON_COUNT];
};

struct program_sums programs_sum(const struct process_list *list, const char *device);

/* "2 not_rc, 8 direct_verbs", or nothing. */
struct message format_unpaced_qps(const struct program_sums *sums);

void print_program(FILE *out, const char *prefix, const struct process *process);
json_t *program_json(const struct process *process);

bool programs_pace(const struct process_list *list, const char *device);
void print_programs(const struct process_list *list, const char *device);
json_t *programs_json(const struct process_list *list, const char *device);

#endif
