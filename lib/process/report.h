/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a program has done on one device, for people and as JSON. The library prints it as the
 * program exits, maybe in a signal handler, so nothing here allocates memory.
 */
#ifndef POWERCC_PROCESS_REPORT_H
#define POWERCC_PROCESS_REPORT_H

#include <limits.h>

#include <util/text.h>

#include "rtts.h"
#include "status.h"

/* All zeroes is empty. A pipe takes this much in one piece, whoever else writes to it. */
struct report {
	size_t length;
	char text[PIPE_BUF];
};

/* It adds nothing if the whole does not fit. */
__attribute__((format(printf, 2, 3))) void report_add(struct report *report, const char *format,
						      ...);

/* Adds a JSON string. */
void report_add_string(struct report *report, const char *text);

/* Adds lines that begin with @prefix, or none if the program has made no QP on @device. */
void report_add_lines(struct report *report, const char *prefix,
		      const struct process_device *device);

/* Adds the members of a JSON object, without its braces and without the device's name. */
void report_add_members(struct report *report, const struct process_device *device);

u64 count_unpaced_qps(const struct process_device *device);

const char *limit_name(u64 limit);

/* "p50 2ms p90 2.1ms p99 3ms" */
struct message format_percentiles(const u64 *percentiles_ns);

/* The "s" of a plural. */
static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

#endif
