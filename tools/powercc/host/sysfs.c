// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sysfs.h"

struct path device_path(const char *name, const char *file)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/class/infiniband/%s/%s",
		 getenv("SYSFS_PATH") ?: "/sys", name, file);
	return path;
}

static int is_visible(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

int list_rdma_devices(struct dirent ***found)
{
	const struct path path = device_path("", "");
	int count = scandir(path.text, found, is_visible, versionsort);

	if (count >= 0)
		return count;
	if (errno != ENOENT)
		err(EXIT_FAILURE, "%s", path.text);
	*found = NULL;
	return 0;
}

bool device_has_file(const char *name, const char *file)
{
	return !access(device_path(name, file).text, F_OK);
}

struct line device_line(const char *name, const char *file)
{
	FILE *in = fopen(device_path(name, file).text, "r");
	struct line line = {};

	if (!in)
		return line;
	if (fgets(line.text, sizeof(line.text), in))
		line.text[strcspn(line.text, "\n")] = '\0';
	fclose(in);
	return line;
}
