/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The descriptors whose system calls the model answers. Each is also a real one. */
#ifndef POWERCC_NIC_FILES_H
#define POWERCC_NIC_FILES_H

#include <sys/types.h>
#include <util/types.h>

struct file {
	const struct file_ops *ops;
	int fd; /* -1 once it is closed */
};

/* All run under the model's lock, and return negative errnos. Only close() must be there. */
struct file_ops {
	/* -EAGAIN if there is nothing; the real descriptor is readable if there is. */
	ssize_t (*read)(struct file *file, void *buffer, size_t size);
	ssize_t (*write)(struct file *file, const void *buffer, size_t size);
	int (*ioctl)(struct file *file, unsigned long request, void *argument);
	int (*mapped)(struct file *file, u64 offset, void *memory, size_t length);
	void (*close)(struct file *file);
};

/* These need the lock. */
void file_install(struct file *file, int fd, const struct file_ops *ops);
struct file *file_find(int fd, const struct file_ops *ops);

/* The same, for any kind if @ops is NULL. If it finds one, it has taken the lock. */
struct file *file_lock(int fd, const struct file_ops *ops);

#endif
