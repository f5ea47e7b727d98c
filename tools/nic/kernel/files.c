// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The functions of libc by which libibverbs reaches the kernel. */
#include <fcntl.h>
#include <linux/netlink.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../libc.h"
#include "../settings.h"
#include "../time/calls.h"
#include "../time/turns.h"
#include "commands.h"
#include "files.h"

#define MAX_FDS 65536
#define DEVICE_PATH "/dev/infiniband/uverbs"
/* libibverbs wants a character device, with the numbers that sysfs shows. */
#define STAND_IN "/dev/null"

/* Changed under the lock. Read without it, to let the calls for other descriptors pass. */
static struct file *files[MAX_FDS];
static int highest_fd;
/* A child of vfork() shares this table, but closes descriptors of its own. */
static pid_t owner;

void file_install(struct file *file, int fd, const struct file_ops *ops)
{
	if (fd >= MAX_FDS)
		die("more than %d descriptors", MAX_FDS);
	*file = (struct file){ .ops = ops, .fd = fd };
	files[fd] = file;
	owner = getpid();
	if (fd > highest_fd)
		highest_fd = fd;
}

static bool is_ours(int fd)
{
	return fd >= 0 && fd < MAX_FDS && __atomic_load_n(&files[fd], __ATOMIC_RELAXED);
}

struct file *file_find(int fd, const struct file_ops *ops)
{
	return is_ours(fd) && (!ops || files[fd]->ops == ops) ? files[fd] : NULL;
}

struct file *file_lock(int fd, const struct file_ops *ops)
{
	struct file *file;

	if (!is_ours(fd) || !is_virtual())
		return NULL;
	turns_lock();
	file = file_find(fd, ops);
	if (!file)
		nic_unlock();
	return file;
}

/* The number of the model's device at @path, or -1. */
static int device_at(const char *path)
{
	const char *number = path + strlen(DEVICE_PATH);

	if (strncmp(path, DEVICE_PATH, strlen(DEVICE_PATH)) != 0 || number[0] < '0' ||
	    number[0] >= '0' + MODEL_NIC_DEVICES || number[1])
		return -1;
	return number[0] - '0';
}

EXPORT int open(const char *path, int flags, ...)
{
	int device = device_at(path), fd;
	va_list arguments;
	mode_t mode;

	va_start(arguments, flags);
	mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);

	fd = NEXT(open)(device < 0 ? path : STAND_IN, flags, mode);
	if (fd >= 0 && device >= 0) {
		watchdog_start();
		turns_lock();
		context_open(fd, device);
		nic_unlock();
	}
	return fd;
}

EXPORT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

EXPORT int stat(const char *path, struct stat *status)
{
	return NEXT(stat)(device_at(path) < 0 ? path : STAND_IN, status);
}

EXPORT int stat64(const char *path, struct stat64 *status)
{
	return NEXT(stat64)(device_at(path) < 0 ? path : STAND_IN, status);
}

/* Without netlink, libibverbs looks for devices under SYSFS_PATH, and never finds a real one. */
EXPORT int socket(int domain, int type, int protocol)
{
	if (domain == AF_NETLINK && protocol == NETLINK_RDMA)
		return (int)with_errno(-EPROTONOSUPPORT);
	return NEXT(socket)(domain, type, protocol);
}

EXPORT int close(int fd)
{
	if (is_ours(fd) && !in_model && getpid() == owner) {
		struct file *file;

		nic_lock();
		file = files[fd];
		files[fd] = NULL;
		if (file) {
			file->fd = -1;
			file->ops->close(file);
		}
		nic_unlock();
	}
	return NEXT(close)(fd);
}

EXPORT ssize_t read(int fd, void *buffer, size_t size)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	struct file *file;

	if (is_ours(fd) && is_virtual())
		turns_step(STEP_SYSTEM_CALL, NULL);
	while ((file = file_lock(fd, NULL))) {
		ssize_t result = file->ops->read ? file->ops->read(file, buffer, size) : -EINVAL;

		nic_unlock();
		if (result != -EAGAIN || fcntl(fd, F_GETFL) & O_NONBLOCK)
			return with_errno(result);
		result = turns_wait(&readable, 1, NEVER, NULL, NULL);
		if (result < 0)
			return with_errno(result);
	}
	return NEXT(read)(fd, buffer, size);
}

EXPORT ssize_t write(int fd, const void *buffer, size_t size)
{
	struct file *file = file_lock(fd, NULL);
	ssize_t result;

	if (!file) {
		result = NEXT(write)(fd, buffer, size);
		note_write();
		return result;
	}
	result = file->ops->write ? file->ops->write(file, buffer, size) : -EINVAL;
	nic_unlock();
	return with_errno(result);
}

EXPORT int ioctl(int fd, unsigned long request, ...)
{
	struct file *file = file_lock(fd, &context_ops);
	va_list arguments;
	void *argument;
	int error;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);

	if (!file)
		return NEXT(ioctl)(fd, request, argument);
	error = file->ops->ioctl(file, request, argument);
	nic_unlock();
	return (int)with_errno(error);
}

EXPORT void *mmap(void *address, size_t length, int protection, int flags, int fd, off_t offset)
{
	struct file *file;
	void *memory;
	int error;

	if (flags & MAP_ANONYMOUS || !is_ours(fd))
		return NEXT(mmap)(address, length, protection, flags, fd, offset);

	memory = NEXT(mmap)(address, length, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | (flags & MAP_FIXED), -1, 0);
	if (memory == MAP_FAILED)
		return memory;
	file = file_lock(fd, &context_ops);
	error = file ? file->ops->mapped(file, offset, memory, length) : -ENODEV;
	if (file)
		nic_unlock();
	if (!error)
		return memory;
	munmap(memory, length);
	errno = -error;
	return MAP_FAILED;
}

EXPORT void *mmap64(void *address, size_t length, int protection, int flags, int fd, off_t offset)
	__attribute__((alias("mmap")));

/* A provider unmaps its doorbells before it closes the device, and they must not be read then. */
EXPORT int munmap(void *address, size_t length)
{
	bool kept = false;

	if (is_virtual()) {
		nic_lock();
		kept = context_keeps_mapping(address);
		nic_unlock();
	}
	return kept ? 0 : NEXT(munmap)(address, length);
}

static void forget_files(void)
{
	for (int fd = 0; fd <= highest_fd; fd++)
		files[fd] = NULL;
}

AFTER_FORK(forget_files)
