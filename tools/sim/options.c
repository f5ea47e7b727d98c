// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <tools/powercc/commands.h>
#include <tools/powercc/edits.h>
#include <tools/powercc/size.h>

#include "options.h"

/* InfiniBand's timeouts 14 and 8. The first outlasts any queue; the second is for real losses. */
#define LOSSLESS_TIMEOUT_NS (67 * NSEC_PER_MSEC)
#define LOSSY_TIMEOUT_NS (1 * NSEC_PER_MSEC)

/* A switch has to hold at least one packet. */
#define BUFFER_BYTES_MIN 4096

#define OPTION(name, letter)                          \
	{                                             \
		name, required_argument, NULL, letter \
	}
#define COMMON_OPTIONS                                                                  \
	OPTION("cc", 'c'), OPTION("rate", 'r'), OPTION("buffer", 'b'),                  \
		{ "lossy", no_argument, NULL, 'l' }, OPTION("ack-every", 'a'),          \
		OPTION("noise", 'n'), OPTION("fail-at", 'f'), OPTION("timeout", 't'),   \
		OPTION("seed", 's'), OPTION("plot", 'p'), DURATION_OPTION, JSON_OPTION, \
		HELP_OPTION

const char *const control_names[] = { "adaptive", "original", "evolved", "hpcc",
				      "dcqcn",	  "timely",   "dctcp" };

static void print_common_help(void)
{
	puts("\nFor every scenario:\n"
	     "  --cc NAME,...    adaptive (the default), original, evolved, hpcc, dcqcn, timely,\n"
	     "                   dctcp, or all\n"
	     "  --rate RATE      of a host's link (25G); those between switches have 4 times that\n"
	     "  --buffer SIZE    of a switch (4M)\n"
	     "  --lossy          drop packets, and send no PFC\n"
	     "  --ack-every N    packets (1)\n"
	     "  --noise TIME     add up to this much to each RTT sample\n"
	     "  --fail-at TIME   an uplink of the first rack fails\n"
	     "  --timeout TIME   of a QP (67ms; 1ms with --lossy or --fail-at)\n"
	     "  --seed N         (1)\n"
	     "  --json           one object for each control\n"
	     "  --plot FILE      also draw a picture, .svg or .png\n"
	     "  NAME=VALUE       a setting of the three profiles. base_rtt is the longest path's\n"
	     "                   unless given; enable, profile, observe_only and ecn are refused\n\n"
	     "Settings:");
	print_table_help(&device_table);
}

static const struct usage usages[] = {
	[SCENARIO_INCAST] = {
		.name = "incast",
		.help = "[OPTION...] [NAME=VALUE...]\n\n"
			"One flow runs from 1 ms, and N more to the same host join it at 3 ms: up to 30\n"
			"from the same rack, and more from all racks.\n\n"
			"  --senders N      (10)\n"
			"  --settle TIME    from the join until the measurement (0; 20ms for over 30)\n"
			"  --duration TIME  of the measurement (5ms; 10ms for over 30)\n"
			"  --size SIZE      only the N flows, of this size, measured until they finish\n"
			"  --stagger TIME   they join at random within this time\n\n"
			"Example:\n  powercc-sim incast --senders 64 --cc adaptive,hpcc\n",
		.options = (const struct option[]){ OPTION("senders", 'N'), OPTION("settle", 'S'),
						    OPTION("size", 'Z'), OPTION("stagger", 'G'),
						    COMMON_OPTIONS, {} },
	},
	[SCENARIO_WORKLOAD] = {
		.name = "workload",
		.help = "--cdf FILE [OPTION...] [NAME=VALUE...]\n\n"
			"Flows start at random between hosts in different racks. A flow's slowdown is\n"
			"its time over that on an idle network.\n\n"
			"  --cdf FILE       lines of a size in bytes and the share of flows up to it\n"
			"  --load L         of the racks' uplinks: 0.6 (the default), or 60%\n"
			"  --duration TIME  in which flows start (10ms)\n"
			"  --runs N         pool the flows of so many seeds, from --seed on (1)\n\n"
			"Example:\n  powercc-sim workload --cdf tools/sim/websearch.cdf --load 0.8\n",
		.options = (const struct option[]){ OPTION("cdf", 'C'), OPTION("load", 'L'),
						    OPTION("runs", 'R'), COMMON_OPTIONS, {} },
	},
	[SCENARIO_FAIRNESS] = {
		.name = "fairness",
		.help = "[OPTION...] [NAME=VALUE...]\n\n"
			"Four flows with three RTTs join one by one, and leave in the same order. The\n"
			"second half of each phase is measured.\n\n"
			"  --duration TIME  of a phase (10ms)\n\n"
			"Example:\n  powercc-sim fairness --cc adaptive,hpcc --plot fairness.svg\n",
		.options = (const struct option[]){ COMMON_OPTIONS, {} },
	},
};

static void add_control(struct options *options, enum control_id id)
{
	for (unsigned int i = 0; i < options->control_count; i++) {
		if (options->controls[i] == id)
			return;
	}
	options->controls[options->control_count++] = id;
}

static void add_controls(struct options *options, char *list)
{
	struct message problem;
	const char *name;

	while ((name = strsep(&list, ","))) {
		bool known = false;

		for (int id = 0; id < CONTROL_COUNT; id++) {
			if (strcasecmp(name, control_names[id]) != 0 &&
			    strcasecmp(name, "all") != 0)
				continue;
			add_control(options, id);
			known = true;
		}
		if (known)
			continue;
		complain(&problem, "'%.40s' is none of all", name);
		for (int id = 0; id < CONTROL_COUNT; id++)
			add_item(&problem, "", ", ", "%s", control_names[id]);
		errx(EXIT_USAGE, "--cc: %s", problem.text);
	}
}

static u64 take_count(const char *option, u64 min, u64 max)
{
	return option_number(option, optarg, POWERCC_UNIT_NONE, min, max);
}

static u64 take_time(const char *option, u64 min)
{
	return option_number(option, optarg, POWERCC_UNIT_TIME, min, POWERCC_SIM_TIME_MAX_NS);
}

static u64 take_size(const char *option, u64 min)
{
	struct message problem;
	u64 bytes;

	if (parse_size(optarg, min, POWERCC_SIM_BYTES_MAX, &bytes, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return bytes;
}

static double take_load(void)
{
	char *end;
	double load = strtod(optarg, &end);

	if (*end == '%') {
		load /= 100;
		end++;
	}
	if (*end || !(load > 0 && load <= 1))
		errx(EXIT_USAGE, "--load takes a share above 0 and up to 1, such as 0.6 or 60%%");
	return load;
}

static void take_option(struct options *options, int option)
{
	switch (option) {
	case 'c':
		add_controls(options, optarg);
		break;
	case 'r':
		options->rate_bps = option_number("--rate", optarg, POWERCC_UNIT_RATE,
						  POWERCC_SIM_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS);
		break;
	case 'b':
		options->buffer_bytes = take_size("--buffer", BUFFER_BYTES_MIN);
		break;
	case 'l':
		options->lossy = true;
		break;
	case 'a':
		options->ack_every = take_count("--ack-every", 1, POWERCC_SIM_ACK_EVERY_MAX);
		break;
	case 'n':
		options->noise_ns = take_time("--noise", 0);
		break;
	case 'f':
		options->fail_at_ns = take_time("--fail-at", NSEC_PER_USEC);
		break;
	case 't':
		options->timeout_ns = take_time("--timeout", 100 * NSEC_PER_USEC);
		break;
	case 's':
		options->seed = take_count("--seed", 0, UINT32_MAX);
		break;
	case 'p':
		picture_begin(&options->picture, optarg);
		break;
	case 'd':
		options->duration_ns = take_time("--duration", 10 * NSEC_PER_USEC);
		break;
	case 'N':
		options->senders = take_count("--senders", 1, POWERCC_SIM_SENDERS_MAX);
		break;
	case 'S':
		options->settle_ns = take_time("--settle", 0);
		break;
	case 'Z':
		options->size_bytes = take_size("--size", 1);
		break;
	case 'G':
		options->stagger_ns = take_time("--stagger", 0);
		break;
	case 'C':
		options->cdf = optarg;
		break;
	case 'L':
		options->load = take_load();
		break;
	default:
		options->runs = take_count("--runs", 1, POWERCC_SIM_RUNS_MAX);
	}
}

static const struct powercc_choices *take_settings(char **words, u64 rate_bps)
{
	static const enum powercc_setting_id of_the_module[] = { POWERCC_SETTING_enable,
								 POWERCC_SETTING_observe_only,
								 POWERCC_SETTING_ecn };
	static struct powercc_choices choices;
	struct powercc_params params;
	struct edits edits = {};

	edits_from_words(&edits, &device_table, NULL, words);
	if (edits.given[POWERCC_SETTING_profile])
		errx(EXIT_USAGE, "profile: choose it with --cc");
	for (size_t i = 0; i < ARRAY_SIZE(of_the_module); i++) {
		if (edits.given[of_the_module[i]])
			errx(EXIT_USAGE, "%s: only the module has this setting",
			     powercc_settings[of_the_module[i]].name);
	}

	memcpy(choices.values.by_id, edits.values, sizeof(edits.values));
	memcpy(choices.given, edits.given, sizeof(edits.given));
	if (!powercc_resolve(&params, &choices, rate_bps))
		errx(EXIT_USAGE, "min_rate is above the line rate");
	return &choices;
}

static bool has_profile(const struct options *options)
{
	for (unsigned int i = 0; i < options->control_count; i++) {
		if (options->controls[i] <= CONTROL_EVOLVED)
			return true;
	}
	return false;
}

void parse_options(struct options *options, enum scenario_id scenario, int argc, char **argv)
{
	struct usage usage = usages[scenario];
	int option;

	usage.more_help = print_common_help;
	usage.most = INT_MAX;
	*options = (struct options){
		.rate_bps = 25000000000,
		.buffer_bytes = 4 << 20,
		.ack_every = 1,
		.seed = 1,
		.senders = 10,
		.settle_ns = NOT_GIVEN,
		.load = 0.6,
		.runs = 1,
	};

	while ((option = next_option(&usage, argc, argv, &options->json)) != -1)
		take_option(options, option);
	options->settings = take_settings(argv + optind, options->rate_bps);

	if (!options->control_count)
		add_control(options, CONTROL_ADAPTIVE);
	if (!options->timeout_ns)
		options->timeout_ns = options->lossy || options->fail_at_ns ? LOSSY_TIMEOUT_NS :
									      LOSSLESS_TIMEOUT_NS;
	if (scenario == SCENARIO_WORKLOAD && !options->cdf)
		errx(EXIT_USAGE, "workload needs --cdf; see '%s workload --help'", program);
	if (argv[optind] && !has_profile(options))
		errx(EXIT_USAGE,
		     "settings are for adaptive, original and evolved, and --cc has none");
	if (scenario == SCENARIO_INCAST && options->fail_at_ns &&
	    options->senders <= SAME_RACK_SENDERS_MAX)
		errx(EXIT_USAGE, "--fail-at needs over %d senders: fewer use no uplink",
		     SAME_RACK_SENDERS_MAX);
	if (options->size_bytes && options->settle_ns != NOT_GIVEN)
		errx(EXIT_USAGE, "--size measures from the join on, so it takes no --settle");
}
