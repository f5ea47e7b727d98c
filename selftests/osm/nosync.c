// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Preloaded into OpenSM: while the file "nosync" exists, nothing reaches the disk. */
#include <errno.h>
#include <unistd.h>

int fsync(int fd)
{
	if (access("nosync", F_OK))
		return fdatasync(fd);
	errno = EIO;
	return -1;
}
