// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc rule: settings for future QPs. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "device.h"
#include "ignored.h"

static void print_add_settings(FILE *out)
{
	write_table_help(out, &qp_table);
	fputs("\nExample:\n"
	      "  powercc rule add rxe0 to=10.1.0.0/16 dscp=26 cap=1G\n",
	      out);
}

static const struct usage add_usage = {
	.name = "rule add",
	.help = "DEVICE [to=PREFIX] [dscp=N] NAME=VALUE...\n"
		"\n"
		"Gives settings to each QP that begins to send from now on, if its peer's address\n"
		"and its DSCP match. One rule applies: that with the longest prefix and, among\n"
		"equals, with a DSCP. This replaces a rule with the same match.\n"
		"\n",
	.more_help = print_add_settings,
	.options = (const struct option[]){ HELP_OPTION, {} },
	.operands = "a DEVICE and NAME=VALUE",
	.least = 2,
	.most = INT_MAX,
};

static const struct usage del_usage = {
	.name = "rule del",
	.help = "DEVICE [to=PREFIX] [dscp=N]\n"
		"\n"
		"Deletes the rule with just this match. QPs keep what it has given them.\n"
		"\n"
		"Example:\n"
		"  powercc rule del rxe0 to=10.1.0.0/16 dscp=26\n",
	.options = (const struct option[]){ HELP_OPTION, {} },
	.operands = "a DEVICE and a match",
	.least = 1,
	.most = INT_MAX,
};

static int change_rule(const struct usage *usage, u16 type, int argc, char **argv)
{
	struct powercc_match match = {};
	struct edits edits = {};
	struct message problem;
	struct nlmsghdr *request;
	struct powercc_rule rule;
	struct device *device = NULL;
	size_t count = 0;

	next_option(usage, argc, argv, NULL);
	if (edits_from_words(&edits, &qp_table, &match, argv + optind + 1, &problem))
		errx(EXIT_USAGE, "%s", problem.text);
	if (type == POWERCC_A_DEV_RULE && !edits_named(&edits))
		errx(EXIT_USAGE, "a rule needs a setting; see 'powercc rule add --help'");
	if (type == POWERCC_A_DEV_DROP_RULE && edits_named(&edits))
		errx(EXIT_USAGE, "a rule is deleted by its match alone: to=PREFIX, dscp=N or both");

	rule = edits_as_rule(&edits, &match);
	if (edits.given[POWERCC_QP_profile] || edits.given[POWERCC_QP_weight])
		device = devices_get(argv[optind], &count);
	request = device_request(POWERCC_CMD_DEV_SET, 0, POWERCC_A_DEV_NAME, argv[optind]);
	put_rule(request, type, &rule);
	device_talk(argv[optind], request, NULL, NULL);
	if (count)
		warn_of_ignored_weight(device->name, &device->choices, &rule.choices);
	free(device);
	return EXIT_SUCCESS;
}

static int add_main(int argc, char **argv)
{
	return change_rule(&add_usage, POWERCC_A_DEV_RULE, argc, argv);
}

static int del_main(int argc, char **argv)
{
	return change_rule(&del_usage, POWERCC_A_DEV_DROP_RULE, argc, argv);
}

static const struct command commands[] = {
	{ "add", "add or replace a rule; 'powercc show' lists them", add_main },
	{ "del", "delete a rule", del_main },
	{},
};

int rule_main(int argc, char **argv)
{
	const struct command_set set = { "powercc rule", "add rxe0 dscp=46 exempt=1", commands };

	return run_command(&set, argc, argv, stdout, stderr);
}
