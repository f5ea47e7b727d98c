/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A picture that gnuplot draws from a file of points. */
#ifndef POWERCC_GNUPLOT_H
#define POWERCC_GNUPLOT_H

#include <stdio.h>

#include "text.h"

struct picture {
	const char *path;
	const char *terminal;
	FILE *points;
};

/* The path's ending gives the format. Returns 0, or the exit status that suits the @problem. */
int picture_begin(struct picture *picture, const char *path, struct message *problem);

/*
 * Closes the file of points, whose name @script finds in the variable "points". The process ignores
 * SIGPIPE meanwhile. Returns 0, or -1 with the @problem.
 */
int picture_draw(struct picture *picture, const char *script, struct message *problem);

#endif
