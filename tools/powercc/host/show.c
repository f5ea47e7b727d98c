// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc show: the settings, rules and counters of devices. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "../print.h"
#include "device.h"
#include "ignored.h"

static const struct usage usage = {
	.name = "show",
	.help = "[--json | --config] [DEVICE]\n"
		"\n"
		"Shows the settings in force, the rules, the counters and the totals of one\n"
		"device, or of all that the module has.\n"
		"\n"
		"  --config      print them as a file for 'powercc apply'\n" JSON_HELP "\n"
		"Example:\n"
		"  powercc show --config > powercc.conf\n",
	.options =
		(const struct option[]){
			HELP_OPTION, JSON_OPTION, { "config", no_argument, NULL, 'c' }, {} },
	.operands = "at most one DEVICE",
	.most = 1,
};

static const char *origin(const struct device *device, enum powercc_setting_id id)
{
	if (is_ignored(&device->choices, id))
		return " (chosen, but the profile ignores it)";
	return device->choices.given[id] ? " (chosen)" : "";
}

static void print_device(const struct device *device)
{
	const u64 *counts = device->counters;

	printf("%s: %s, link %s, flows %llu\n", shown(device->name).text, device_mode(device),
	       format_quantity(device->link_bps, POWERCC_UNIT_RATE).text,
	       powercc_excess(counts[POWERCC_COUNTER_flows_created],
			      counts[POWERCC_COUNTER_flows_removed]));

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		printf("    %-20s%s%s\n", powercc_settings[id].name,
		       format_value(&powercc_settings[id], device->params.by_id[id]).text,
		       origin(device, id));
	}
	for (size_t i = 0; i < device->rule_count; i++) {
		printf("    %-19s", "rule");
		write_rule(stdout, &device->rules[i]);
		putchar('\n');
	}
	puts("  counters:");
	for (int id = 0; id < POWERCC_COUNTER_COUNT; id++)
		printf("    %-20s%llu\n", counters[id].name, counts[id]);

	puts("  totals:");
	for (int id = 0; id < POWERCC_TOTAL_COUNT && device->totals.known; id++)
		printf("    %-20s%llu\n", total_names[id].name, device->totals.by_id[id]);
	printf("    %-20s%s\n", "rtt", format_percentiles(device->percentiles_ns).text);
}

/* A default is printed as a comment, or it would override a line later added at the top. */
static void print_config(const struct device *device)
{
	const struct powercc_choices parameters = module_choices();

	print_section_start(device);
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		const struct powercc_setting *setting = &powercc_settings[id];

		if (device->choices.given[id])
			printf("\t%s = %s\n", setting->name,
			       format_value(setting, device->choices.values.by_id[id]).text);
		else if (parameters.given[id])
			printf("\t%s = default\n", setting->name);
		else
			printf("\t# %s = %s\n", setting->name,
			       format_value(setting, device->params.by_id[id]).text);
	}
	for (size_t i = 0; i < device->rule_count; i++) {
		putchar('\t');
		print_rule_section(&device->rules[i]);
	}
	puts("}");
}

static void print_devices_json(const struct device *devices, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, device_json(&devices[i]));
	print_json(json_pack("{s:o}", "devices", list));
}

int show_main(int argc, char **argv)
{
	bool json = false, config = false;
	struct device *devices;
	size_t count;

	while (next_option(&usage, argc, argv, &json) != -1)
		config = true;
	if (json && config)
		errx(EXIT_USAGE, "show takes --json or --config, not both");

	devices = devices_get(argv[optind], &count);
	if (json)
		print_devices_json(devices, count);
	else if (!count)
		warnx("the module has no device; see 'powercc doctor'");

	for (size_t i = 0; i < count && !json; i++) {
		if (i)
			putchar('\n');
		(config ? print_config : print_device)(&devices[i]);
	}
	free(devices);
	return EXIT_SUCCESS;
}
