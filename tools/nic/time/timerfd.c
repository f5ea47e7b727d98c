// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A timerfd is really an eventfd, which reads and polls alike, and which the virtual clock fires. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>
#include <util/fixed.h>

#include "../kernel/files.h"
#include "../libc.h"
#include "../settings.h"
#include "calls.h"
#include "turns.h"

struct timer_file {
	struct file file;
	struct timer timer;
	u64 interval_ns;
};

static void fire(struct timer *timer)
{
	struct timer_file *file = container_of(timer, struct timer_file, timer);
	const u64 tick = 1;

	if (file->interval_ns)
		timer_set(timer, now + file->interval_ns);
	syscall(SYS_write, file->file.fd, &tick, sizeof(tick));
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
	struct timer_file *file;
	int fd;

	if (!is_monotonic(clock) || in_model)
		return NEXT(timerfd_create)(clock, flags);
	/* Both calls have the same flags. */
	fd = (int)syscall(SYS_eventfd2, 0, flags);
	if (fd < 0)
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
	struct timer_file *file;
	u64 unread;

	if (!locked)
		return NEXT(timerfd_settime)(fd, flags, setting, old);

	file = container_of(locked, struct timer_file, file);
	if (old)
		describe(file, old);
	read_ticks(locked, &unread, sizeof(unread));
	timer_cancel(&file->timer);
	file->interval_ns = timespec_ns(&setting->it_interval);
	if (ns)
		timer_set(&file->timer, flags & TFD_TIMER_ABSTIME ? from_monotonic(ns) : now + ns);
	nic_unlock();
	return 0;
}
