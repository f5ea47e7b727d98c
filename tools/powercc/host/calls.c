// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Any user can listen on such a socket, so nothing in a reply is trusted. */
#include <err.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <process/request.h>
#include <util/clock.h>

#include "calls.h"

/* In one reply: far more than a host has of either. */
#define DEVICES_MAX 4096
#define FLOWS_MAX (1 << 20)

/* At a time: well under the usual limit of 1,024 descriptors. */
#define CALLS_MAX 512

/* How long all programs together have to answer. */
#define TIMEOUT_NS (2 * NSEC_PER_SEC)

/* After a silence this long, the programs that are stopped are given up. */
#define SILENCE_MS 50

/* The kernel's flag for a socket that listens. */
#define ACCEPTS_CONNECTIONS 0x10000

/* It owns its descriptor and its bytes. */
struct call {
	int fd; /* -1 once it has ended */
	u32 pid;
	int error;
	char *bytes; /* the reply, and what follows it */
	size_t size;
	size_t received;
};

_Static_assert(sizeof(struct process_reply) % _Alignof(struct process_device) == 0,
	       "the devices follow the reply");

static void end_call(struct call *call, int error)
{
	close(call->fd);
	call->fd = -1;
	call->error = error;
}

static void expect_bytes(struct call *call, size_t size)
{
	call->size = size;
	call->bytes = realloc(call->bytes, size);
	if (!call->bytes)
		err(EXIT_FAILURE, NULL);
}

/* Returns the connection to the next program in /proc/net/unix, or -1 at the end. */
static int connect_next(FILE *sockets, struct ucred *owner)
{
	char line[256], name[101];
	unsigned int flags;

	while (fgets(line, sizeof(line), sockets)) {
		socklen_t size = sizeof(*owner);
		struct sockaddr_un address;
		int fd;

		if (sscanf(line, "%*s %*s %*s %x %*s %*s %*s @%100s", &flags, name) != 2 ||
		    !(flags & ACCEPTS_CONNECTIONS) ||
		    strncmp(name, PROCESS_SOCKET_PREFIX, strlen(PROCESS_SOCKET_PREFIX)) != 0)
			continue;

		fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
		if (fd < 0)
			err(EXIT_FAILURE, "socket");
		if (!connect(fd, (struct sockaddr *)&address, process_address(&address, name)) &&
		    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, owner, &size))
			return fd;
		close(fd);
	}
	return -1;
}

static struct call begin_call(int fd, const struct ucred *owner,
			      const struct process_request *request)
{
	struct call call = { .fd = fd, .pid = owner->pid };
	int error = EPERM;

	/* The program would refuse too, but it may be stopped, and its state be hidden from us. */
	if (owner->pid && (!geteuid() || owner->uid == geteuid()))
		error = -request_send(fd, owner->pid, request);
	expect_bytes(&call, sizeof(struct process_reply));
	/* A program that refuses a user replies without reading the request. */
	if (error && error != EPIPE)
		end_call(&call, error);
	return call;
}

/* Returns 0 or a negative errno. */
static int take_header(struct call *call)
{
	const struct process_reply reply = *(const struct process_reply *)call->bytes;

	if (reply.version != PROCESS_VERSION || reply.device_count > DEVICES_MAX ||
	    reply.flow_count > FLOWS_MAX || reply.error > INT_MAX)
		return -EPROTO;
	expect_bytes(call, sizeof(reply) + reply.device_count * sizeof(struct process_device) +
				   reply.flow_count * sizeof(struct flow));
	return -(int)reply.error;
}

static void receive(struct call *call)
{
	ssize_t size = recv(call->fd, call->bytes + call->received, call->size - call->received, 0);
	int error = 0;

	if (size <= 0) {
		if (!size || errno != EAGAIN)
			end_call(call, ECONNRESET);
		return;
	}
	call->received += size;
	if (call->received == sizeof(struct process_reply))
		error = -take_header(call);
	if (error || call->received == call->size)
		end_call(call, error);
}

/* By a signal or by a debugger. */
static bool is_stopped(u32 pid)
{
	char path[32], line[128] = "";
	const char *end_of_name;
	FILE *in;

	snprintf(path, sizeof(path), "/proc/%u/stat", pid);
	in = fopen(path, "r");
	if (!in)
		return false;
	end_of_name = fread(line, 1, sizeof(line) - 1, in) ? strrchr(line, ')') : NULL;
	fclose(in);
	return end_of_name && !strncasecmp(end_of_name, ") T", strlen(") T"));
}

static void await_replies(struct call *calls, size_t count)
{
	const u64 deadline_ns = clock_ns() + TIMEOUT_NS;
	struct pollfd events[CALLS_MAX];

	for (;;) {
		bool waits = false, silent, late;

		for (size_t i = 0; i < count; i++) {
			events[i] = (struct pollfd){ calls[i].fd, POLLIN, 0 };
			waits |= calls[i].fd >= 0;
		}
		if (!waits)
			return;

		silent = !poll(events, count, SILENCE_MS);
		late = clock_ns() > deadline_ns;
		for (size_t i = 0; i < count; i++) {
			if (events[i].revents)
				receive(&calls[i]);
			if (calls[i].fd >= 0 && silent && is_stopped(calls[i].pid))
				end_call(&calls[i], EAGAIN);
			if (calls[i].fd >= 0 && late)
				end_call(&calls[i], ETIMEDOUT);
		}
	}
}

static struct answer answer_of(const struct call *call)
{
	struct answer answer = { .pid = call->pid, .error = call->error };

	if (!call->error) {
		answer.reply = (const void *)call->bytes;
		answer.devices = (const void *)(answer.reply + 1);
		answer.flows = (const void *)(answer.devices + answer.reply->device_count);
	}
	return answer;
}

void call_programs(u32 pid, const struct process_request *request, answer_fn *on_answer, void *data)
{
	FILE *sockets = fopen("/proc/net/unix", "r");
	struct call calls[CALLS_MAX];
	struct ucred owner;
	size_t count;
	int fd;

	if (!sockets)
		err(EXIT_FAILURE, "/proc/net/unix");
	do {
		for (count = 0; count < CALLS_MAX && (fd = connect_next(sockets, &owner)) >= 0;) {
			if (!pid || pid == (u32)owner.pid)
				calls[count++] = begin_call(fd, &owner, request);
			else
				close(fd);
		}
		await_replies(calls, count);
		for (size_t i = 0; i < count; i++) {
			const struct answer answer = answer_of(&calls[i]);

			on_answer(&answer, data);
			free(calls[i].bytes);
		}
	} while (count == CALLS_MAX);
	fclose(sockets);
}
