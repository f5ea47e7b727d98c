// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <transport/psn.h>

#include "../commands.h"
#include "flow.h"

#define TAKE_NUMBER(name, attribute) .name = attr_number(attrs[POWERCC_A_FLOW_##attribute]),

void flow_from_message(struct flow *flow, const struct nlmsghdr *message)
{
	const struct nlattr *attrs[POWERCC_A_FLOW_MAX + 1] = {};
	struct rtts rtts;

	index_message(message, attrs, POWERCC_A_FLOW_MAX);
	*flow = (struct flow){ .device_id = attr_number(attrs[POWERCC_A_FLOW_DEV_ID]),
			       .id = attr_number(attrs[POWERCC_A_FLOW_ID]),
			       .qpn = attr_number(attrs[POWERCC_A_FLOW_QPN]),
			       .remote_qpn = attr_number(attrs[POWERCC_A_FLOW_REMOTE_QPN]),
			       .dscp = attr_number(attrs[POWERCC_A_FLOW_DSCP]),
			       .pid = attr_number(attrs[POWERCC_A_FLOW_PID]),
			       .profile = attr_number(attrs[POWERCC_A_FLOW_PROFILE]),
			       .paced = attrs[POWERCC_A_FLOW_PACED],
			       .whole_reads = attrs[POWERCC_A_FLOW_WHOLE_READS],
			       .rtt_ns = attr_number(attrs[POWERCC_A_FLOW_RTT_NS]),
			       .base_rtt_ns = attr_number(attrs[POWERCC_A_FLOW_BASE_RTT_NS]),
			       .limit = attr_number(attrs[POWERCC_A_FLOW_LIMIT]),
			       .totals = totals_from_nest(attrs[POWERCC_A_FLOW_TOTALS]),
			       FLOW_NUMBERS(TAKE_NUMBER) };
	attr_text(attrs[POWERCC_A_FLOW_DEV], flow->device, sizeof(flow->device));
	attr_text(attrs[POWERCC_A_FLOW_COMMAND], flow->command, sizeof(flow->command));
	attr_bytes(attrs[POWERCC_A_FLOW_LOCAL_ADDRESS], flow->local, sizeof(flow->local));
	attr_bytes(attrs[POWERCC_A_FLOW_REMOTE_ADDRESS], flow->remote, sizeof(flow->remote));
	attr_table(attrs[POWERCC_A_FLOW_SETTINGS], flow->choices.values, flow->choices.given,
		   POWERCC_QP_SETTING_COUNT);
	attr_table(attrs[POWERCC_A_FLOW_LIMITED_NS], flow->limited_ns, NULL, LIMIT_COUNT);
	rtts_from_message(&rtts, message, POWERCC_A_FLOW_RTT_BUCKET);
	rtts_percentiles(&rtts, flow->percentiles_ns);
}

static void add_flow(const struct nlmsghdr *message, void *data)
{
	struct flow_list *list = data;

	list->flows = grow_array(list->flows, list->count, sizeof(*list->flows));
	flow_from_message(&list->flows[list->count++], message);
}

int compare_flows(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;
	int order = strverscmp(a->device, b->device) ?: (int)(a->qpn - b->qpn);

	return order ?: (a->id > b->id) - (a->id < b->id);
}

void flows_merge(struct flow_list *list, struct flow_list *more)
{
	for (size_t i = 0; i < more->count; i++) {
		list->flows = grow_array(list->flows, list->count, sizeof(*list->flows));
		list->flows[list->count++] = more->flows[i];
	}
	if (more->count)
		qsort(list->flows, list->count, sizeof(*list->flows), compare_flows);
	free(more->flows);
	*more = (struct flow_list){};
}

struct nlmsghdr *flow_request(u8 cmd, const char *device, u32 qpn)
{
	struct nlmsghdr *request = device_request(cmd, 0, POWERCC_A_FLOW_DEV, device);

	mnl_attr_put_u32(request, POWERCC_A_FLOW_QPN, qpn);
	return request;
}

static int compare_pids(const void *left, const void *right)
{
	const struct flow *a = left, *b = right;

	return (a->pid > b->pid) - (a->pid < b->pid);
}

/* In the order of the processes, so as to read the files of each only once. */
static void find_jobs(struct flow_list *list)
{
	qsort(list->flows, list->count, sizeof(*list->flows), compare_pids);
	for (struct flow *flow = list->flows; flow < list->flows + list->count; flow++)
		flow->job = flow > list->flows && flow[-1].pid == flow->pid ? flow[-1].job :
									      job_of(flow->pid);
}

struct flow_list flows_get(const char *device, u32 qpn)
{
	struct flow_list list = {};
	struct nlmsghdr *request;

	if (qpn && !device)
		errx(EXIT_USAGE, "--qp needs a DEVICE");

	if (qpn)
		request = flow_request(POWERCC_CMD_FLOW_GET, device, qpn);
	else if (device)
		request = device_request(POWERCC_CMD_FLOW_GET, NLM_F_DUMP, POWERCC_A_FLOW_DEV,
					 device);
	else
		request = netlink_request(POWERCC_CMD_FLOW_GET, NLM_F_DUMP);

	device_talk(device, request, add_flow, &list);
	if (list.flows) {
		find_jobs(&list);
		qsort(list.flows, list.count, sizeof(*list.flows), compare_flows);
	}
	return list;
}

u32 parse_qpn(const char *text)
{
	char *end;
	u64 qpn = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);

	if (!isdigit((u8)*text) || *end || !qpn || qpn > POWERCC_QPN_MAX)
		errx(EXIT_USAGE, "--qp: '%s' is not a QP's number, such as 17 or 0x11",
		     shown(text).text);
	return qpn;
}
