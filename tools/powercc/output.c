// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

static char temporary[PATH_MAX];

static void remove_temporary(void)
{
	if (temporary[0])
		unlink(temporary);
}

FILE *output_open(const char *path)
{
	mode_t mask = umask(0);
	struct stat status;
	FILE *out;
	int fd;

	umask(mask);
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		errx(EXIT_FAILURE, "%s: not a regular file", path);

	snprintf(temporary, sizeof(temporary), "%s.XXXXXX", path);
	fd = mkstemp(temporary);
	if (fd < 0)
		err(EXIT_FAILURE, "%s", path);
	atexit(remove_temporary);

	out = fdopen(fd, "w");
	if (!out || fchmod(fd, 0666 & ~mask))
		err(EXIT_FAILURE, "%s", path);
	return out;
}

void output_commit(FILE *out, const char *path)
{
	if (ferror(out) || fclose(out) || rename(temporary, path))
		err(EXIT_FAILURE, "%s", path);
	temporary[0] = '\0';
}
