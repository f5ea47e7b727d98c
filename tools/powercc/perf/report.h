/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the client prints: text as the run goes, or one JSON object at its end. */
#ifndef POWERCC_PERF_REPORT_H
#define POWERCC_PERF_REPORT_H

#include <jansson.h>

#include "../host/port.h"
#include "meter.h"
#include "options.h"
#include "session.h"

struct run_report {
	const struct client_options *options; /* borrowed */
	json_t *intervals; /* owned; only for JSON */
	struct port_list ports; /* owned; the device's counters when the run began */
};

/* A dash for NAN, which is a figure that was not measured. */
struct quantity figure_text(double value, int decimals);

void report_begin(struct run_report *report, const struct client_options *options,
		  const struct session *session);

/* @worst_ns is the longest round trip that ended in the interval, or 0. */
void report_interval(struct run_report *report, const struct meter *meter, u64 worst_ns);

/* Prints the totals, and frees what the report owns. The ring's thread has stopped. */
void report_end(struct run_report *report, const struct meter *meter,
		const struct session *session);

#endif
