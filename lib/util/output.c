// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

void output_discard(struct output *output)
{
	if (output->file)
		fclose(output->file);
	if (output->temporary[0])
		unlink(output->temporary);
	*output = (struct output){};
}

static int fail(struct output *output, struct message *problem)
{
	complain(problem, "%.400s: %m", output->path);
	output_discard(output);
	return -1;
}

int output_open(struct output *output, const char *path, struct message *problem)
{
	mode_t mask = umask(0);
	struct stat status;
	int fd;

	umask(mask);
	*output = (struct output){ .path = path };
	if (!lstat(path, &status) && !S_ISREG(status.st_mode))
		return complain(problem, "%.400s: not a regular file", path);

	snprintf(output->temporary, sizeof(output->temporary), "%s.XXXXXX", path);
	fd = mkstemp(output->temporary);
	if (fd < 0) {
		output->temporary[0] = '\0';
		return fail(output, problem);
	}

	output->file = fchmod(fd, 0666 & ~mask) ? NULL : fdopen(fd, "w");
	if (output->file)
		return 0;
	fail(output, problem);
	close(fd);
	return -1;
}

int output_commit(struct output *output, struct message *problem)
{
	FILE *file = output->file;

	if (ferror(file))
		return fail(output, problem);
	output->file = NULL;
	if (fclose(file) || rename(output->temporary, output->path))
		return fail(output, problem);
	output->temporary[0] = '\0';
	return 0;
}
