// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>
#include <unistd.h>

#include <transport/psn.h>

#include "../commands.h"
#include "calls.h"
#include "processes.h"

struct search {
	struct process_list list;
	const char *device;
	u32 qpn;
};

/* Another process wrote @record, so no text in it need end, and no bool need be 0 or 1. */
static struct flow flow_from_record(const struct flow *record, const struct answer *answer,
				    const struct job *job)
{
	struct flow flow = *record;

	flow.device[sizeof(flow.device) - 1] = '\0';
	flow.device_id = 0;
	flow.in_library = true;
	/* It has to fit a JSON number, and differ from the module's. */
	flow.id = (u64)answer->pid << 31 | (record->id & INT_MAX);
	flow.qpn &= POWERCC_QPN_MAX;
	flow.pid = answer->pid;
	snprintf(flow.command, sizeof(flow.command), "%.*s", COMMAND_BYTES - 1,
		 answer->reply->command);
	flow.job = *job;
	flow.service = (struct service){};
	flow.paced = *(const u8 *)&record->paced;
	flow.whole_reads = false;
	flow.totals.known = true;
	flow.totals.lacks_retransmissions = true;
	for (int id = 0; id < POWERCC_QP_SETTING_COUNT; id++)
		flow.choices.given[id] = ((const u8 *)record->choices.given)[id];
	return flow;
}

static void add_process(struct search *search, const struct answer *answer, const struct job *job,
			const struct process_device *device)
{
	struct process process = { .pid = answer->pid, .job = *job, .device = *device };
	struct process_list *list = &search->list;

	process.device.name[sizeof(process.device.name) - 1] = '\0';
	if (search->device && strcmp(process.device.name, search->device) != 0)
		return;

	memcpy(process.command, answer->reply->command, sizeof(process.command) - 1);
	list->processes = grow_array(list->processes, list->count, sizeof(process));
	list->processes[list->count++] = process;
}

/* The flow's program has the list's processes from @first on. */
static void add_flow(struct search *search, size_t first, const struct flow *flow)
{
	struct process_list *list = &search->list;
	struct flow_list *flows = &list->flows;

	for (size_t i = first; flow->stalled_ns && i < list->count; i++)
		list->processes[i].stalled_qps +=
			!strcmp(list->processes[i].device.name, flow->device);
	if ((search->device && strcmp(flow->device, search->device) != 0) ||
	    (search->qpn && flow->qpn != search->qpn))
		return;
	flows->flows = grow_array(flows->flows, flows->count, sizeof(*flow));
	flows->flows[flows->count++] = *flow;
}

static const char *error_text(int error)
{
	switch (error) {
	case EPERM:
		return "only its own user and root may change it";
	case EAGAIN:
		return "it is stopped";
	case ETIMEDOUT:
		return "it does not answer";
	case EPROTO:
		return "its library is of another version";
	default:
		return strerror(error);
	}
}

static void take_status(const struct answer *answer, void *data)
{
	struct search *search = data;
	size_t first = search->list.count;
	struct job job;

	/* One that has just ended is no news. */
	if (answer->error == ECONNRESET || answer->error == ESRCH)
		return;
	if (answer->error == EPERM) {
		search->list.hidden_count++;
		return;
	}
	if (answer->error) {
		search->list.silent_count++;
		warnx("the QPs of process %u are left out: %s", answer->pid,
		      error_text(answer->error));
		return;
	}

	job = job_of(answer->pid);
	for (u32 i = 0; i < answer->reply->device_count; i++)
		add_process(search, answer, &job, &answer->devices[i]);
	for (u32 i = 0; i < answer->reply->flow_count; i++) {
		const struct flow flow = flow_from_record(&answer->flows[i], answer, &job);

		add_flow(search, first, &flow);
	}
}

static struct process_list ask(u32 pid, const char *device, u32 qpn)
{
	const struct process_request request = { .version = PROCESS_VERSION };
	struct search search = { .device = device, .qpn = qpn };

	call_programs(pid, &request, take_status, &search);
	return search.list;
}

struct process_list processes_get(const char *device, u32 qpn)
{
	return ask(0, device, qpn);
}

struct process_list processes_get_own(const char *device)
{
	return ask(getpid(), device, 0);
}

void processes_free(struct process_list *list)
{
	free(list->processes);
	free(list->flows.flows);
}

void warn_of_hidden_processes(const struct process_list *list)
{
	static bool warned;

	if (list->hidden_count && !warned)
		warnx("not shown: %zu program%s under 'powercc run' of another user or container",
		      list->hidden_count, plural(list->hidden_count));
	warned |= list->hidden_count > 0;
}

static void take_error(const struct answer *answer, void *data)
{
	int *error = data;

	if (*error == ENOENT)
		*error = answer->error;
}

int process_set_qp(const struct flow *flow, const struct edits *edits, struct message *problem)
{
	struct process_request request = { .version = PROCESS_VERSION, .qpn = flow->qpn };
	int error = ENOENT;

	memcpy(request.device, flow->device, sizeof(request.device));
	request.edits = *edits;
	call_programs(flow->pid, &request, take_error, &error);
	complain(problem, "QP %u of %s[%u]: %s", flow->qpn, shown(flow->command).text, flow->pid,
		 error_text(error));
	return -error;
}
