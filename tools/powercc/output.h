/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One file that is replaced in one step, or not at all if the process fails first. */
#ifndef POWERCC_OUTPUT_H
#define POWERCC_OUTPUT_H

#include <stdio.h>

/* Both exit on failure. Child processes inherit the stream's descriptor. */
FILE *output_open(const char *path);
void output_commit(FILE *out, const char *path);

#endif
