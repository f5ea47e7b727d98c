// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric table: the plugin's plan for one link, without a fabric. */
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include <ibcc/plan.h>
#include <ibcc/rates.h>
#include <ibcc/wire.h>

#include "../commands.h"
#include "../print.h"

/* getopt_long() returns this plus a setting's id. */
#define SETTING_BASE 256
#define SETTING_OPTION(name, id)                                           \
	{                                                                  \
		name, required_argument, NULL, SETTING_BASE + SETTING_##id \
	}

static const struct usage usage = {
	.name = "fabric table",
	.help = "--link-speed SPEED [OPTION...]\n"
		"\n"
		"Prints the table that the plugin gives a CA on such a link, with the rate of each\n"
		"entry, and the settings that go with it.\n"
		"\n"
		"  --link-speed SPEED  such as 100G or EDR\n"
		"  --entries N         128 by default; a port that holds fewer gets fewer\n"
		"  --fan-in N          64 by default; the plugin takes less for up to 16 CA ports\n"
		"  --min-rate RATE     the last entry's; the link's over 4 times the fan-in by default\n"
		"  --rtt TIME          the fabric's round-trip time; 10us by default\n"
		"  --config FILE       start from this config, and its overrides by type and speed\n"
		"  --json              the same as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric table --link-speed 200G --entries 64 --min-rate 1G\n",
	.options = (const struct option[]){ { "link-speed", required_argument, NULL, 'l' },
					    SETTING_OPTION("entries", table_entries),
					    SETTING_OPTION("fan-in", fan_in),
					    SETTING_OPTION("min-rate", min_rate),
					    SETTING_OPTION("rtt", rtt),
					    { "config", required_argument, NULL, 'c' },
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
};

struct request {
	u64 rate_bps;
	const char *config_path;
	struct settings options;
	bool json;
};

static void parse_setting(struct request *request, int value)
{
	const struct option *option = usage.options;
	struct message error;

	if (!settings_parse(&request->options, value - SETTING_BASE, optarg, &error))
		return;
	while (option->val != value)
		option++;
	errx(EXIT_USAGE, "--%s: %s", option->name, error.text);
}

static void parse_options(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = next_option(&usage, argc, argv, &request->json)) != -1) {
		if (option == 'c') {
			request->config_path = optarg;
		} else if (option == 'l') {
			request->rate_bps = rate_from_text(optarg);
			if (!request->rate_bps)
				errx(EXIT_USAGE, "--link-speed: '%s' is not %s", optarg,
				     A_LINK_SPEED);
		} else {
			parse_setting(request, option);
		}
	}
	if (!request->rate_bps)
		errx(EXIT_USAGE,
		     "fabric table needs --link-speed; see 'powercc fabric table --help'");
}

static json_t *describe(const struct ca_plan *plan, u64 rate_bps)
{
	const ib_ca_cong_entry_t *first = plan_first_sl(plan);
	json_t *entries = json_array();

	for (unsigned int i = 0; i < plan->table.entries; i++) {
		u16 entry = table_at(&plan->table, i);

		json_array_append_new(entries,
				      json_pack("{si, si, si, sI}", "index", i, "shift",
						entry_shift(entry), "multiplier",
						entry_multiplier(entry), "rate_bps",
						llround((double)rate_bps * entry_share(entry))));
	}
	return json_pack("{sI, sf, si, si, si, si, so}", "link_speed_bps", rate_bps, "step",
			 plan->table.step, "ccti_timer", cl_ntoh16(first->ccti_timer),
			 "ccti_increase", first->ccti_increase, "trigger_threshold",
			 first->trigger_threshold, "ccti_min", first->ccti_min, "entries", entries);
}

static void print_table(const json_t *table)
{
	u64 link_bps = integer_at(table, "link_speed_bps");
	json_t *entry;
	size_t i;

	printf("A %s link: each entry has about %.4f of the previous one's rate.\n"
	       "A BECN adds %lld to the index; a timer of %lld (%.0f us) takes 1 off.\n\n"
	       "INDEX  ENTRY         Mbit/s  OF THE LINK\n",
	       format_quantity(link_bps, POWERCC_UNIT_RATE).text, number_at(table, "step"),
	       integer_at(table, "ccti_increase"), integer_at(table, "ccti_timer"),
	       number_at(table, "ccti_timer") * CC_TICK_NS / NSEC_PER_USEC);
	json_array_foreach(json_object_get(table, "entries"), i, entry) {
		double bps = number_at(entry, "rate_bps");

		printf("%5zu  %lld:%-5lld %12.2f  %10.3f%%\n", i, integer_at(entry, "shift"),
		       integer_at(entry, "multiplier"), bps / 1e6, 100 * bps / (double)link_bps);
	}
}

int fabric_table_main(int argc, char **argv)
{
	struct endport port = { .node_type = IB_NODE_TYPE_CA };
	struct request request = {};
	struct settings settings;
	struct config *config;
	struct message error;
	struct ca_plan plan;
	json_t *table = NULL;

	parse_options(&request, argc, argv);
	config = config_load(request.config_path, &error);
	if (!config)
		errx(EXIT_FAILURE, "%s", error.text);

	port.rate_bps = request.rate_bps;
	settings = plan_port_settings(config, &(struct settings){}, &port);
	settings_overlay(&settings, &request.options);
	if (!plan_ca(&plan, &settings, port.rate_bps, POWERCC_TABLE_ENTRIES_MAX, &error))
		table = describe(&plan, port.rate_bps);
	config_free(config);
	if (!table)
		errx(EXIT_FAILURE, "%s", error.text);

	if (request.json)
		print_json(json_incref(table));
	else
		print_table(table);
	json_decref(table);
	return EXIT_SUCCESS;
}
