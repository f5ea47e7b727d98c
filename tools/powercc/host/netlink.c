// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <settings/qp_settings.h>
#include <util/fixed.h>

#include "../commands.h"
#include "netlink.h"

/* Bytes of events that may wait for the command: about 8,000 samples. */
#define POWERCC_EVENT_BACKLOG_BYTES (4 << 20)

/* Bytes in one part of a dump. */
#define DUMP_BYTES 32768

/* Each table's nest has its padding first. */
#define FIRST_ROW POWERCC_A_SETTINGS_ENABLE

#define NEEDS_PRIVILEGE "; this needs CAP_NET_ADMIN, as root has"

static struct mnl_socket *requests, *events;
static u16 family;
static u32 monitor_group, samples_group;

/* What netlink_wait() waits for. */
static struct pollfd waits[] = { { .events = POLLIN }, { .events = POLLIN }, { .events = POLLIN } };
enum {
	WAIT_SIGNAL,
	WAIT_TIME,
	WAIT_EVENTS
};

static void index_attr(const struct nlattr *attr, const struct nlattr **attrs, int max)
{
	if (mnl_attr_get_type(attr) <= max)
		attrs[mnl_attr_get_type(attr)] = attr;
}

void index_message(const struct nlmsghdr *message, const struct nlattr **attrs, int max)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, message, NETLINK_ATTRS)
		index_attr(attr, attrs, max);
}

void index_nest(const struct nlattr *nest, const struct nlattr **attrs, int max)
{
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, nest)
		index_attr(attr, attrs, max);
}

u8 netlink_command(const struct nlmsghdr *message)
{
	return ((const struct genlmsghdr *)mnl_nlmsg_get_payload(message))->cmd;
}

u64 attr_number(const struct nlattr *attr)
{
	switch (attr ? mnl_attr_get_payload_len(attr) : 0) {
	case sizeof(u8):
		return mnl_attr_get_u8(attr);
	case sizeof(u16):
		return mnl_attr_get_u16(attr);
	case sizeof(u32):
		return mnl_attr_get_u32(attr);
	case sizeof(u64):
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

void attr_bytes(const struct nlattr *attr, void *bytes, size_t size)
{
	memset(bytes, 0, size);
	if (attr)
		memcpy(bytes, mnl_attr_get_payload(attr),
		       powercc_min(size, mnl_attr_get_payload_len(attr)));
}

void attr_text(const struct nlattr *attr, char *text, size_t size)
{
	attr_bytes(attr, text, size);
	text[size - 1] = '\0';
}

void attr_table(const struct nlattr *nest, u64 *values, bool *given, int count)
{
	const struct nlattr *attr;

	if (!nest)
		return;

	mnl_attr_for_each_nested(attr, nest) {
		int id = mnl_attr_get_type(attr) - FIRST_ROW;

		if (id < 0 || id >= count)
			continue;
		values[id] = attr_number(attr);
		if (given)
			given[id] = true;
	}
}

void put_table(struct nlmsghdr *request, u16 type, const u64 *values, const bool *given, int count)
{
	struct nlattr *nest = mnl_attr_nest_start(request, type);

	for (int id = 0; id < count; id++) {
		if (given[id])
			mnl_attr_put_u64(request, FIRST_ROW + id, values[id]);
	}
	mnl_attr_nest_end(request, nest);
}

void put_resets(struct nlmsghdr *request, u16 type, u32 rows)
{
	for (; rows; rows &= rows - 1)
		mnl_attr_put_u32(request, type, FIRST_ROW + __builtin_ctz(rows));
}

/* NULL in a sandbox or an emulator that has no generic netlink. */
static struct mnl_socket *open_socket(void)
{
	struct mnl_socket *socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC);
	int on = 1;

	if (!socket && errno == EPROTONOSUPPORT)
		return NULL;
	if (!socket || mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) ||
	    mnl_socket_setsockopt(socket, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(socket, NETLINK_CAP_ACK, &on, sizeof(on)))
		err(EXIT_FAILURE, "netlink");
	return socket;
}

static struct nlmsghdr *begin(u16 type, u8 cmd, u16 flags)
{
	static u64 buffer[POWERCC_MESSAGE_BYTES_MAX / sizeof(u64)];
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = type;
	request->nlmsg_flags = NLM_F_REQUEST | (flags ?: NLM_F_ACK);
	header->cmd = cmd;
	header->version = POWERCC_FAMILY_VERSION;
	return request;
}

/* From an NLMSG_ERROR or an NLMSG_DONE, which both begin with the result. */
static int take_result(const struct nlmsghdr *message, struct message *problem)
{
	size_t size = message->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	int result = *(const int *)mnl_nlmsg_get_payload(message);
	const struct nlattr *attr;

	complain(problem, "%s%s", strerror(-result), result == -EPERM ? NEEDS_PRIVILEGE : "");
	/* A dump gets the second during an unload. The module's own ENOENT has a message. */
	if (result == -ENOENT || result == -EPROTONOSUPPORT)
		complain(problem, "the module was unloaded");
	if (message->nlmsg_flags & NLM_F_ACK_TLVS) {
		mnl_attr_for_each(attr, message, size) {
			if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
				complain(problem, "%s", mnl_attr_get_str(attr));
		}
	}
	return result;
}

int netlink_talk(struct nlmsghdr *request, netlink_message_fn *on_reply, void *data,
		 struct message *problem)
{
	u64 buffer[POWERCC_MESSAGE_BYTES_MAX / sizeof(u64)];

	if (mnl_socket_sendto(requests, request, request->nlmsg_len) < 0)
		err(EXIT_FAILURE, "netlink");

	for (;;) {
		int left = (int)mnl_socket_recvfrom(requests, buffer, sizeof(buffer));

		if (left < 0)
			err(EXIT_FAILURE, "netlink");
		for (const struct nlmsghdr *message = (void *)buffer; mnl_nlmsg_ok(message, left);
		     message = mnl_nlmsg_next(message, &left)) {
			if (message->nlmsg_type == NLMSG_ERROR || message->nlmsg_type == NLMSG_DONE)
				return take_result(message, problem);
			if (on_reply)
				on_reply(message, data);
		}
	}
}

void netlink_query(int bus, struct nlmsghdr *request, mnl_cb_t on_reply, void *data)
{
	struct mnl_socket *socket = mnl_socket_open2(bus, SOCK_CLOEXEC);
	u64 buffer[DUMP_BYTES / sizeof(u64)];
	ssize_t size;

	if (!socket)
		return;

	request->nlmsg_flags = NLM_F_REQUEST | (request->nlmsg_flags ?: NLM_F_ACK);
	size = mnl_socket_sendto(socket, request, request->nlmsg_len);
	while (size > 0) {
		size = mnl_socket_recvfrom(socket, buffer, sizeof(buffer));
		if (size > 0 && mnl_cb_run(buffer, size, 0, 0, on_reply, data) != MNL_CB_OK)
			break;
	}
	mnl_socket_close(socket);
}

static void take_family(const struct nlmsghdr *message, void *data __attribute__((unused)))
{
	const struct nlattr *attrs[CTRL_ATTR_MAX + 1] = {}, *nest;

	index_message(message, attrs, CTRL_ATTR_MAX);
	family = attr_number(attrs[CTRL_ATTR_FAMILY_ID]);
	if (!attrs[CTRL_ATTR_MCAST_GROUPS])
		return;

	mnl_attr_for_each_nested(nest, attrs[CTRL_ATTR_MCAST_GROUPS]) {
		const struct nlattr *group[CTRL_ATTR_MCAST_GRP_MAX + 1] = {};
		char name[GENL_NAMSIZ];

		index_nest(nest, group, CTRL_ATTR_MCAST_GRP_MAX);
		attr_text(group[CTRL_ATTR_MCAST_GRP_NAME], name, sizeof(name));
		if (!strcmp(name, POWERCC_MCGRP_MONITOR))
			monitor_group = attr_number(group[CTRL_ATTR_MCAST_GRP_ID]);
		else if (!strcmp(name, POWERCC_MCGRP_SAMPLES))
			samples_group = attr_number(group[CTRL_ATTR_MCAST_GRP_ID]);
	}
}

const struct absence *netlink_absence(void)
{
	static const struct absence not_loaded = { "the module is not loaded",
						   "run 'modprobe powercc'" };
	static const struct absence out_of_reach = { "the module is out of reach here",
						     "run this in the host's network namespace" };
	struct nlmsghdr *request;
	struct message problem;
	int error;

	if (family)
		return NULL;

	requests = requests ?: open_socket();
	request = begin(GENL_ID_CTRL, CTRL_CMD_GETFAMILY, 0);
	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, POWERCC_FAMILY_NAME);
	error = requests ? netlink_talk(request, take_family, NULL, &problem) : -ENOENT;
	if (!error)
		return NULL;
	if (error != -ENOENT)
		errx(EXIT_FAILURE, "netlink: %s", problem.text);

	return access("/sys/module/powercc", F_OK) ? &not_loaded : &out_of_reach;
}

static void need_module(void)
{
	const struct absence *absence = netlink_absence();

	if (absence)
		errx(EXIT_FAILURE, "%s; %s", absence->cause, absence->remedy);
}

struct nlmsghdr *netlink_request(u8 cmd, u16 flags)
{
	need_module();
	return begin(family, cmd, flags);
}

static void set_membership(int change, u32 group)
{
	if (mnl_socket_setsockopt(events, change, &group, sizeof(group)))
		errx(EXIT_FAILURE, "%s%s", strerror(errno), errno == EPERM ? NEEDS_PRIVILEGE : "");
}

void netlink_listen(bool samples_too, u64 duration_ns)
{
	const struct itimerspec time = {
		.it_value = { (time_t)(duration_ns / NSEC_PER_SEC),
			      (long)(duration_ns % NSEC_PER_SEC) },
	};
	const int backlog = POWERCC_EVENT_BACKLOG_BYTES;
	int fd;

	need_module();
	events = open_socket();
	fd = mnl_socket_get_fd(events);
	/* Without privilege, it is held to net.core.rmem_max. */
	if (setsockopt(fd, SOL_SOCKET, SO_RCVBUFFORCE, &backlog, sizeof(backlog)))
		setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &backlog, sizeof(backlog));

	waits[WAIT_SIGNAL].fd = open_signal_fd();
	waits[WAIT_TIME].fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
	waits[WAIT_EVENTS].fd = fd;
	if (timerfd_settime(waits[WAIT_TIME].fd, 0, &time, NULL))
		err(EXIT_FAILURE, "cannot wait for events");

	/* The controller's group has the controller's id, and reports the family's removal. */
	set_membership(NETLINK_ADD_MEMBERSHIP, GENL_ID_CTRL);
	if (samples_too)
		set_membership(NETLINK_ADD_MEMBERSHIP, samples_group);
	set_membership(NETLINK_ADD_MEMBERSHIP, monitor_group);
}

static bool is_unload_event(const struct nlmsghdr *message)
{
	const struct nlattr *attrs[CTRL_ATTR_MAX + 1] = {};

	if (message->nlmsg_type != GENL_ID_CTRL || netlink_command(message) != CTRL_CMD_DELFAMILY)
		return false;
	index_message(message, attrs, CTRL_ATTR_MAX);
	return attr_number(attrs[CTRL_ATTR_FAMILY_ID]) == family;
}

/* After a signal or the end of the duration, no new event is queued. Queued ones are still read. */
static bool has_stopped(void)
{
	static bool stopping;

	if (!stopping && poll(waits, ARRAY_SIZE(waits), -1) < 0)
		err(EXIT_FAILURE, "cannot wait for events");
	if (!stopping && (waits[WAIT_SIGNAL].revents || waits[WAIT_TIME].revents)) {
		stopping = true;
		set_membership(NETLINK_DROP_MEMBERSHIP, samples_group);
		set_membership(NETLINK_DROP_MEMBERSHIP, monitor_group);
	}
	return stopping && netlink_is_quiet();
}

enum netlink_status netlink_wait(netlink_message_fn *on_event, void *data)
{
	u64 buffer[POWERCC_MESSAGE_BYTES_MAX / sizeof(u64)];
	int left;

	if (has_stopped())
		return NETLINK_STOP;

	left = (int)mnl_socket_recvfrom(events, buffer, sizeof(buffer));
	if (left < 0 && errno == ENOBUFS)
		return NETLINK_OVERRUN;
	if (left < 0)
		err(EXIT_FAILURE, "netlink");

	for (const struct nlmsghdr *message = (void *)buffer; mnl_nlmsg_ok(message, left);
	     message = mnl_nlmsg_next(message, &left)) {
		if (is_unload_event(message))
			return NETLINK_UNLOADED;
		if (message->nlmsg_type == family)
			on_event(message, data);
	}
	return NETLINK_EVENTS;
}

bool netlink_is_quiet(void)
{
	return !poll(&waits[WAIT_EVENTS], 1, 0);
}
