/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Traces: CSV files with a row for each ACK. Documentation/replay.rst has the format. */
#ifndef POWERCC_TOOL_TRACE_H
#define POWERCC_TOOL_TRACE_H

#include <stdio.h>

#include <powercc/law.h>

typedef void trace_row_fn(const struct powercc_ack *ack, void *data);

/* Calls @on_row for each row. Exits with a message, naming @name and the line, at a bad one. */
void trace_read(FILE *in, const char *name, trace_row_fn *on_row, void *data);

void trace_write_header(FILE *out);
void trace_write_row(FILE *out, const struct powercc_ack *ack, const struct powercc_law *law);

#endif
