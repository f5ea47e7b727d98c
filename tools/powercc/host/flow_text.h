/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A flow for people, and as JSON. */
#ifndef POWERCC_FLOW_TEXT_H
#define POWERCC_FLOW_TEXT_H

#include "flow.h"

/* A dash for 0, which stands for unknown. */
struct quantity format_qpn(u32 qpn);

/* "command[pid]", "[kernel module]" or a dash. */
struct message format_owner(const struct flow *flow);

/* The flow's two ends, its owner, its service and its per-QP settings, with no newline. */
void print_flow_heading(const struct flow *flow);

json_t *limits_json(const u64 *limited_ns);

/* Adds the labels that @job has, and returns @object. */
json_t *with_job(json_t *object, const struct job *job);
json_t *flow_json(const struct flow *flow);

#endif
