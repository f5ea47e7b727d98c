/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Traces: CSV files with a row for each ACK. Documentation/replay.rst has the format. */
#ifndef POWERCC_TOOL_TRACE_H
#define POWERCC_TOOL_TRACE_H

#include <stdio.h>

#include <law/law.h>
#include <settings/edits.h>

struct trace_row {
	struct powercc_ack ack;
	bool recorded; /* the trace has the columns that "powercc record" adds */
	enum powercc_event event;
	/* Only for POWERCC_EVENT_STATE. */
	struct powercc_params params;
	struct powercc_law_state state;
	bool earlier_law; /* the state is from release 0.1.0, and has only what all profiles share */
};

extern const struct setting_table law_table;

typedef void trace_row_fn(struct trace_row *row, void *data);

/* Calls @on_row for each row. Exits with a message, naming @name and the line, at a bad one. */
void trace_read(FILE *in, const char *name, trace_row_fn *on_row, void *data);

void trace_write_header(FILE *out, bool recorded);
void trace_write_row(FILE *out, const struct trace_row *row, const struct powercc_law *law);

#endif
