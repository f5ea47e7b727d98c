// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <unistd.h>

#include <util/clock.h>
#include <util/text.h>

#include "../support/thread.h"
#include "changes.h"
#include "client.h"
#include "control.h"
#include "summary.h"

/*
 * How long a QP may be paced twice, or not at all, after a change of the module. The
 * same tick looks for stalls.
 */
#define MODULE_CHECK_MS 250

/* Connections at a time. A new one ends the oldest, so silent ones keep nobody out. */
#define CLIENTS_MAX 16

/* Guards the thread's start and end, and is taken before clients_lock. The thread does not take it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t thread;
static int listener = -1;

/* Only the thread uses the clients. The lock, taken before registry_lock, is for fork(). */
static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;
static struct client clients[CLIENTS_MAX]; /* the oldest first */
static size_t client_count;

static void drop_client(size_t index)
{
	client_free(&clients[index]);
	client_count--;
	memmove(&clients[index], &clients[index + 1], (client_count - index) * sizeof(*clients));
}

/* Returns false if the process has no descriptor left. */
static bool accept_client(void)
{
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
	struct client client;

	if (fd < 0)
		return errno == EAGAIN;
	if (!client_init(&client, fd) || !client_serve(&client)) {
		client_free(&client);
		return true;
	}
	if (client_count == CLIENTS_MAX)
		drop_client(0);
	clients[client_count++] = client;
	return true;
}

/* @events has the listener's, and then each client's. Returns whether to go on listening at once. */
static bool serve(const struct pollfd *events)
{
	bool accepts;

	pthread_mutex_lock(&clients_lock);
	for (size_t i = client_count; i--;) {
		if (events[1 + i].revents && !client_serve(&clients[i]))
			drop_client(i);
	}
	accepts = !events[0].revents || accept_client();
	pthread_mutex_unlock(&clients_lock);
	return accepts;
}

/* It ends when the listener is shut down, which poll() reports whatever it is asked for. */
static void *run_thread(void *unused)
{
	for (bool accepts = true;;) {
		struct pollfd events[1 + CLIENTS_MAX] = { { listener, accepts ? POLLIN : 0, 0 } };

		for (size_t i = 0; i < client_count; i++)
			events[1 + i] =
				(struct pollfd){ clients[i].fd,
						 clients[i].has_reply ? POLLOUT : POLLIN, 0 };
		poll(events, 1 + client_count, MODULE_CHECK_MS);
		if (events[0].revents & ~POLLIN)
			return unused;
		accepts = serve(events);
		changes_follow_module();
	}
}

static void close_sockets(void)
{
	while (client_count)
		drop_client(0);
	close(listener);
	listener = -1;
}

/* Containers may share a network namespace, and so the names, but each has its own PIDs. */
static void start(void)
{
	struct sockaddr_un address;
	struct message name;
	socklen_t size;

	complain(&name, PROCESS_SOCKET_PREFIX "%d-%llx", getpid(), clock_ns());
	size = process_address(&address, name.text);
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (listener >= 0 &&
	    (bind(listener, (struct sockaddr *)&address, size) || listen(listener, SOMAXCONN) ||
	     thread_start(&thread, "powercc-control", run_thread, NULL)))
		close_sockets();
}

void control_update(void)
{
	bool needed;

	pthread_mutex_lock(&lock);
	needed = status_has_context();
	if (needed && listener < 0) {
		summary_expect();
		start();
	} else if (!needed && listener >= 0) {
		shutdown(listener, SHUT_RDWR);
		pthread_join(thread, NULL);
		close_sockets();
	}
	pthread_mutex_unlock(&lock);
}

void control_before_fork(void)
{
	pthread_mutex_lock(&lock);
	pthread_mutex_lock(&clients_lock);
}

void control_after_fork(bool in_child)
{
	if (in_child && listener >= 0)
		close_sockets();
	pthread_mutex_unlock(&clients_lock);
	pthread_mutex_unlock(&lock);
}
