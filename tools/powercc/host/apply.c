// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc apply: settings from a file. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "diagnosis.h"
#include "diff.h"
#include "ignored.h"

static const struct usage usage = {
	.name = "apply",
	.help = "[--check | --diff] [--all] [--device DEVICE] FILE\n"
		"\n"
		"Gives each device the settings and rules that FILE has for it, in place of all\n"
		"that it has now. If any device would refuse, none is changed. powercc.conf(5) has\n"
		"the format, and 'powercc show --config' prints such a file.\n"
		"\n"
		"  --check       only validate the file, which needs no module and no privilege\n"
		"  --diff        only show the settings and rules that would change or be deleted\n"
		"  --all         also reset the devices for which FILE has nothing\n"
		"  --device DEVICE  change only this one\n"
		"\n"
		"Examples:\n"
		"  powercc apply --diff /etc/powercc.conf\n"
		"  powercc apply /etc/powercc.conf\n",
	.options = (const struct option[]){ HELP_OPTION,
					    { "check", no_argument, NULL, 'c' },
					    { "diff", no_argument, NULL, 'D' },
					    { "all", no_argument, NULL, 'a' },
					    { "device", required_argument, NULL, 'd' },
					    {} },
	.operands = "one FILE",
	.least = 1,
	.most = 1,
};

/* Finds the mistakes that show only when a section is merged with the top of the file. */
static void check_merged(const char *path, const struct host_config *config,
			 const struct section *section)
{
	struct powercc_rule rules[POWERCC_RULES_MAX];
	struct section merged = { .rules = rules };
	const char *subject = section->device[0] ? section->device : path;
	struct powercc_choices choices = {};
	struct message problem;

	if (host_config_merge(config, section, &merged, &problem))
		errx(EXIT_FAILURE, "%s: %s", path, problem.text);

	/* A setting that a device only inherits has been pointed out for the top. */
	edits_apply(&merged.edits, &choices);
	warn_of_ignored(subject, &choices, edits_named(&section->edits));
	warn_of_ignored_in_rules(subject, &choices, rules, merged.rule_count);
}

enum step {
	STEP_CHECK,
	STEP_DIFF,
	STEP_CHANGE,
};

static void send_section(const char *device, const struct section *wanted, bool check_only)
{
	struct nlmsghdr *request;

	request = device_request(POWERCC_CMD_DEV_SET, 0, POWERCC_A_DEV_NAME, device);
	mnl_attr_put(request, POWERCC_A_DEV_REPLACE, 0, "");
	if (check_only)
		mnl_attr_put(request, POWERCC_A_DEV_CHECK_ONLY, 0, "");
	put_table(request, POWERCC_A_DEV_SETTINGS, wanted->edits.values, wanted->edits.given,
		  POWERCC_SETTING_COUNT);
	put_resets(request, POWERCC_A_DEV_RESET, wanted->edits.reset);
	for (size_t i = 0; i < wanted->rule_count; i++)
		put_rule(request, POWERCC_A_DEV_RULE, &wanted->rules[i]);
	device_talk(device, request, NULL, NULL);
}

static void apply_to(const struct host_config *config, const struct device *device, enum step step)
{
	struct powercc_rule rules[POWERCC_RULES_MAX];
	struct section wanted = { .rules = rules };
	struct message problem;

	/* check_merged() has made sure that this works. */
	host_config_merge(config, host_config_find(config, device->name), &wanted, &problem);
	if (step == STEP_DIFF)
		print_diff(device, &wanted);
	else
		send_section(device->name, &wanted, step == STEP_CHECK);
}

/* A device that does not exist yet is no error, but its name may be mistyped. */
static void warn_of_absent(const struct section *section, const struct device *devices,
			   size_t count)
{
	struct diagnosis diagnosis;

	for (size_t i = 0; i < count; i++) {
		if (!strcasecmp(section->device, devices[i].name))
			return;
	}
	diagnosis = diagnose(section->device, NULL);
	warnx("%s is skipped: %s: %s", shown(section->device).text, diagnosis.state,
	      diagnosis.reason.text);
}

static bool covers(const struct host_config *config, const char *device)
{
	return edits_named(&config->top.edits) || config->top.rule_count ||
	       host_config_find(config, device);
}

static bool has_choices(const struct device *device)
{
	return device->rule_count ||
	       memchr(device->choices.given, true, sizeof(device->choices.given));
}

static void apply(const struct host_config *config, const char *only, bool all, enum step step)
{
	size_t count;
	struct device *devices = devices_get(only, &count);

	for (size_t i = 0; i < count; i++) {
		if (all || covers(config, devices[i].name))
			apply_to(config, &devices[i], STEP_CHECK);
	}
	for (size_t i = 0; i < count; i++) {
		if (all || covers(config, devices[i].name))
			apply_to(config, &devices[i], step);
		else if (!only && has_choices(&devices[i]))
			warnx("%s keeps its settings, as the file has nothing for it; see --all",
			      shown(devices[i].name).text);
	}
	for (size_t i = 0; i < config->device_count && !only; i++)
		warn_of_absent(&config->devices[i], devices, count);
	free(devices);
}

int apply_main(int argc, char **argv)
{
	struct host_config config;
	struct message problem;
	const char *only = NULL;
	bool check = false, diff = false, all = false;
	int option;

	while ((option = next_option(&usage, argc, argv, NULL)) != -1) {
		if (option == 'c')
			check = true;
		else if (option == 'D')
			diff = true;
		else if (option == 'a')
			all = true;
		else
			only = optarg;
	}
	if (check && diff)
		errx(EXIT_USAGE, "apply takes --check or --diff, not both");

	if (host_config_read(&config, argv[optind], &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	check_merged(argv[optind], &config, &config.top);
	for (size_t i = 0; i < config.device_count; i++)
		check_merged(argv[optind], &config, &config.devices[i]);
	if (!check)
		apply(&config, only, all, diff ? STEP_DIFF : STEP_CHANGE);
	host_config_free(&config);
	return EXIT_SUCCESS;
}
