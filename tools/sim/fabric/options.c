// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <ibcc/rates.h>
#include <settings/size.h>
#include <util/command_line.h>

#include "mellanox.h"
#include "options.h"

#define PROGRAM "powercc-sim"

/* A switch has at most 254 ports, and uniform traffic has a QP for each pair of hosts. */
#define FAN_IN_MAX 400

/* With fewer, a port would always be out of credits, and so could never be a root. */
#define BUFFER_PACKETS_MIN 2
#define BUFFER_MAX_BYTES (16 << 20)

#define MTU_MIN_BYTES 256
#define MTU_MAX_BYTES 4096
#define SIZE_MAX_BYTES (1 << 30)
#define TIME_MAX_NS (100 * NSEC_PER_SEC)
#define PERIODS_MAX 1000

const char *const fabric_controls[CONTROL_COUNT] = { "plan", "mellanox", "none" };

enum {
	OPT_CONFIG = 256,
	OPT_SCENARIO,
	OPT_CC,
	OPT_LINK_SPEED,
	OPT_FAN_IN,
	OPT_RTT,
	OPT_BUFFER,
	OPT_MTU,
	OPT_SL,
	OPT_RECEIVER_RATE,
	OPT_SIZE,
	OPT_GAP,
	OPT_DWELL,
	OPT_DURATION,
	OPT_PERIODS,
	OPT_HOT_PERIODS,
	OPT_MELLANOX_TABLE,
	OPT_MELLANOX_TIMER,
	OPT_SEED,
	OPT_PLOT,
};

static void write_scenarios(FILE *out)
{
	fputs("\nScenarios:\n", out);
	for (int i = 0; i < SCENARIO_COUNT; i++)
		write_help_item(out, scenarios[i].name, scenarios[i].summary);
	fputs("\nExample:\n  " PROGRAM " fabric --link-speed HDR --fan-in 32 --scenario victim\n",
	      out);
}

static const struct option long_options[] = {
	{ "config", required_argument, NULL, OPT_CONFIG },
	{ "scenario", required_argument, NULL, OPT_SCENARIO },
	{ "cc", required_argument, NULL, OPT_CC },
	{ "link-speed", required_argument, NULL, OPT_LINK_SPEED },
	{ "fan-in", required_argument, NULL, OPT_FAN_IN },
	{ "rtt", required_argument, NULL, OPT_RTT },
	{ "buffer", required_argument, NULL, OPT_BUFFER },
	{ "mtu", required_argument, NULL, OPT_MTU },
	{ "sl", required_argument, NULL, OPT_SL },
	{ "receiver-rate", required_argument, NULL, OPT_RECEIVER_RATE },
	{ "size", required_argument, NULL, OPT_SIZE },
	{ "gap", required_argument, NULL, OPT_GAP },
	{ "dwell", required_argument, NULL, OPT_DWELL },
	{ "duration", required_argument, NULL, OPT_DURATION },
	{ "periods", required_argument, NULL, OPT_PERIODS },
	{ "hot-periods", required_argument, NULL, OPT_HOT_PERIODS },
	{ "mellanox-table", required_argument, NULL, OPT_MELLANOX_TABLE },
	{ "mellanox-timer", required_argument, NULL, OPT_MELLANOX_TIMER },
	{ "seed", required_argument, NULL, OPT_SEED },
	{ "plot", required_argument, NULL, OPT_PLOT },
	JSON_OPTION,
	HELP_OPTION,
	{},
};

static const struct usage usage = {
	.name = "fabric",
	.help = "[OPTION...]\n"
		"\n"
		"Runs traffic over a model of InfiniBand's congestion control, with the settings\n"
		"that the OpenSM plugin would give it, with Mellanox's defaults, and with none.\n"
		"\n"
		"  --config FILE             the plugin's config; empty by default\n"
		"  --scenario LIST           those below, with commas between them; all by default\n"
		"  --cc LIST                 plan, mellanox or none; all by default\n"
		"  --link-speed SPEED        of the hosts, such as 200G or HDR; 100G by default\n"
		"  --fan-in N                the senders to one host; 8 by default\n"
		"  --rtt TIME                of the idle fabric; the config's rtt by default\n"
		"  --buffer SIZE             of a port; the config's switch_buffer_bytes by default\n"
		"  --mtu SIZE                256 to 4096, which is the default\n"
		"  --sl N                    the traffic's service level; 0 by default\n"
		"  --receiver-rate RATE      what a hot spot's host can take; its link by default\n"
		"  --size SIZE               what a sender sends in an incast's round; 1M by default\n"
		"  --gap TIME                between an incast's rounds; 1ms by default\n"
		"  --dwell TIME              how long a moving hot spot stays; 2ms by default\n"
		"  --duration TIME           of each run; the second half is measured\n"
		"  --periods N               without --duration, sample N of the loop's; 10 by default\n"
		"  --hot-periods N           uniform traffic goes to one host for the loop's first N\n"
		"  --mellanox-table LIST     linear, quadratic or geometric; the best by default\n"
		"  --mellanox-timer N        in 1.024 us; the best by default\n"
		"  --seed N                  1 by default\n"
		"  --plot FILE               draw each score over time, as .svg or .png\n"
		"  --json                    as JSON\n",
	.more_help = write_scenarios,
	.options = long_options,
};

__attribute__((noreturn)) static void refuse(int id, const char *why)
{
	const struct option *option = long_options;

	while (option->val != id)
		option++;
	errx(EXIT_USAGE, "--%s: %s", option->name, why);
}

static u64 number(int id, enum powercc_unit unit, u64 min, u64 max)
{
	struct message problem;
	u64 value;

	if (parse_option_value(optarg, unit, min, max, &value, &problem))
		refuse(id, problem.text);
	return value;
}

static u64 size(int id, u64 min, u64 max)
{
	struct message problem;
	u64 bytes;

	if (parse_size(optarg, min, max, &bytes, &problem))
		refuse(id, problem.text);
	return bytes;
}

static u64 link_speed(int id)
{
	u64 rate_bps = rate_from_text(optarg);
	struct message problem;

	if (rate_bps)
		return rate_bps;
	complain(&problem, "'%.40s' is not %s", optarg, A_LINK_SPEED);
	refuse(id, problem.text);
}

static unsigned int all_of(unsigned int count)
{
	return (1U << count) - 1;
}

static unsigned int member(int id, const char *word, const char *const *names, unsigned int count)
{
	struct message choices = {}, problem;

	for (unsigned int i = 0; i < count; i++) {
		if (!strcasecmp(word, names[i]))
			return 1U << i;
		add_item(&choices, "", ", ", "%s", names[i]);
	}
	if (!strcasecmp(word, "all"))
		return all_of(count);
	complain(&problem, "'%.40s' is not %s or all", word, choices.text);
	refuse(id, problem.text);
}

static unsigned int members(int id, const char *const *names, unsigned int count)
{
	char *rest = optarg;
	unsigned int set = 0;

	while (rest)
		set |= member(id, strsep(&rest, ","), names, count);
	return set;
}

static unsigned int scenario_set(int id)
{
	const char *names[SCENARIO_COUNT];

	for (int i = 0; i < SCENARIO_COUNT; i++)
		names[i] = scenarios[i].name;
	return members(id, names, SCENARIO_COUNT);
}

static void take_option(struct options *options, int id)
{
	switch (id) {
	case OPT_SCENARIO:
		options->scenarios = scenario_set(id);
		break;
	case OPT_CC:
		options->controls = members(id, fabric_controls, CONTROL_COUNT);
		break;
	case OPT_LINK_SPEED:
		options->rate_bps = link_speed(id);
		break;
	case OPT_FAN_IN:
		options->fan_in = number(id, POWERCC_UNIT_NONE, 1, FAN_IN_MAX);
		break;
	case OPT_RTT:
		options->rtt_ns =
			number(id, POWERCC_UNIT_TIME, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS);
		break;
	case OPT_BUFFER:
		options->buffer_bytes = size(id, 1, BUFFER_MAX_BYTES);
		break;
	case OPT_MTU:
		options->mtu_bytes = size(id, MTU_MIN_BYTES, MTU_MAX_BYTES);
		if (options->mtu_bytes & (options->mtu_bytes - 1))
			refuse(id, "it is 256, 512, 1024, 2048 or 4096");
		break;
	case OPT_SL:
		options->sl = number(id, POWERCC_UNIT_NONE, 0, SL_COUNT - 1);
		break;
	case OPT_RECEIVER_RATE:
		options->receiver_bps =
			number(id, POWERCC_UNIT_RATE, POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS);
		break;
	case OPT_SIZE:
		options->size_bytes = size(id, 1, SIZE_MAX_BYTES);
		break;
	case OPT_GAP:
		options->gap_ns = number(id, POWERCC_UNIT_TIME, 0, TIME_MAX_NS);
		break;
	case OPT_DWELL:
		options->dwell_ns = number(id, POWERCC_UNIT_TIME, NSEC_PER_USEC, TIME_MAX_NS);
		break;
	case OPT_DURATION:
		options->duration_ns = number(id, POWERCC_UNIT_TIME, NSEC_PER_USEC, TIME_MAX_NS);
		break;
	case OPT_PERIODS:
		options->periods = number(id, POWERCC_UNIT_NONE, 1, PERIODS_MAX);
		break;
	case OPT_HOT_PERIODS:
		options->hot_periods = number(id, POWERCC_UNIT_NONE, 0, PERIODS_MAX);
		break;
	case OPT_MELLANOX_TABLE:
		options->mellanox_tables = members(id, mellanox_table_names, MELLANOX_TABLES);
		break;
	case OPT_MELLANOX_TIMER:
		options->mellanox_timer = number(id, POWERCC_UNIT_NONE, 1, UINT16_MAX);
		break;
	case OPT_SEED:
		options->seed = number(id, POWERCC_UNIT_NONE, 0, UINT32_MAX);
		break;
	case OPT_PLOT:
		options->plot = optarg;
		break;
	}
}

/* Unless options say otherwise, the fabric is what the config takes it for. */
static void load_config(struct options *options, const char *path)
{
	struct endport host = { .node_type = IB_NODE_TYPE_CA, .rate_bps = options->rate_bps };
	struct endport leaf = { .node_type = IB_NODE_TYPE_SWITCH, .rate_bps = options->rate_bps };
	const struct settings inherited = {};
	struct message problem;

	options->config = config_load(path, &problem);
	if (!options->config)
		errx(EXIT_FAILURE, "%s", problem.text);
	if (!options->rtt_ns)
		options->rtt_ns = plan_port_settings(options->config, &inherited, &host).rtt;
	if (!options->buffer_bytes)
		options->buffer_bytes =
			plan_port_settings(options->config, &inherited, &leaf).switch_buffer_bytes;
}

static void check_options(const struct options *options)
{
	if (options->receiver_bps > options->rate_bps)
		refuse(OPT_RECEIVER_RATE, "it is above the link's speed");
	if (buffer_packets(options) < BUFFER_PACKETS_MIN ||
	    options->buffer_bytes > BUFFER_MAX_BYTES)
		errx(EXIT_USAGE,
		     "a buffer of %llu bytes is not between %d packets and %s; give --buffer",
		     options->buffer_bytes, BUFFER_PACKETS_MIN, format_size(BUFFER_MAX_BYTES).text);
}

void parse_fabric_options(struct options *options, int argc, char **argv)
{
	const char *config_path = NULL;
	struct message problem;
	int id;

	*options = (struct options){
		.scenarios = all_of(SCENARIO_COUNT),
		.controls = all_of(CONTROL_COUNT),
		.mellanox_tables = all_of(MELLANOX_TABLES),
		.rate_bps = 100000000000,
		.mtu_bytes = MTU_MAX_BYTES,
		.size_bytes = 1 << 20,
		.gap_ns = 1000 * NSEC_PER_USEC,
		.dwell_ns = 2000 * NSEC_PER_USEC,
		.periods = 10,
		.seed = 1,
		.fan_in = 8,
	};
	while ((id = parse_option(PROGRAM, &usage, argc, argv, &options->json, &problem)) !=
	       OPTION_END) {
		if (id == OPTION_BAD)
			errx(EXIT_USAGE, "%s", problem.text);
		if (id == OPTION_HELP) {
			write_usage(stdout, PROGRAM, &usage);
			exit(EXIT_SUCCESS);
		}
		if (id == OPT_CONFIG)
			config_path = optarg;
		else
			take_option(options, id);
	}
	options->receiver_bps = options->receiver_bps ?: options->rate_bps;
	load_config(options, config_path);
	check_options(options);
}
