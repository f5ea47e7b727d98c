// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <ibcc/rates.h>
#include <settings/size.h>

#include "../command/table.h"
#include "mellanox.h"
#include "options.h"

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

const char *const fabric_controls[] = { "plan", "mellanox", "none", NULL };

static void write_scenarios(FILE *out)
{
	fputs("\nScenarios:\n", out);
	for (int i = 0; i < SCENARIO_COUNT; i++)
		write_help_item(out, scenarios[i].name, scenarios[i].summary);
	fputs("\nExample:\n  " PROGRAM " fabric --link-speed HDR --fan-in 32 --scenario victim\n",
	      out);
}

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
};

static void take_link_speed(const struct row *row, void *member)
{
	struct message problem;
	u64 *rate_bps = member;

	*rate_bps = rate_from_text(optarg);
	if (*rate_bps)
		return;
	complain(&problem, "'%.40s' is not %s", optarg, A_LINK_SPEED);
	refuse_option(row->name, problem.text);
}

/* Filled in from the scenarios' own table. */
static const char *scenario_names[SCENARIO_COUNT + 1];

#define AT(member) 1, offsetof(struct options, member)
#define COUNT(low, high) .take = take_number, .min = (low), .max = (high)
#define TIME(low, high) COUNT(low, high), .unit = POWERCC_UNIT_TIME
#define SIZE(low, high) .take = take_size, .min = (low), .max = (high)

static const struct row rows[] = {
	{ "config", AT(config_path), .take = take_text },
	{ "scenario", AT(scenarios), take_names, .names = scenario_names },
	{ "cc", AT(controls), take_names, .names = fabric_controls },
	{ "link-speed", AT(rate_bps), .take = take_link_speed },
	{ "fan-in", AT(fan_in), COUNT(1, FAN_IN_MAX) },
	{ "rtt", AT(rtt_ns), TIME(POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS) },
	{ "buffer", AT(buffer_bytes), SIZE(1, BUFFER_MAX_BYTES) },
	{ "mtu", AT(mtu_bytes), SIZE(MTU_MIN_BYTES, MTU_MAX_BYTES) },
	{ "sl", AT(sl), COUNT(0, SL_COUNT - 1) },
	{ "receiver-rate", AT(receiver_bps), COUNT(POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS),
	  .unit = POWERCC_UNIT_RATE },
	{ "size", AT(size_bytes), SIZE(1, SIZE_MAX_BYTES) },
	{ "gap", AT(gap_ns), TIME(0, TIME_MAX_NS) },
	{ "dwell", AT(dwell_ns), TIME(NSEC_PER_USEC, TIME_MAX_NS) },
	{ "duration", AT(duration_ns), TIME(NSEC_PER_USEC, TIME_MAX_NS) },
	{ "periods", AT(periods), COUNT(1, PERIODS_MAX) },
	{ "hot-periods", AT(hot_periods), COUNT(0, PERIODS_MAX) },
	{ "mellanox-table", AT(mellanox_tables), take_names, .names = mellanox_table_names },
	{ "mellanox-timer", AT(mellanox_timer), COUNT(1, UINT16_MAX) },
	{ "seed", AT(seed), COUNT(0, UINT32_MAX) },
	{ "plot", AT(plot), .take = take_text },
	{},
};

/* Unless options say otherwise, the fabric is what the config takes it for. */
static void load_config(struct options *options)
{
	struct endport host = { .node_type = IB_NODE_TYPE_CA, .rate_bps = options->rate_bps };
	struct endport leaf = { .node_type = IB_NODE_TYPE_SWITCH, .rate_bps = options->rate_bps };
	const struct settings inherited = {};
	struct message problem;

	options->config = config_load(options->config_path, &problem);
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
		refuse_option("receiver-rate", "it is above the link's speed");
	if (options->mtu_bytes & (options->mtu_bytes - 1))
		refuse_option("mtu", "it is 256, 512, 1024, 2048 or 4096");
	if (buffer_packets(options) < BUFFER_PACKETS_MIN ||
	    options->buffer_bytes > BUFFER_MAX_BYTES)
		errx(EXIT_USAGE,
		     "a buffer of %llu bytes is not between %d packets and %s; give --buffer",
		     options->buffer_bytes, BUFFER_PACKETS_MIN, format_size(BUFFER_MAX_BYTES).text);
}

void parse_fabric_options(struct options *options, int argc, char **argv)
{
	*options = (struct options){
		.scenarios = (1 << SCENARIO_COUNT) - 1,
		.controls = (1 << CONTROL_COUNT) - 1,
		.mellanox_tables = (1 << MELLANOX_TABLES) - 1,
		.rate_bps = 100000000000,
		.mtu_bytes = MTU_MAX_BYTES,
		.size_bytes = 1 << 20,
		.gap_ns = 1000 * NSEC_PER_USEC,
		.dwell_ns = 2000 * NSEC_PER_USEC,
		.periods = 10,
		.seed = 1,
		.fan_in = 8,
	};
	for (int i = 0; i < SCENARIO_COUNT; i++)
		scenario_names[i] = scenarios[i].name;
	options->json = parse_table(usage, rows, 0, options, argc, argv);
	options->receiver_bps = options->receiver_bps ?: options->rate_bps;
	load_config(options);
	check_options(options);
}
