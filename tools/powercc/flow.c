// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "flow.h"

static const u64 percents[PERCENTILE_COUNT] = { [P50] = 50, [P90] = 90, [P99] = 99 };

struct bucket {
	u64 low_ns;
	u64 high_ns;
	u64 weight;
};

/* Empty unless @attr is a bucket. */
static struct bucket bucket_from_attr(const struct nlattr *attr)
{
	const struct nlattr *attrs[POWERCC_A_BUCKET_MAX + 1] = {};

	if (mnl_attr_get_type(attr) == POWERCC_A_FLOW_RTT_BUCKET)
		index_nest(attr, attrs, POWERCC_A_BUCKET_MAX);
	return (struct bucket){
		.low_ns = attr_number(attrs[POWERCC_A_BUCKET_LOW_NS]),
		.high_ns = attr_number(attrs[POWERCC_A_BUCKET_HIGH_NS]),
		.weight = attr_number(attrs[POWERCC_A_BUCKET_WEIGHT]),
	};
}

/* Samples are taken to lie evenly within their bucket. */
static void find_percentiles(struct flow *flow, const struct nlmsghdr *message)
{
	const struct nlattr *attr;
	u64 total = 0, below = 0;
	int next = 0;

	mnl_attr_for_each(attr, message, NETLINK_ATTRS)
		total += bucket_from_attr(attr).weight;

	mnl_attr_for_each(attr, message, NETLINK_ATTRS) {
		const struct bucket bucket = bucket_from_attr(attr);

		for (; bucket.weight && next < PERCENTILE_COUNT &&
		       percents[next] * total <= 100 * (below + bucket.weight);
		     next++)
			flow->percentiles_ns[next] = powercc_blend(
				bucket.low_ns, bucket.high_ns, percents[next] * total - 100 * below,
				100 * bucket.weight);
		below += bucket.weight;
	}
}

void flow_from_message(struct flow *flow, const struct nlmsghdr *message)
{
	const struct nlattr *attrs[POWERCC_A_FLOW_MAX + 1] = {};

	index_message(message, attrs, POWERCC_A_FLOW_MAX);
	*flow = (struct flow){
		.device_id = attr_number(attrs[POWERCC_A_FLOW_DEV_ID]),
		.id = attr_number(attrs[POWERCC_A_FLOW_ID]),
		.qpn = attr_number(attrs[POWERCC_A_FLOW_QPN]),
		.remote_qpn = attr_number(attrs[POWERCC_A_FLOW_REMOTE_QPN]),
		.dscp = attr_number(attrs[POWERCC_A_FLOW_DSCP]),
		.pid = attr_number(attrs[POWERCC_A_FLOW_PID]),
		.profile = attr_number(attrs[POWERCC_A_FLOW_PROFILE]),
		.paced = attrs[POWERCC_A_FLOW_PACED],
		.rate_bps = attr_number(attrs[POWERCC_A_FLOW_RATE_BPS]),
		.rtt_ns = attr_number(attrs[POWERCC_A_FLOW_RTT_NS]),
		.base_rtt_ns = attr_number(attrs[POWERCC_A_FLOW_BASE_RTT_NS]),
		.power_permille = attr_number(attrs[POWERCC_A_FLOW_POWER_PERMILLE]),
		.window_bytes = attr_number(attrs[POWERCC_A_FLOW_WINDOW_BYTES]),
		.inflight_bytes = attr_number(attrs[POWERCC_A_FLOW_INFLIGHT_BYTES]),
		.held_packets = attr_number(attrs[POWERCC_A_FLOW_HELD_PACKETS]),
		.sent_bytes = attr_number(attrs[POWERCC_A_FLOW_SENT_BYTES]),
		.naks = attr_number(attrs[POWERCC_A_FLOW_NAKS]),
		.rewinds = attr_number(attrs[POWERCC_A_FLOW_REWINDS]),
		.limit = attr_number(attrs[POWERCC_A_FLOW_LIMIT]),
	};
	attr_text(attrs[POWERCC_A_FLOW_DEV], flow->device, sizeof(flow->device));
	attr_text(attrs[POWERCC_A_FLOW_COMMAND], flow->command, sizeof(flow->command));
	attr_bytes(attrs[POWERCC_A_FLOW_LOCAL_ADDRESS], flow->local, sizeof(flow->local));
	attr_bytes(attrs[POWERCC_A_FLOW_REMOTE_ADDRESS], flow->remote, sizeof(flow->remote));
	attr_table(attrs[POWERCC_A_FLOW_SETTINGS], flow->choices.values, flow->choices.given,
		   POWERCC_QP_SETTING_COUNT);
	attr_table(attrs[POWERCC_A_FLOW_LIMITED_NS], flow->limited_ns, NULL, LIMIT_COUNT);
	find_percentiles(flow, message);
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

struct nlmsghdr *flow_request(u8 cmd, const char *device, u32 qpn)
{
	struct nlmsghdr *request = device_request(cmd, 0, POWERCC_A_FLOW_DEV, device);

	mnl_attr_put_u32(request, POWERCC_A_FLOW_QPN, qpn);
	return request;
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
	if (list.flows)
		qsort(list.flows, list.count, sizeof(*list.flows), compare_flows);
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
