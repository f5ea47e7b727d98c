// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The run's first process says "nothing paced" if no process has opened a device. It is often a
 * shell or a launcher, so each process that opens one tells it so in a datagram.
 */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <process/environment.h>
#include <process/report.h>

#include "status.h"
#include "summary.h"

/* Thousands of ranks may exit at once. But the one that has the file's lock may be stopped. */
#define LOCK_TRIES 500
#define LOCK_RETRY_MS 10

/* Read at the start, as a program may overwrite its environment. */
static bool wanted;
static pid_t first_pid;
static char path[PATH_MAX];
static struct sockaddr_un mailbox_address;
static socklen_t mailbox_address_size;

static int mailbox; /* only the first process keeps it open */
static _Atomic pid_t opener_pid; /* a child of fork() has opened nothing yet */

/* The program may have closed the descriptor, and the number may now be another file's. */
static bool has_mailbox(void)
{
	struct sockaddr_un address;
	socklen_t size = sizeof(address);

	return !getsockname(mailbox, (struct sockaddr *)&address, &size) &&
	       size == mailbox_address_size && !memcmp(&address, &mailbox_address, size);
}

static __attribute__((constructor)) void summary_init(void)
{
	const char *run = getenv(POWERCC_ENV_SUMMARY);
	char *end;

	if (!run || wanted)
		return;

	wanted = true;
	first_pid = (pid_t)strtol(run, &end, 10);
	mailbox = (int)strtol(end, NULL, 10);
	snprintf(path, sizeof(path), "%s", getenv(POWERCC_ENV_SUMMARY_FILE) ?: "");
	mailbox_address_size = process_address(&mailbox_address, run);
	if (first_pid != getpid() && has_mailbox())
		close(mailbox);
}

void summary_expect(void)
{
	int fd;

	/* Another library's constructor may open a device before ours has run. */
	summary_init();
	opener_pid = getpid();
	fd = wanted ? socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
	if (fd < 0)
		return;
	sendto(fd, "", 1, MSG_DONTWAIT, (struct sockaddr *)&mailbox_address, mailbox_address_size);
	close(fd);
}

static bool nobody_opened_a_device(void)
{
	return has_mailbox() && !poll(&(struct pollfd){ .fd = mailbox, .events = POLLIN }, 1, 0);
}

/* In one write, so that no other process's output gets between. A closed pipe must not be fatal. */
static bool write_report(int fd, const struct report *report)
{
	sigset_t broken_pipe, old;
	ssize_t size;

	sigemptyset(&broken_pipe);
	sigaddset(&broken_pipe, SIGPIPE);
	pthread_sigmask(SIG_BLOCK, &broken_pipe, &old);
	size = TEMP_FAILURE_RETRY(write(fd, report->text, report->length));
	if (size < 0 && errno == EPIPE)
		sigtimedwait(&broken_pipe, NULL, &(struct timespec){});
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	return size == (ssize_t)report->length;
}

/* O_APPEND is enough on one host. NFS needs the lock to learn where other hosts have left the end. */
static bool append_to_file(const struct report *report)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NONBLOCK, 0666);
	struct flock lock = { .l_type = F_WRLCK };
	bool written;

	if (fd < 0)
		return false;
	for (int i = 0; i < LOCK_TRIES && fcntl(fd, F_OFD_SETLK, &lock) && errno == EAGAIN; i++)
		poll(NULL, 0, LOCK_RETRY_MS);
	written = write_report(fd, report);
	return !close(fd) && written;
}

/* A device without a name stands for a process that made no QP. */
static bool append_json(const struct process_device *device)
{
	char host[HOST_NAME_MAX + 1] = "";
	struct report report = {};

	gethostname(host, sizeof(host));
	report_add(&report, "{\"host\": ");
	report_add_string(&report, host);
	report_add(&report, ", \"pid\": %d, \"command\": ", getpid());
	report_add_string(&report, program_invocation_short_name);
	report_add(&report, ", \"device\": ");
	if (device->name[0])
		report_add_string(&report, device->name);
	else
		report_add(&report, "null");
	report_add(&report, ", ");
	report_add_members(&report, device);
	report_add(&report, "}\n");
	return append_to_file(&report);
}

/* What cannot be written to the file goes to standard error. */
static void give_summary(const struct process_device *device)
{
	struct message process, prefix;
	struct report report = {};

	if (path[0] && append_json(device))
		return;

	complain(&process, "powercc: %.64s[%d]:", shown(program_invocation_short_name).text,
		 getpid());
	if (path[0])
		report_add(&report, "%s cannot write to %s\n", process.text, shown(path).text);
	if (device->name[0]) {
		complain(&prefix, "%s %s:", process.text, shown(device->name).text);
		report_add_lines(&report, prefix.text, device);
	} else if (first_pid == getpid() && opener_pid != getpid()) {
		report_add(&report,
			   "%s nothing paced: no process opened a device through libibverbs\n",
			   process.text);
	} else {
		report_add(&report,
			   "%s this process opened a device, but made no QP through libibverbs\n",
			   process.text);
	}
	write_report(STDERR_FILENO, &report);
}

static __attribute__((destructor)) void summary_exit(void)
{
	struct process_device device;
	bool made_qps = false;

	if (!wanted)
		return;

	for (u32 i = 0; status_sums_at_exit(i, &device); i++) {
		if (device.paced_qps || count_unpaced_qps(&device)) {
			give_summary(&device);
			made_qps = true;
		}
	}
	if (!made_qps &&
	    (opener_pid == getpid() || (first_pid == getpid() && nobody_opened_a_device())))
		give_summary(&(struct process_device){});
}
