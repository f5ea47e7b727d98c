// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc apply: settings from a file. */
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "diagnosis.h"
#include "host_config.h"

static const struct usage usage = {
	.name = "apply",
	.help = "[--check] [--device DEVICE] FILE\n"
		"\n"
		"Gives each device the settings and rules that FILE has for it, in place of all\n"
		"that it has now. If any device would refuse, none is changed. powercc.conf(5) has\n"
		"the format, and 'powercc show --config' prints such a file.\n"
		"\n"
		"  --check       only validate the file, which needs no module and no privilege\n"
		"  --device DEVICE  change only this one\n"
		"\n"
		"Example:\n"
		"  powercc apply /etc/powercc.conf\n",
	.options = (const struct option[]){ HELP_OPTION,
					    { "check", no_argument, NULL, 'c' },
					    { "device", required_argument, NULL, 'd' },
					    {} },
	.operands = "one FILE",
	.least = 1,
	.most = 1,
};

static const struct section no_section;

static const struct section *section_for(const struct host_config *config, const char *device)
{
	for (size_t i = 0; i < config->device_count; i++) {
		if (!strcasecmp(config->devices[i].device, device))
			return &config->devices[i];
	}
	return &no_section;
}

/* The section's settings, laid over those at the top. */
static struct edits merge(const struct host_config *config, const struct section *section)
{
	struct edits edits = config->top.edits;

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (edits_named(&section->edits) >> id & 1) {
			edits.values[id] = section->edits.values[id];
			edits.given[id] = section->edits.given[id];
		}
	}
	edits.reset |= section->edits.reset;
	return edits;
}

static void check_rates(const char *path, const struct host_config *config,
			const struct section *section)
{
	const struct edits edits = merge(config, section);

	if (edits.given[POWERCC_SETTING_line_rate_bps] &&
	    edits.values[POWERCC_SETTING_min_rate_bps] >
		    edits.values[POWERCC_SETTING_line_rate_bps])
		errx(EXIT_FAILURE, "%s: %s%smin_rate_bps must be at most line_rate_bps", path,
		     shown(section->device).text, section->device[0] ? ": " : "");
}

static void apply_to(const struct host_config *config, const char *device, bool check_only)
{
	const struct section *top = &config->top, *section = section_for(config, device);
	const struct edits edits = merge(config, section);
	struct nlmsghdr *request;

	if (section == &no_section && !edits_named(&top->edits) && !top->rule_count)
		return;

	request = device_request(POWERCC_CMD_DEV_SET, 0, POWERCC_A_DEV_NAME, device);
	mnl_attr_put(request, POWERCC_A_DEV_REPLACE, 0, "");
	if (check_only)
		mnl_attr_put(request, POWERCC_A_DEV_CHECK_ONLY, 0, "");
	put_table(request, POWERCC_A_DEV_SETTINGS, edits.values, edits.given,
		  POWERCC_SETTING_COUNT);
	mnl_attr_put_u32(request, POWERCC_A_DEV_RESET, edits.reset);
	for (size_t i = 0; i < top->rule_count; i++)
		put_rule(request, POWERCC_A_DEV_RULE, &top->rules[i]);
	for (size_t i = 0; i < section->rule_count; i++)
		put_rule(request, POWERCC_A_DEV_RULE, &section->rules[i]);
	device_talk(device, request, NULL, NULL);
}

/* One that is not there yet is no fault, but its name may be mistyped. */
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

static void apply(const struct host_config *config, const char *only)
{
	size_t count;
	struct device *devices = devices_get(only, &count);

	for (size_t i = 0; i < count; i++)
		apply_to(config, devices[i].name, true);
	for (size_t i = 0; i < count; i++)
		apply_to(config, devices[i].name, false);
	for (size_t i = 0; i < config->device_count && !only; i++)
		warn_of_absent(&config->devices[i], devices, count);
	free(devices);
}

int apply_main(int argc, char **argv)
{
	struct host_config config;
	const char *only = NULL;
	bool check = false;
	int option;

	while ((option = next_option(&usage, argc, argv, NULL)) != -1) {
		if (option == 'c')
			check = true;
		else
			only = optarg;
	}

	host_config_read(&config, argv[optind]);
	check_rates(argv[optind], &config, &no_section);
	for (size_t i = 0; i < config.device_count; i++)
		check_rates(argv[optind], &config, &config.devices[i]);
	if (!check)
		apply(&config, only);
	host_config_free(&config);
	return EXIT_SUCCESS;
}
