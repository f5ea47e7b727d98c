/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A picture that gnuplot draws from a file of points. */
#ifndef POWERCC_GNUPLOT_H
#define POWERCC_GNUPLOT_H

#include <stdio.h>

struct picture {
	const char *path;
	const char *terminal;
	FILE *points;
};

/* Both exit on failure. The path's ending gives the format. */
void picture_begin(struct picture *picture, const char *path);

/* @script finds the name of the file in the variable "points". */
void picture_draw(struct picture *picture, const char *script);

#endif
