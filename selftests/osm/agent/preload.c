// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * ibsim takes the congestion control class for subnet management. So each such request is turned
 * into a NodeInfo Get as ibsim reads it, ibsim routes that, and its answer, which names the port,
 * is turned into the agent's as ibsim writes it.
 *
 * The journal gets a line for each: seconds, port GUID, sender's LID, method, attribute, modifier,
 * outcome, and the data of a Set. A Get of counters has the method "Counters" and the port's number.
 */
#include <arpa/inet.h>
#include <endian.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent.h"

#define NODE_INFO 0x11
#define NODE_SWITCH 2
#define SHORT_BYTES 100
#define SET_BYTES_MAX 132

static struct record request;
static bool routing;

/* Where the client at each LID listens, for notices. */
static int client_fds[UINT16_MAX + 1];

/* The agents that have redirected, by the QP that they named. */
static struct agent *redirected[UINT16_MAX + 1];

static void note(u64 guid, u16 slid, const u8 *mad, const char *outcome)
{
	const char *method = mad[AT_METHOD] == METHOD_SET ? "Set" : "Get";
	u64 modifier = get_be(mad + AT_MODIFIER, 4);
	u64 now = now_ns();

	if (mad[AT_CLASS] == CLASS_PERFORMANCE && mad[AT_METHOD] == METHOD_GET) {
		method = "Counters";
		modifier = mad[AT_DATA + 1];
	}
	fprintf(journal(), "%llu.%09llu 0x%016llx %u %s 0x%02llx %llu %s ", now / NSEC_PER_SEC,
		now % NSEC_PER_SEC, guid, slid,
		mad[AT_METHOD] == METHOD_REPRESS ? "Repress" : method,
		get_be(mad + AT_ATTRIBUTE, 2), modifier, outcome);
	for (int i = 0; mad[AT_METHOD] == METHOD_SET && i < SET_BYTES_MAX; i++)
		fprintf(journal(), "%02x", mad[AT_DATA + i]);
	fputc('\n', journal());
}

static void send_notice(const struct agent *agent, u16 own_lid, u16 offender)
{
	u16 manager = get_be(agent->state.trap + 20, 2);
	struct record trap = {
		.dlid = htons(manager),
		.slid = htons(own_lid),
		.dqp = htonl(1),
		.sqp = htonl(1),
		.length = htobe64(MAD_BYTES),
		.mad = { 1, CLASS_CC, 2, METHOD_TRAP },
	};
	u8 *notice = trap.mad + AT_DATA;

	if (!manager || !client_fds[manager] || get_be(agent->state.trap + 25, 3) != 1)
		return;
	put_be(trap.mad + AT_TID, 8, 1);
	put_be(trap.mad + AT_ATTRIBUTE, 2, NOTICE);
	notice[0] = 0x82; /* generic, security; the trap number is 0 */
	put_be(notice + 6, 2, own_lid);
	put_be(notice + 10, 2, offender);
	notice[12] = request.mad[AT_METHOD];
	memcpy(notice + 14, request.mad + AT_ATTRIBUTE, 2);
	memcpy(notice + 26, request.mad + AT_KEY, 8);
	syscall(SYS_write, client_fds[manager], &trap, sizeof(trap));
}

static enum fault draw_fault(const struct traits *traits)
{
	if (traits->fault_attribute &&
	    traits->fault_attribute != get_be(request.mad + AT_ATTRIBUTE, 2))
		return FAULT_NONE;
	if (traits->fault_method && traits->fault_method != request.mad[AT_METHOD])
		return FAULT_NONE;
	return lrand48() % 100 < traits->fault_percent ? traits->fault : FAULT_NONE;
}

static void answer(struct agent *agent, struct record *reply, enum fault fault)
{
	unsigned int status = fault == FAULT_BUSY ? STATUS_BUSY : STATUS_UNSUPPORTED;

	memcpy(reply->mad, request.mad, MAD_BYTES);
	if (fault != FAULT_BUSY && fault != FAULT_UNSUPPORTED)
		status = agent_answer(agent, reply->mad, fault != FAULT_STUCK);
	put_be(reply->mad + AT_STATUS, 2, status);
	reply->mad[AT_METHOD] = METHOD_RESPONSE + (fault == FAULT_WRONG_METHOD);
	reply->mad[AT_ATTRIBUTE] += fault == FAULT_WRONG_ATTRIBUTE;
	if (fault == FAULT_SHORT)
		reply->length = htobe64(SHORT_BYTES);
	/* The first byte stays, so that a log keeps its type. */
	for (int i = AT_LOG + 1; fault == FAULT_NOISE && i < MAD_BYTES; i++)
		reply->mad[i] = lrand48();
}

/* Whatever was asked for, the reply is a ClassPortInfo. */
static void redirect(struct agent *agent, struct record *reply, u16 own_lid)
{
	u8 *data = reply->mad + AT_DATA;

	redirected[own_lid] = agent;
	memcpy(reply->mad, request.mad, MAD_BYTES);
	memset(reply->mad + AT_ATTRIBUTE, 0, MAD_BYTES - AT_ATTRIBUTE);
	reply->mad[AT_METHOD] = METHOD_RESPONSE;
	put_be(reply->mad + AT_STATUS, 2, STATUS_REDIRECT);
	put_be(reply->mad + AT_ATTRIBUTE, 2, CLASS_PORT_INFO);
	put_be(data + 28, 2, agent->traits.redirect_lid);
	put_be(data + 30, 2, 0xffff);
	put_be(data + 32, 4, own_lid);
	put_be(data + 36, 4, agent->traits.redirect_qkey);
}

static void time_out(struct record *reply)
{
	*reply = request;
	reply->status = htonl(ETIMEDOUT);
}

static void answer_counters(struct agent *agent, struct record *reply, u16 client)
{
	note(agent->guid, client, request.mad, "ok");
	if (agent->traits.counters == COUNTERS_SILENT) {
		time_out(reply);
		return;
	}
	memcpy(reply->mad, request.mad, MAD_BYTES);
	put_be(reply->mad + AT_STATUS, 2, agent_answer_counters(agent, reply->mad));
	reply->mad[AT_METHOD] = METHOD_RESPONSE;
}

/* Turns the NodeInfo into the reply. Returns false if nothing is to be sent. */
static bool handle(struct record *reply, int fd)
{
	const u8 *node_info = reply->mad + AT_DATA;
	u16 client = ntohs(reply->dlid), own_lid = ntohs(reply->slid), qp = ntohl(request.dqp);
	struct agent *agent;
	enum fault fault;

	/* ibsim has put the client's number into the transaction ID. */
	memcpy(request.mad + AT_TID, reply->mad + AT_TID, 8);
	if (reply->status) {
		note(0, 0, request.mad, "unreachable");
		time_out(reply);
		return true;
	}

	client_fds[client] = fd;
	agent = agent_of(get_be(node_info + 20, 8));
	agent->is_switch = node_info[2] == NODE_SWITCH;
	agent->last_port = node_info[3];
	if (request.mad[AT_CLASS] == CLASS_PERFORMANCE) {
		answer_counters(agent, reply, client);
		return true;
	}
	if (qp > 1) {
		agent = redirected[qp];
		if (!agent || agent->traits.redirect_lid != own_lid)
			return false;
	} else if (agent->traits.redirect_lid) {
		note(agent->guid, client, request.mad, "redirect");
		redirect(agent, reply, own_lid);
		return true;
	}
	fault = draw_fault(&agent->traits);

	if (fault != FAULT_LOST && fault != FAULT_SWALLOWED && !agent_admits(agent, request.mad)) {
		note(agent->guid, client, request.mad, "violation");
		send_notice(agent, own_lid, client);
		time_out(reply);
		return request.mad[AT_METHOD] != METHOD_REPRESS;
	}
	note(agent->guid, client, request.mad, fault ? fault_names[fault] : "ok");
	if (fault == FAULT_SWALLOWED || request.mad[AT_METHOD] == METHOD_REPRESS)
		return false;
	if (fault != FAULT_LOST)
		answer(agent, reply, fault);
	if (fault == FAULT_LOST || fault == FAULT_REPLY_LOST)
		time_out(reply);
	return true;
}

static void watch_console(char byte)
{
	static char line[128];
	static size_t length;

	if (byte == '\n') {
		line[length] = '\0';
		length = 0;
		run_command(line);
	} else if (length + 1 < sizeof(line)) {
		line[length++] = byte;
	}
}

/* A new client gets the socket of one that has gone, and would crash on a MAD for that one. */
EXPORTED int connect(int fd, __CONST_SOCKADDR_ARG address, socklen_t length)
{
	for (size_t lid = 0; lid < ARRAY_SIZE(client_fds); lid++) {
		if (client_fds[lid] == fd)
			client_fds[lid] = 0;
	}
	timeouts_forget(fd);
	return (int)syscall(SYS_connect, fd, address, length);
}

EXPORTED ssize_t read(int fd, void *buffer, size_t size)
{
	ssize_t count = syscall(SYS_read, fd, buffer, size);
	struct record *record = buffer;

	/* ibsim reads its console a byte at a time. */
	if (fd == STDIN_FILENO && count == 1)
		watch_console(*(char *)buffer);

	if (count == sizeof(*record))
		timeouts_see_read(fd, record);

	routing = count == sizeof(*record) &&
		  (record->mad[AT_CLASS] == CLASS_CC || record->mad[AT_CLASS] == CLASS_PERFORMANCE);
	if (routing) {
		request = *record;
		memset(record->mad + AT_ATTRIBUTE, 0, MAD_BYTES - AT_ATTRIBUTE);
		record->mad[AT_CLASS] = CLASS_SUBNET;
		record->mad[AT_VERSION] = 1;
		record->mad[AT_METHOD] = METHOD_GET;
		put_be(record->mad + AT_ATTRIBUTE, 2, NODE_INFO);
	}
	return count;
}

/* In place, because ibsim writes the same buffer again after EAGAIN. */
EXPORTED ssize_t write(int fd, const void *buffer, size_t size)
{
	if (size == sizeof(struct record))
		timeouts_see_write(fd, buffer);
	if (routing && size == sizeof(struct record)) {
		routing = false;
		if (!handle((struct record *)buffer, fd))
			return size;
	}
	return syscall(SYS_write, fd, buffer, size);
}
