// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "durable.h"
#include "types.h"

static int sync_one(const char *path)
{
	/* Opening a FIFO would block. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int cause;

	if (fd < 0)
		return -1;
	cause = fsync(fd) ? errno : 0;
	close(fd);
	errno = cause;
	return cause ? -1 : 0;
}

int durable_sync(const char *path)
{
	return sync_one(path) ?: sync_one(dirname(strdupa(path)));
}

static int write_new(const char *path, const char *data, size_t length)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t written = 0;

	if (fd < 0)
		return -1;
	for (size_t done = 0; done < length && written >= 0; done += written)
		written = write(fd, data + done, length - done);
	return close(fd) || written < 0 ? -1 : 0;
}

int durable_write(const char *path, const void *data, size_t length)
{
	char temporary[PATH_MAX];
	int cause;

	snprintf(temporary, sizeof(temporary), "%s.new", path);
	unlink(temporary);
	if (!write_new(temporary, data, length) && !sync_one(temporary) && !rename(temporary, path))
		return sync_one(dirname(strdupa(path)));
	cause = errno;
	unlink(temporary);
	errno = cause;
	return -1;
}
