// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A timerfd stays the kernel's, for poll() and epoll, but only the virtual clock fires it. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <util/fixed.h>

#include "../kernel/files.h"
#include "../libc.h"
#include "../settings.h"
#include "calls.h"
#include "turns.h"

/* From linux/timerfd.h, which clashes with libc's. */
#define TFD_IOC_SET_TICKS _IOW('T', 0, u64)

struct timer_file {
	struct file file;
	struct timer timer;
	u64 interval_ns;
};

static void fire(struct timer *timer)
{
	struct timer_file *file = container_of(timer, struct timer_file, timer);
	struct pollfd readable = { .fd = file->file.fd, .events = POLLIN };
	struct timespec zero = {};
	u64 ticks = 0;

	if (file->interval_ns) {
		timer_set(timer, now + file->interval_ns);
		if (syscall(SYS_ppoll, &readable, 1, &zero, NULL, 0) > 0)
			syscall(SYS_read, readable.fd, &ticks, sizeof(ticks));
	}
	ticks++;
	if (syscall(SYS_ioctl, readable.fd, TFD_IOC_SET_TICKS, &ticks))
		die("cannot set the ticks of a timerfd, which needs CONFIG_CHECKPOINT_RESTORE: %s",
		    strerror(errno));
	turns_note_write();
}

static ssize_t read_ticks(struct file *file, void *buffer, size_t size)
{
	struct pollfd readable = { .fd = file->fd, .events = POLLIN };
	struct timespec zero = {};
	long length;

	if (syscall(SYS_ppoll, &readable, 1, &zero, NULL, 0) <= 0)
		return -EAGAIN;
	length = syscall(SYS_read, file->fd, buffer, size);
	return length < 0 ? -errno : length;
}

static void close_timer(struct file *file)
{
	timer_cancel(&container_of(file, struct timer_file, file)->timer);
	free(file);
}

static const struct file_ops timer_ops = { .read = read_ticks, .close = close_timer };

EXPORT int timerfd_create(clockid_t clock, int flags)
{
	int fd = NEXT(timerfd_create)(clock, flags);
	struct timer_file *file;

	if (fd < 0 || !is_monotonic(clock) || in_model)
		return fd;
	nic_lock();
	file = must_allocate(sizeof(*file));
	file->timer = (struct timer){ .expire = fire, .of_program = true };
	file_install(&file->file, fd, &timer_ops);
	nic_unlock();
	return fd;
}

static void describe(const struct timer_file *file, struct itimerspec *setting)
{
	u64 left = timer_is_set(&file->timer) ? powercc_max(file->timer.due - now, 1) : 0;

	*setting = (struct itimerspec){ ns_timespec(file->interval_ns), ns_timespec(left) };
}

EXPORT int timerfd_gettime(int fd, struct itimerspec *setting)
{
	struct file *file = file_lock(fd, &timer_ops);

	if (!file)
		return NEXT(timerfd_gettime)(fd, setting);
	describe(container_of(file, struct timer_file, file), setting);
	nic_unlock();
	return 0;
}

EXPORT int timerfd_settime(int fd, int flags, const struct itimerspec *setting,
			   struct itimerspec *old)
{
	bool valid =
		timespec_is_valid(&setting->it_value) && timespec_is_valid(&setting->it_interval);
	struct file *locked = valid ? file_lock(fd, &timer_ops) : NULL;
	u64 ns = timespec_ns(&setting->it_value);
	const struct itimerspec off = {};
	struct timer_file *file;

	if (!locked)
		return NEXT(timerfd_settime)(fd, flags, setting, old);

	file = container_of(locked, struct timer_file, file);
	if (old)
		describe(file, old);
	/* This drops the ticks that were not read. */
	syscall(SYS_timerfd_settime, fd, 0, &off, NULL);
	timer_cancel(&file->timer);
	file->interval_ns = timespec_ns(&setting->it_interval);
	if (ns)
		timer_set(&file->timer, flags & TFD_TIMER_ABSTIME ? from_monotonic(ns) : now + ns);
	nic_unlock();
	return 0;
}
