// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc set: the settings of a device, or of one QP. */
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "flow.h"

static void print_settings(void)
{
	puts("For a device:");
	print_table_help(&device_table);
	puts("\nFor a QP:");
	print_table_help(&qp_table);
	puts("\nExamples:\n"
	     "  powercc set rxe0 profile=evolved line_rate=25G\n"
	     "  powercc set rxe0 --qp 17 cap=100M");
}

static const struct usage usage = {
	.name = "set",
	.help = "DEVICE [--qp QPN] NAME=VALUE...\n"
		"\n"
		"Changes settings at once, all or none. The value \"default\" undoes a choice.\n"
		"A name may go without _bps or _ns.\n"
		"\n"
		"  --qp QPN      for this QP only, by its local number\n"
		"\n",
	.more_help = print_settings,
	.options = (const struct option[]){ HELP_OPTION, QP_OPTION, {} },
	.operands = "a DEVICE and NAME=VALUE",
	.least = 2,
	.most = INT_MAX,
};

/* The published profiles' minimum is 100M, which a slow link turns into a fixed rate. */
static bool would_fix_the_rate(const char *name, u32 qpn, const struct edits *edits)
{
	struct powercc_qp_choices own = {};
	struct powercc_params params;
	struct device *device;
	size_t count;
	bool fixed;

	if (qpn ? !edits->given[POWERCC_QP_profile] :
		  !edits->given[POWERCC_SETTING_profile] &&
			    !edits->given[POWERCC_SETTING_line_rate_bps])
		return false;

	own.given[POWERCC_QP_profile] = qpn;
	own.values[POWERCC_QP_profile] = edits->values[POWERCC_QP_profile];
	device = devices_get(name, &count);
	for (int id = 0; id < POWERCC_SETTING_COUNT && !qpn; id++) {
		if (edits_named(edits) >> id & 1) {
			device->choices.values.by_id[id] = edits->given[id] ? edits->values[id] : 0;
			device->choices.given[id] = edits->given[id];
		}
	}
	powercc_qp_resolve(&params, &device->choices, &own, device->link_bps);
	fixed = params.min_rate_bps == params.line_rate_bps &&
		!device->choices.given[POWERCC_SETTING_min_rate_bps];
	free(device);
	return fixed;
}

int set_main(int argc, char **argv)
{
	struct edits edits = {};
	struct nlmsghdr *request;
	const char *name;
	u32 qpn = 0;
	bool fixed;

	while (next_option(&usage, argc, argv, NULL) != -1)
		qpn = parse_qpn(optarg);
	name = argv[optind];
	edits_from_words(&edits, qpn ? &qp_table : &device_table, NULL, argv + optind + 1);

	/* Beforehand: this may fail too, and a failure has to mean that nothing has changed. */
	fixed = would_fix_the_rate(name, qpn, &edits);

	if (qpn) {
		request = flow_request(POWERCC_CMD_FLOW_SET, name, qpn);
		put_table(request, POWERCC_A_FLOW_SETTINGS, edits.values, edits.given,
			  qp_table.count);
		put_resets(request, POWERCC_A_FLOW_RESET, edits.reset);
	} else {
		request = device_request(POWERCC_CMD_DEV_SET, 0, POWERCC_A_DEV_NAME, name);
		put_table(request, POWERCC_A_DEV_SETTINGS, edits.values, edits.given,
			  device_table.count);
		put_resets(request, POWERCC_A_DEV_RESET, edits.reset);
	}
	device_talk(name, request, NULL, NULL);
	if (fixed)
		warnx("%s: the profile's minimum rate leaves the rate no room to move; set min_rate_bps",
		      shown(name).text);
	return EXIT_SUCCESS;
}
