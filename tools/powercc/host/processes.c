// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Any user can listen on such a socket, so nothing in a reply is trusted. */
#include <err.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <transport/psn.h>

#include "../commands.h"
#include "processes.h"

/* In one reply: far more than a host has of either. */
#define DEVICES_MAX 4096
#define FLOWS_MAX (1 << 20)

/* The kernel's flag for a socket that listens. */
#define ACCEPTS_CONNECTIONS 0x10000

/* Returns the connection to the next program in /proc/net/unix, or -1 at the end. */
static int connect_next(FILE *sockets, u32 *pid)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char line[256], *name = address.sun_path + 1;
	unsigned int flags;

	while (fgets(line, sizeof(line), sockets)) {
		struct ucred owner;
		socklen_t size = sizeof(owner);
		int fd;

		if (sscanf(line, "%*s %*s %*s %x %*s %*s %*s @%100s", &flags, name) != 2 ||
		    !(flags & ACCEPTS_CONNECTIONS) ||
		    strncmp(name, PROCESS_SOCKET_PREFIX, strlen(PROCESS_SOCKET_PREFIX)) != 0)
			continue;

		fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (fd < 0 || process_socket_init(fd))
			err(EXIT_FAILURE, "socket");
		if (!connect(fd, (struct sockaddr *)&address,
			     offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name)) &&
		    !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &owner, &size)) {
			*pid = owner.pid;
			return fd;
		}
		close(fd);
	}
	return -1;
}

/* Returns 0, or -1 with errno set. */
static int ask(int fd, const struct process_request *request, struct process_reply *reply)
{
	if (process_send(fd, request, sizeof(*request)) ||
	    process_receive(fd, reply, sizeof(*reply)))
		return -1;
	if (reply->version != PROCESS_VERSION || reply->device_count > DEVICES_MAX ||
	    reply->flow_count > FLOWS_MAX)
		reply->error = EPROTO;
	reply->command[sizeof(reply->command) - 1] = '\0';
	errno = (int)reply->error;
	return reply->error ? -1 : 0;
}

static void take_percentiles(struct flow *flow, const struct powercc_histogram *histogram)
{
	struct rtts rtts = { .count = POWERCC_HISTOGRAM_BUCKETS };

	/* Beyond this, the bounds would overflow. */
	if (histogram->first_step > 32 * POWERCC_BUCKET_STEPS)
		return;
	for (unsigned int i = 0; i < rtts.count; i++)
		rtts.buckets[i] = (struct rtt_bucket){ powercc_histogram_bound_ns(histogram, i),
						       powercc_histogram_bound_ns(histogram, i + 1),
						       histogram->weights[i] };
	rtts_percentiles(&rtts, flow->percentiles_ns);
}

static struct flow flow_from_record(const struct process_flow *record, u32 pid, const char *command)
{
	struct flow flow = {
		.in_library = true,
		.qpn = record->qpn & POWERCC_QPN_MAX,
		.remote_qpn = record->remote_qpn,
		.dscp = record->dscp,
		.pid = pid,
		.profile = record->profile,
		.paced = record->paced,
		.rate_bps = record->rate_bps,
		.rtt_ns = record->rtt_ns,
		.base_rtt_ns = record->base_rtt_ns,
		.power_permille = record->power_permille,
		.window_bytes = record->window_bytes,
		.inflight_bytes = record->inflight_bytes,
		.held_packets = record->held_requests,
		.sent_bytes = record->sent_bytes,
		.limit = record->limit,
		.totals.known = true,
	};

	/* It has to fit a JSON number, and differ from the module's. */
	flow.id = (u64)pid << 31 | (record->id & INT_MAX);
	memcpy(flow.device, record->device, sizeof(flow.device) - 1);
	memcpy(flow.command, command, sizeof(flow.command));
	memcpy(flow.local, record->local, sizeof(flow.local));
	memcpy(flow.remote, record->remote, sizeof(flow.remote));
	memcpy(flow.limited_ns, record->limited_ns, sizeof(flow.limited_ns));
	memcpy(flow.totals.by_id, record->totals, sizeof(flow.totals.by_id));
	for (int id = 0; id < POWERCC_QP_SETTING_COUNT; id++) {
		flow.choices.given[id] = ((const u8 *)record->choices.given)[id];
		flow.choices.values[id] = record->choices.values[id];
	}
	take_percentiles(&flow, &record->rtts);
	return flow;
}

/* The socket keeps the time of each receive short, and the counts are bounded. */
static int read_process(struct process_list *list, int fd, u32 pid, const char *device, u32 qpn)
{
	const struct process_request request = { .version = PROCESS_VERSION };
	struct flow_list *flows = &list->flows;
	struct process_reply reply;

	if (ask(fd, &request, &reply))
		return -1;

	for (u32 i = 0; i < reply.device_count; i++) {
		struct process process = { .pid = pid };

		if (process_receive(fd, &process.device, sizeof(process.device)))
			return -1;
		process.device.name[sizeof(process.device.name) - 1] = '\0';
		memcpy(process.command, reply.command, sizeof(process.command));
		if (device && strcmp(process.device.name, device) != 0)
			continue;
		list->processes = grow_array(list->processes, list->count, sizeof(process));
		list->processes[list->count++] = process;
	}

	for (u32 i = 0; i < reply.flow_count; i++) {
		struct process_flow record;
		struct flow flow;

		if (process_receive(fd, &record, sizeof(record)))
			return -1;
		flow = flow_from_record(&record, pid, reply.command);
		if ((device && strcmp(flow.device, device) != 0) || (qpn && flow.qpn != qpn))
			continue;
		flows->flows = grow_array(flows->flows, flows->count, sizeof(flow));
		flows->flows[flows->count++] = flow;
	}
	return 0;
}

static FILE *open_sockets(void)
{
	FILE *sockets = fopen("/proc/net/unix", "r");

	if (!sockets)
		err(EXIT_FAILURE, "/proc/net/unix");
	return sockets;
}

struct process_list processes_get(const char *device, u32 qpn)
{
	struct process_list list = {};
	FILE *sockets = open_sockets();
	u32 pid;
	int fd;

	while ((fd = connect_next(sockets, &pid)) >= 0) {
		/* One that has just ended is no news. */
		if (read_process(&list, fd, pid, device, qpn) && errno != ECONNRESET &&
		    errno != EPIPE)
			warnx("the QPs of process %u are left out: %s", pid,
			      errno == EPROTO ? "its library is of another version" :
						strerror(errno));
		close(fd);
	}
	fclose(sockets);
	return list;
}

void processes_free(struct process_list *list)
{
	free(list->processes);
	free(list->flows.flows);
}

int process_set_qp(const struct flow *flow, const struct edits *edits, struct message *problem)
{
	struct process_request request = { .version = PROCESS_VERSION, .qpn = flow->qpn };
	FILE *sockets = open_sockets();
	struct process_reply reply;
	int fd, error = ENOENT;
	u32 pid;

	memcpy(request.device, flow->device, sizeof(request.device));
	request.edits = *edits;
	while (error == ENOENT && (fd = connect_next(sockets, &pid)) >= 0) {
		if (pid == flow->pid)
			error = ask(fd, &request, &reply) ? errno : 0;
		close(fd);
	}
	fclose(sockets);
	complain(problem, "QP %u of %s[%u]: %s", flow->qpn, shown(flow->command).text, flow->pid,
		 error == EPERM ? "only its own user and root may change it" : strerror(error));
	return -error;
}
