// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <util/clock.h>

#include "changes.h"
#include "control.h"
#include "status.h"
#include "thread.h"

/* How long a QP may be paced twice, or not at all, after a change of the module. */
#define MODULE_CHECK_MS 250

/* Guards the rest, and is taken before registry_lock. The thread does not take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static int listener = -1;

static bool is_in_range(const struct edits *edits)
{
	for (int id = 0; id < POWERCC_QP_SETTING_COUNT; id++) {
		const struct powercc_setting *setting = &powercc_qp_settings[id];

		if (edits->given[id] && (edits->values[id] < setting->min ||
					 edits->values[id] > powercc_setting_max(setting)))
			return false;
	}
	return true;
}

/* Anyone may look, as with the module. Only the program's own user and root may change a QP. */
static int change(int fd, const struct process_request *request)
{
	struct ucred asker;
	socklen_t size = sizeof(asker);

	if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &asker, &size) ||
	    (asker.uid && asker.uid != geteuid()))
		return EPERM;
	if (!is_in_range(&request->edits))
		return ERANGE;

	return changes_apply(request) ? 0 : ENOENT;
}

static void answer(int fd)
{
	struct process_reply reply = { .version = PROCESS_VERSION };
	struct process_request request;
	struct status status = {};

	if (process_socket_init(fd) || process_receive(fd, &request, sizeof(request)))
		return;

	if (request.version != PROCESS_VERSION)
		reply.error = EPROTO;
	else
		reply.error = request.qpn ? change(fd, &request) : status_take(&status);
	reply.device_count = status.device_count;
	reply.flow_count = status.flow_count;
	snprintf(reply.command, sizeof(reply.command), "%s", program_invocation_short_name);
	if (!process_send(fd, &reply, sizeof(reply)) &&
	    !process_send(fd, status.devices, status.device_count * sizeof(*status.devices)))
		process_send(fd, status.flows, status.flow_count * sizeof(*status.flows));
	status_free(&status);
}

/* It ends when the socket is shut down. */
static void *run_thread(void *unused)
{
	struct pollfd event = { .fd = listener, .events = POLLIN };

	while (poll(&event, 1, MODULE_CHECK_MS) <= 0 || event.revents == POLLIN) {
		int fd = event.revents ? accept4(event.fd, NULL, NULL, SOCK_CLOEXEC) : -1;

		if (fd >= 0) {
			answer(fd);
			close(fd);
		} else if (event.revents) {
			/* The process has no descriptor left, and the client is still there. */
			poll(NULL, 0, MODULE_CHECK_MS);
		}
		changes_follow_module();
	}
	return unused;
}

static void close_listener(void)
{
	close(listener);
	listener = -1;
}

/* Containers may share a network namespace, and so the names, but each has its own PIDs. */
static void start(void)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int length = snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
			      PROCESS_SOCKET_PREFIX "%d-%llx", getpid(), clock_ns());

	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener >= 0 && (bind(listener, (struct sockaddr *)&address,
				   offsetof(struct sockaddr_un, sun_path) + 1 + length) ||
			      listen(listener, SOMAXCONN) ||
			      thread_start(&thread, "powercc-control", run_thread, NULL)))
		close_listener();
}

void control_update(void)
{
	bool needed;

	pthread_mutex_lock(&lock);
	needed = status_has_context();
	if (needed && listener < 0) {
		start();
	} else if (!needed && listener >= 0) {
		shutdown(listener, SHUT_RDWR);
		pthread_join(thread, NULL);
		close_listener();
	}
	pthread_mutex_unlock(&lock);
}

void control_before_fork(void)
{
	pthread_mutex_lock(&lock);
}

void control_after_fork(bool in_child)
{
	if (in_child && listener >= 0)
		close_listener();
	pthread_mutex_unlock(&lock);
}
