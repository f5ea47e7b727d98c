// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc monitor: devices and flows as they come, change and go. */
#include <err.h>
#include <search.h>
#include <stdlib.h>
#include <time.h>

#include "../commands.h"
#include "../print.h"
#include "flow_text.h"
#include "services.h"

static const struct usage usage = {
	.name = "monitor",
	.help = "[--duration TIME] [--json] [DEVICE]\n"
		"\n"
		"Prints a line whenever a device or a flow is added, changed or removed, until it\n"
		"is interrupted or the module is unloaded. The device need not exist yet. The line\n"
		"for a removed flow has its totals.\n"
		"\n" DURATION_HELP "  --json        a line of JSON for each event\n"
		"\n"
		"Example:\n"
		"  powercc monitor rxe0\n",
	.options = (const struct option[]){ HELP_OPTION, JSON_OPTION, DURATION_OPTION, {} },
	.operands = "at most one DEVICE",
	.most = 1,
};

struct monitor {
	const char *device; /* or NULL for all */
	bool json;
	struct connections connections;
	void *kept; /* a tree of struct kept_flow */
};

/* What an event lacks, and the kernel has forgotten by the time that the flow is removed. */
struct kept_flow {
	u64 device_id;
	u64 flow_id;
	struct service service;
	struct job job;
	u32 pid;
	char command[COMMAND_BYTES];
};

static const char *const event_names[POWERCC_CMD_MAX + 1] = {
	[POWERCC_CMD_DEV_ADD_NTF] = "device_added",
	[POWERCC_CMD_DEV_CHANGE_NTF] = "device_changed",
	[POWERCC_CMD_DEV_DEL_NTF] = "device_removed",
	[POWERCC_CMD_FLOW_ADD_NTF] = "flow_added",
	[POWERCC_CMD_FLOW_CHANGE_NTF] = "flow_changed",
	[POWERCC_CMD_FLOW_DEL_NTF] = "flow_removed",
};

static struct message format_now(void)
{
	struct quantity seconds;
	struct message text;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	strftime(seconds.text, sizeof(seconds.text), "%FT%T", gmtime(&now.tv_sec));
	complain(&text, "%s.%03dZ", seconds.text, (int)(now.tv_nsec / NSEC_PER_MSEC));
	return text;
}

/* @key and @object are NULL for an event that is about nothing in particular. */
static void print_event_json(const char *event, const char *key, json_t *object)
{
	json_t *line = json_pack("{s:s, s:s}", "time", format_now().text, "event", event);

	if (key)
		json_object_set_new(line, key, object);
	print_json_line(line);
}

static bool is_watched(const struct monitor *monitor, const char *device)
{
	return !monitor->device || !strcmp(monitor->device, device);
}

static void print_device_event(const struct monitor *monitor, const char *event,
			       const struct nlmsghdr *message)
{
	struct device device;

	device_from_message(&device, message);
	if (!is_watched(monitor, device.name))
		return;
	if (monitor->json) {
		print_event_json(event, "device", device_json(&device));
		return;
	}

	printf("%s %s %s %s link %s rules %zu", format_now().text, event, shown(device.name).text,
	       device_mode(&device), format_quantity(device.link_bps, POWERCC_UNIT_RATE).text,
	       device.rule_count);
	write_choices(stdout, &device_table, device.choices.values.by_id, device.choices.given);
	putchar('\n');
}

static int compare_kept(const void *left, const void *right)
{
	return memcmp(left, right, offsetof(struct kept_flow, service));
}

static void keep_flow(struct monitor *monitor, const struct flow *flow)
{
	struct kept_flow *kept = malloc(sizeof(*kept));

	if (!kept)
		err(EXIT_FAILURE, NULL);
	*kept = (struct kept_flow){ flow->device_id, flow->id,	flow->service,
				    flow->job,	     flow->pid, "" };
	memcpy(kept->command, flow->command, sizeof(kept->command));
	if (!tsearch(kept, &monitor->kept, compare_kept))
		err(EXIT_FAILURE, NULL);
}

static void keep_present_flows(struct monitor *monitor)
{
	struct flow_list list = flows_get(NULL, 0);

	find_services(&list);
	for (size_t i = 0; i < list.count; i++) {
		if (is_watched(monitor, list.flows[i].device))
			keep_flow(monitor, &list.flows[i]);
	}
	free(list.flows);
}

/* A later connection of the same QP has the same owner. */
static void take_owner(const struct nlmsghdr *message, void *data)
{
	struct flow *flow = data, present;

	flow_from_message(&present, message);
	if (present.device_id == flow->device_id) {
		flow->pid = present.pid;
		flow->job = job_of(present.pid);
		memcpy(flow->command, present.command, sizeof(flow->command));
	}
}

/* The kernel names the process only when asked, and the QP may be gone by then. */
static void find_owner(struct flow *flow)
{
	struct message problem;

	netlink_talk(flow_request(POWERCC_CMD_FLOW_GET, flow->device, flow->qpn), take_owner, flow,
		     &problem);
}

static void recall_flow(struct monitor *monitor, struct flow *flow, bool removed)
{
	const struct kept_flow key = { .device_id = flow->device_id, .flow_id = flow->id };
	struct kept_flow **node = tfind(&key, &monitor->kept, compare_kept);
	struct kept_flow *kept = node ? *node : NULL;

	if (kept) {
		flow->service = kept->service;
		flow->job = kept->job;
		flow->pid = kept->pid;
		memcpy(flow->command, kept->command, sizeof(flow->command));
	}
	if (kept && removed) {
		tdelete(&key, &monitor->kept, compare_kept);
		free(kept);
	} else if (!kept && !removed) {
		find_owner(flow);
		find_service(&monitor->connections, flow);
		keep_flow(monitor, flow);
	}
}

static void print_flow_event(struct monitor *monitor, const char *event,
			     const struct nlmsghdr *message)
{
	bool removed = netlink_command(message) == POWERCC_CMD_FLOW_DEL_NTF;
	struct flow flow;

	flow_from_message(&flow, message);
	if (!is_watched(monitor, flow.device))
		return;

	recall_flow(monitor, &flow, removed);
	if (monitor->json) {
		print_event_json(event, "flow", flow_json(&flow));
		return;
	}

	printf("%s %s ", format_now().text, event);
	print_flow_heading(&flow);
	if (removed && flow.totals.known)
		printf("; %s; requests %s", format_totals(&flow.totals).text,
		       format_requests(&flow.totals).text);
	if (removed)
		printf("; rtt %s", format_percentiles(flow.percentiles_ns).text);
	putchar('\n');
}

static void print_event(const struct monitor *monitor, const char *event)
{
	if (monitor->json)
		print_event_json(event, NULL, NULL);
	else
		printf("%s %s\n", format_now().text, event);
}

static void on_event(const struct nlmsghdr *message, void *monitor)
{
	u8 cmd = netlink_command(message);

	if (cmd > POWERCC_CMD_MAX || !event_names[cmd])
		return;
	if (cmd <= POWERCC_CMD_DEV_DEL_NTF)
		print_device_event(monitor, event_names[cmd], message);
	else
		print_flow_event(monitor, event_names[cmd], message);
}

int monitor_main(int argc, char **argv)
{
	struct monitor monitor = {};
	enum netlink_status status;
	u64 duration_ns = 0;

	while (next_option(&usage, argc, argv, &monitor.json) != -1)
		duration_ns = option_time("--duration", optarg);
	monitor.device = argv[optind];

	netlink_listen(false, duration_ns);
	keep_present_flows(&monitor);
	do {
		status = netlink_wait(on_event, &monitor);
		if (status == NETLINK_OVERRUN)
			print_event(&monitor, "events_lost");
		else if (status == NETLINK_UNLOADED)
			print_event(&monitor, "module_unloaded");
	} while (!fflush(stdout) && (status == NETLINK_EVENTS || status == NETLINK_OVERRUN));

	tdestroy(monitor.kept, free);
	connections_free(&monitor.connections);
	return EXIT_SUCCESS;
}
