/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A file that is replaced in one step, or not at all. */
#ifndef POWERCC_OUTPUT_H
#define POWERCC_OUTPUT_H

#include <limits.h>
#include <stdio.h>

#include "text.h"

struct output {
	FILE *file; /* child processes inherit its descriptor */
	const char *path; /* borrowed */
	char temporary[PATH_MAX]; /* empty when there is nothing to remove */
};

/*
 * These return 0, or -1 with the @problem and nothing left behind. The first clears the umask for a
 * moment to read it, so no other thread may be creating a file.
 */
int output_open(struct output *output, const char *path, struct message *problem);
int output_commit(struct output *output, struct message *problem);

/* Leaves the old file as it is. It does nothing after a commit or a failure. */
void output_discard(struct output *output);

#endif
