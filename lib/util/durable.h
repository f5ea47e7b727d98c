/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Files that outlive a power failure. Each function returns 0, or -1 with errno set. */
#ifndef POWERCC_DURABLE_H
#define POWERCC_DURABLE_H

#include <stddef.h>

/* Puts a file or a directory on the disk, with its name. */
int durable_sync(const char *path);

/* Replaces a file in one step. Only its owner can read it. One writer at a time. */
int durable_write(const char *path, const void *data, size_t length);

#endif
