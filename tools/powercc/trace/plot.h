/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A picture of a replay, drawn by gnuplot. */
#ifndef POWERCC_PLOT_H
#define POWERCC_PLOT_H

#include <util/gnuplot.h>
#include "trace.h"

struct plot {
	struct picture picture;
	u64 first_ns;
	u64 count;
};

/* These exit on failure. */
void plot_begin(struct plot *plot, const char *path);
void plot_add(struct plot *plot, const struct trace_row *row, const struct powercc_law *law);
void plot_finish(struct plot *plot);

#endif
