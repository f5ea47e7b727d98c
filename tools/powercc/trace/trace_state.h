/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A trace's "state" cell: the settings and the law's fields, as NAME=VALUE words. */
#ifndef POWERCC_TRACE_STATE_H
#define POWERCC_TRACE_STATE_H

#include "trace.h"

/* Cuts @text up. Returns 0, or -1 with the @problem. */
int state_parse(char *text, struct trace_row *row, struct message *problem);
void state_write(FILE *out, const struct trace_row *row);

#endif
