/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A picture of a replay, drawn by gnuplot. */
#ifndef POWERCC_PLOT_H
#define POWERCC_PLOT_H

#include "trace.h"

struct plot {
	const char *path;
	const char *terminal;
	FILE *points;
	u64 first_ns;
	u64 count;
};

/* All exit on failure. The path's ending gives the format. */
void plot_begin(struct plot *plot, const char *path);
void plot_add(struct plot *plot, const struct trace_row *row, const struct powercc_law *law);
void plot_finish(struct plot *plot);

#endif
