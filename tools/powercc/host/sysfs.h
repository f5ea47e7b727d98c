/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The files of RDMA devices in sysfs. This honours SYSFS_PATH, as libibverbs does. */
#ifndef POWERCC_TOOL_SYSFS_H
#define POWERCC_TOOL_SYSFS_H

#include <dirent.h>
#include <limits.h>
#include <stdbool.h>

struct path {
	char text[PATH_MAX];
};

struct line {
	char text[64];
};

struct path device_path(const char *name, const char *file);
bool device_has_file(const char *name, const char *file);

/* The file's first line without its end, or an empty one. */
struct line device_line(const char *name, const char *file);

/* As scandir(), for the RDMA devices of this machine. */
int list_rdma_devices(struct dirent ***found);

#endif
