/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Tells one version of a file from another. A digest would let anyone guess the key in it. */
#ifndef POWERCC_IBCC_FILE_STAMP_H
#define POWERCC_IBCC_FILE_STAMP_H

#include <stdio.h>
#include <sys/stat.h>

#include <util/types.h>

struct file_stamp {
	char text[80]; /* empty if there is no such file */
};

/* A rename keeps the stamp. */
static inline struct file_stamp file_stamp(const char *path)
{
	struct file_stamp stamp = {};
	struct stat status;

	if (path && !stat(path, &status))
		snprintf(stamp.text, sizeof(stamp.text), "%llx-%llx-%llx.%lx", (u64)status.st_ino,
			 (u64)status.st_size, (u64)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
	return stamp;
}

static inline bool same_stamp(struct file_stamp left, struct file_stamp right)
{
	return !strcmp(left.text, right.text);
}

#endif
