// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc monitor: devices and flows as they come, change and go. */
#include <err.h>
#include <stdlib.h>
#include <time.h>

#include "commands.h"
#include "flow_text.h"
#include "json.h"

static const struct usage usage = {
	.name = "monitor",
	.help = "[--duration TIME] [--json] [DEVICE]\n"
		"\n"
		"Prints a line whenever a device or a flow is added, changed or removed, until it\n"
		"is interrupted or the module is unloaded. The device need not exist yet.\n"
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

static void tell_of_device(const struct monitor *monitor, const char *event,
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
	print_choices(&device_table, device.choices.values.by_id, device.choices.given);
	putchar('\n');
}

static void tell_of_flow(const struct monitor *monitor, const char *event,
			 const struct nlmsghdr *message)
{
	struct flow flow;

	flow_from_message(&flow, message);
	if (!is_watched(monitor, flow.device))
		return;
	if (monitor->json) {
		print_event_json(event, "flow", flow_json(&flow));
		return;
	}

	printf("%s %s ", format_now().text, event);
	print_flow_heading(&flow);
	putchar('\n');
}

static void tell_of(const struct monitor *monitor, const char *event)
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
	(cmd <= POWERCC_CMD_DEV_DEL_NTF ? tell_of_device : tell_of_flow)(monitor, event_names[cmd],
									 message);
}

int monitor_main(int argc, char **argv)
{
	struct monitor monitor = {};
	enum netlink_news news;
	u64 duration_ns = 0;

	while (next_option(&usage, argc, argv, &monitor.json) != -1)
		duration_ns = option_time("--duration", optarg);
	monitor.device = argv[optind];

	netlink_listen(false, duration_ns);
	do {
		news = netlink_wait(on_event, &monitor);
		if (news == NETLINK_OVERRUN)
			tell_of(&monitor, "events_lost");
		else if (news == NETLINK_UNLOADED)
			tell_of(&monitor, "module_unloaded");
	} while (!fflush(stdout) && (news == NETLINK_EVENTS || news == NETLINK_OVERRUN));
	return EXIT_SUCCESS;
}
