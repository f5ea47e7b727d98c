// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc set: the settings of a device, of all devices, of one QP, or of a service's QPs. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "ignored.h"
#include "processes.h"
#include "services.h"

static void print_settings(FILE *out)
{
	fputs("For a device:\n", out);
	write_table_help(out, &device_table);
	fputs("\nFor a QP:\n", out);
	write_table_help(out, &qp_table);
	fputs("\nExamples:\n"
	      "  powercc set rxe0 profile=evolved line_rate=25G\n"
	      "  powercc set --all observe_only=0\n"
	      "  powercc set rxe0 --qp 17 cap=100M weight=2\n"
	      "  powercc set rxe0 --service 4420 cap=1G\n",
	      out);
}

static const struct usage usage = {
	.name = "set",
	.help = "DEVICE [--qp QPN | --service PORT] NAME=VALUE...\n"
		"   or: powercc set --all NAME=VALUE...\n"
		"\n"
		"Changes settings at once, all or none. The value \"default\" undoes a choice.\n"
		"A name may go without _bps or _ns.\n"
		"\n"
		"  --all         for every device; if one would refuse, none is changed\n"
		"  --qp QPN      for this QP only, by its local number\n"
		"  --service PORT  for each QP that is connected on this port now, such as 4420\n"
		"\n",
	.more_help = print_settings,
	.options = (const struct option[]){ HELP_OPTION,
					    QP_OPTION,
					    { "all", no_argument, NULL, 'a' },
					    { "service", required_argument, NULL, 's' },
					    {} },
	.operands = "a DEVICE and NAME=VALUE, or --all and NAME=VALUE",
	.least = 1,
	.most = INT_MAX,
};

/* The published profiles' minimum is 100M, which a slow link turns into a fixed rate. */
static void warn_of_fixed_rate(const struct device *device, const struct powercc_qp_choices *own)
{
	struct powercc_params params;

	powercc_qp_resolve(&params, &device->choices, own, device->link_bps);
	if (params.min_rate_bps == params.line_rate_bps &&
	    !device->choices.given[POWERCC_SETTING_min_rate_bps])
		warnx("%s: the profile's minimum rate leaves the rate no room to move; set min_rate_bps",
		      shown(device->name).text);
}

static bool concerns_weight(const struct edits *edits)
{
	return edits->given[POWERCC_QP_profile] || edits->given[POWERCC_QP_weight];
}

/* @flow is as it was before the @edits. */
static bool warn_of_flows_weight(const struct flow *flow, const struct powercc_choices *device,
				 const struct edits *edits)
{
	struct powercc_qp_choices own = flow->choices;

	edits_apply_to_qp(edits, &own);
	return concerns_weight(edits) && warn_of_ignored_weight(flow->device, device, &own);
}

static struct nlmsghdr *qp_request(const struct device *device, u32 qpn, const struct edits *edits)
{
	struct nlmsghdr *request = flow_request(POWERCC_CMD_FLOW_SET, device->name, qpn);

	put_table(request, POWERCC_A_FLOW_SETTINGS, edits->values, edits->given, qp_table.count);
	put_resets(request, POWERCC_A_FLOW_RESET, edits->reset);
	return request;
}

static void set_qp(const struct device *device, u32 qpn, const struct edits *edits)
{
	struct flow_list list = {};

	if (concerns_weight(edits))
		list = flows_get(device->name, qpn);
	device_talk(device->name, qp_request(device, qpn, edits), NULL, NULL);
	if (list.count)
		warn_of_flows_weight(list.flows, &device->choices, edits);
	free(list.flows);
}

/* A QP that has ended since it was listed is no failure. */
static void set_service(const struct device *device, u16 port, const struct edits *edits)
{
	struct flow_list list = flows_get(device->name, 0);
	struct message problem;
	bool found = false, warned = false;

	find_services(&list);
	for (size_t i = 0; i < list.count; i++) {
		int error;

		if (list.flows[i].service.port != port)
			continue;
		error = netlink_talk(qp_request(device, list.flows[i].qpn, edits), NULL, NULL,
				     &problem);
		if (error && error != -ENOENT)
			errx(EXIT_FAILURE, "%s: %s", shown(device->name).text, problem.text);
		found |= !error;
		warned = warned || warn_of_flows_weight(&list.flows[i], &device->choices, edits);
	}
	free(list.flows);
	if (!found)
		errx(EXIT_FAILURE, "%s: no QP has the service port %u; see 'powercc flows'",
		     shown(device->name).text, port);
}

/* The QP @qpn or, if that is 0, those of the service. */
static void set_qps(const struct device *device, u32 qpn, u16 port, const struct edits *edits)
{
	struct powercc_qp_choices own = {};

	if (qpn)
		set_qp(device, qpn, edits);
	else
		set_service(device, port, edits);

	own.given[POWERCC_QP_profile] = true;
	own.values[POWERCC_QP_profile] = edits->values[POWERCC_QP_profile];
	if (edits->given[POWERCC_QP_profile])
		warn_of_fixed_rate(device, &own);
}

/* Returns whether a program under "powercc run" has the QP. */
static bool set_in_library(const char *device, u32 qpn, const struct edits *edits)
{
	struct process_list programs = processes_get(device, qpn);
	const struct flow *flow = programs.flows.flows;
	bool found = programs.flows.count;
	struct message problem;

	if (!found)
		warn_of_hidden_processes(&programs);
	else if (process_set_qp(flow, edits, &problem))
		errx(EXIT_FAILURE, "%s: %s", shown(device).text, problem.text);
	else
		warn_of_flows_weight(
			flow, &(struct powercc_choices){ .values.profile = flow->profile }, edits);
	processes_free(&programs);
	return found;
}

static void send_edits(const char *name, const struct edits *edits, bool check_only)
{
	struct nlmsghdr *request = device_request(POWERCC_CMD_DEV_SET, 0, POWERCC_A_DEV_NAME, name);

	if (check_only)
		mnl_attr_put(request, POWERCC_A_DEV_CHECK_ONLY, 0, "");
	put_table(request, POWERCC_A_DEV_SETTINGS, edits->values, edits->given, device_table.count);
	put_resets(request, POWERCC_A_DEV_RESET, edits->reset);
	device_talk(name, request, NULL, NULL);
}

static void set_devices(struct device *devices, size_t count, const struct edits *edits)
{
	/* A request is all or none for its own device only. */
	for (size_t i = 0; i < count && count > 1; i++)
		send_edits(devices[i].name, edits, true);

	for (size_t i = 0; i < count; i++) {
		send_edits(devices[i].name, edits, false);
		edits_apply(edits, &devices[i].choices);
		warn_of_ignored(devices[i].name, &devices[i].choices, edits_named(edits));
		if (edits->given[POWERCC_SETTING_profile] || edits->given[POWERCC_SETTING_weight])
			warn_of_ignored_in_rules(devices[i].name, &devices[i].choices,
						 devices[i].rules, devices[i].rule_count);
		if (edits->given[POWERCC_SETTING_profile] ||
		    edits->given[POWERCC_SETTING_line_rate_bps])
			warn_of_fixed_rate(&devices[i], &(struct powercc_qp_choices){});
	}
}

int set_main(int argc, char **argv)
{
	struct edits edits = {};
	struct message problem;
	struct device *devices;
	const char *name;
	bool all = false;
	size_t count;
	u16 port = 0;
	u32 qpn = 0;
	int option;

	while ((option = next_option(&usage, argc, argv, NULL)) != -1) {
		if (option == 'a')
			all = true;
		else if (option == 's')
			port = option_number("--service", optarg, POWERCC_UNIT_NONE, 1, UINT16_MAX);
		else
			qpn = parse_qpn(optarg);
	}
	if (all && qpn)
		errx(EXIT_USAGE, "set takes --all or --qp, not both");
	if (port && (all || qpn))
		errx(EXIT_USAGE, "set takes --service or %s, not both", all ? "--all" : "--qp");
	name = all ? NULL : argv[optind++];
	if (optind == argc)
		errx(EXIT_USAGE, "set takes %s; see 'powercc set --help'", usage.operands);
	if (edits_from_words(&edits, qpn || port ? &qp_table : &device_table, NULL, argv + optind,
			     &problem))
		errx(EXIT_USAGE, "%s", problem.text);

	if (qpn && set_in_library(name, qpn, &edits))
		return EXIT_SUCCESS;

	/* Beforehand: this may fail too, and a failure has to mean that nothing has changed. */
	devices = devices_get(name, &count);
	if (!count)
		errx(EXIT_FAILURE, "the module has no device; see 'powercc doctor'");
	if (qpn || port)
		set_qps(devices, qpn, port, &edits);
	else
		set_devices(devices, count, &edits);
	free(devices);
	return EXIT_SUCCESS;
}
