// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <settings/qp_settings.h>
#include <settings/size.h>

#include "../commands.h"
#include "latency.h"
#include "options.h"
#include "sender.h"

/* Rates that --json keeps until the end of a run, at up to some hundred bytes each. */
#define POWERCC_PERF_FIGURES_MAX 1000000

static const struct usage usage = {
	.name = "perf client",
	.help = "[OPTION...] HOST\n"
		"\n"
		"Sends bulk messages to 'powercc perf server' on HOST, which verifies every byte,\n"
		"and times the round trips of small messages beside them.\n"
		"\n"
		"  --qps N[@FROM[-TO]]  N bulk QPs that send from FROM to TO, or throughout;\n"
		"                       repeat it for more. 1 by default, 0 for latency alone\n"
		"  --duration TIME      how long to run; 10s\n"
		"  --interval TIME      how often to report goodput; 1s\n"
		"  --size SIZE          of a bulk message; 64K\n"
		"  --depth N            bulk messages under way on a QP; 8\n"
		"  --small-size SIZE    of a small message; 64, and 0 for none\n"
		"  --gap TIME           between small messages, on average; 1ms, and 0 to send\n"
		"                       each when the last is answered\n" NAP_HELP
		"  --retries N          a QP's retry count; 6. Soft-RoCE takes 7 for endless\n"
		"  --qp-timeout TIME    until it retries, rounded up to 4.096us * 2^n; 67ms\n"
		"  --peer-timeout TIME  the silence after which a peer counts as dead; 5s\n"
		"  --dscp N             of all the QPs; 0\n"
		"  --bind ADDRESS       the source address, and with it the device\n"
		"  --port N             the server's; 18600\n"
		"  --json               print one JSON object at the end\n"
		"  --compare            run without and then with powercc, and show both\n"
		"  --sender HOST        also send from HOST in a comparison; repeat it for more\n"
		"  --rsh COMMAND        what starts a command on such a host; ssh\n"
		"  --plot FILE          draw the comparison, as .png or .svg\n"
		"\n"
		"Examples; in the second, four QPs are joined by four more for three seconds:\n"
		"  powercc perf client --compare --qps 8 --sender host2 192.0.2.1\n"
		"  powercc perf client --qps 4 --qps 4@3s-6s 192.0.2.1\n",
	.options = (const struct option[]){ { "qps", required_argument, NULL, 'q' },
					    { "duration", required_argument, NULL, 't' },
					    { "interval", required_argument, NULL, 'i' },
					    { "size", required_argument, NULL, 's' },
					    { "depth", required_argument, NULL, 'd' },
					    { "small-size", required_argument, NULL, 'S' },
					    { "gap", required_argument, NULL, 'g' },
					    { "nap", required_argument, NULL, 'n' },
					    { "retries", required_argument, NULL, 'r' },
					    { "qp-timeout", required_argument, NULL, 'u' },
					    { "peer-timeout", required_argument, NULL, 'T' },
					    { "dscp", required_argument, NULL, 'D' },
					    { "bind", required_argument, NULL, 'b' },
					    { "port", required_argument, NULL, 'p' },
					    { "compare", no_argument, NULL, 'C' },
					    { "sender", required_argument, NULL, 'H' },
					    { "rsh", required_argument, NULL, 'R' },
					    { "plot", required_argument, NULL, 'P' },
					    { "held", no_argument, NULL, 'W' },
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
	.operands = "one host",
	.least = 1,
	.most = 1,
};

u64 option_size(const char *option, const char *text, u64 min, u64 max)
{
	struct message problem;
	u64 bytes;

	if (parse_size(text, min, max, &bytes, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return bytes;
}

u16 option_port(const char *text)
{
	return option_number("--port", text, POWERCC_UNIT_NONE, 1, UINT16_MAX);
}

u64 option_sleep_ns(const char *text)
{
	return option_number("--nap", text, POWERCC_UNIT_TIME, 0, POWERCC_PERF_SLEEP_MAX_NS);
}

static u64 time_argument(const char *option, u64 min, u64 max)
{
	return option_number(option, optarg, POWERCC_UNIT_TIME, min, max);
}

static u32 count_argument(const char *option, u32 min, u32 max)
{
	return option_number(option, optarg, POWERCC_UNIT_NONE, min, max);
}

static void take_load_option(struct client_options *options, int option)
{
	struct run_plan *plan = &options->plan;
	struct message problem;

	switch (option) {
	case 'q':
		if (schedule_add(&options->schedule, optarg, &problem))
			errx(EXIT_USAGE, "--qps: %s", problem.text);
		break;
	case 't':
		plan->duration_ns = time_argument("--duration", POWERCC_PERF_INTERVAL_MIN_NS,
						  POWERCC_PERF_DURATION_MAX_NS);
		break;
	case 'i':
		options->interval_ns = time_argument("--interval", POWERCC_PERF_INTERVAL_MIN_NS,
						     POWERCC_PERF_DURATION_MAX_NS);
		break;
	case 's':
		plan->bulk_bytes = option_size("--size", optarg, 1, POWERCC_PERF_BULK_BYTES_MAX);
		break;
	case 'd':
		plan->depth = count_argument("--depth", 1, POWERCC_PERF_DEPTH_MAX);
		break;
	case 'S':
		plan->small_bytes =
			option_size("--small-size", optarg, 0, POWERCC_PERF_SMALL_BYTES_MAX);
		break;
	case 'g':
		options->gap_ns = time_argument("--gap", 0, POWERCC_PERF_DURATION_MAX_NS);
		break;
	case 'n':
		options->sleep_ns = option_sleep_ns(optarg);
		break;
	case 'r':
		options->retries = count_argument("--retries", 0, RETRIES_MAX);
		break;
	case 'u':
		plan->ack_timeout = ack_timeout_of(time_argument("--qp-timeout", ack_timeout_ns(1),
								 POWERCC_PERF_QP_TIMEOUT_MAX_NS));
		break;
	case 'T':
		plan->peer_timeout_ns =
			time_argument("--peer-timeout", POWERCC_PERF_PEER_TIMEOUT_MIN_NS,
				      POWERCC_PERF_PEER_TIMEOUT_MAX_NS);
		break;
	case 'D':
		options->dscp = count_argument("--dscp", 0, POWERCC_DSCP_MAX);
		break;
	}
}

static void add_sender(struct comparison_options *comparison, const char *host)
{
	if (!*host || *host == '-')
		errx(EXIT_USAGE, "--sender: '%s' is not a host", shown(host).text);
	if (comparison->senders == POWERCC_PERF_SENDERS_MAX)
		errx(EXIT_USAGE, "--sender: more than %d senders", POWERCC_PERF_SENDERS_MAX);
	comparison->hosts[comparison->senders++] = host;
}

/* Those that the senders of a comparison do not all get. Returns whether it is one of them. */
static bool take_own_option(struct client_options *options, int option)
{
	if (option == 'b')
		options->source = optarg;
	else if (option == 'p')
		options->port = option_port(optarg);
	else if (option == 'C')
		options->comparison.wanted = true;
	else if (option == 'H')
		add_sender(&options->comparison, optarg);
	else if (option == 'R')
		options->comparison.rsh = optarg;
	else if (option == 'P')
		options->comparison.plot = optarg;
	else if (option == 'W')
		options->held = true;
	else
		return false;
	return true;
}

static void write_option(FILE *out, int option)
{
	const struct option *known = usage.options;

	while (known->val != option)
		known++;
	fprintf(out, " --%s", known->name);
	write_shell_word(out, optarg);
}

static void check_comparison(const struct client_options *options)
{
	const struct comparison_options *comparison = &options->comparison;

	if (!comparison->wanted && (comparison->senders > 1 || comparison->rsh || comparison->plot))
		errx(EXIT_USAGE, "--sender, --rsh and --plot need --compare");
	if (options->port + comparison->senders - 1 > UINT16_MAX)
		errx(EXIT_USAGE, "--port: the senders need %u ports from there on",
		     comparison->senders);
}

static void check_together(const struct client_options *options)
{
	const struct run_plan *plan = &options->plan;
	u64 figures = plan->duration_ns / options->interval_ns * (plan->qps + 1);

	if (!plan->qps && !plan->small_bytes)
		errx(EXIT_USAGE, "--qps 0 with --small-size 0 leaves nothing to measure");
	if ((options->json || options->comparison.wanted) && figures > POWERCC_PERF_FIGURES_MAX)
		errx(EXIT_USAGE, "--json would hold %llu rates, over %d; raise --interval", figures,
		     POWERCC_PERF_FIGURES_MAX);
}

void parse_client_options(struct client_options *options, int argc, char **argv)
{
	struct schedule *schedule = &options->schedule;
	struct message problem;
	bool scheduled = false;
	size_t load_bytes;
	FILE *load;
	int option;

	*options = (struct client_options){
		.port = DEFAULT_PORT,
		.retries = 6,
		.comparison.senders = 1,
		.interval_ns = NSEC_PER_SEC,
		.gap_ns = NSEC_PER_MSEC,
		.sleep_ns = latency_default_sleep_ns(1),
		.plan.duration_ns = 10 * NSEC_PER_SEC,
		.plan.peer_timeout_ns = 5 * NSEC_PER_SEC,
		.plan.depth = 8,
		.plan.bulk_bytes = 64 << 10,
		.plan.small_bytes = 64,
		.plan.ack_timeout = ack_timeout_of(67 * NSEC_PER_MSEC),
	};
	load = open_memstream(&options->comparison.load, &load_bytes);
	if (!load)
		err(EXIT_FAILURE, NULL);
	while ((option = next_option(&usage, argc, argv, &options->json)) != -1) {
		if (take_own_option(options, option))
			continue;
		take_load_option(options, option);
		write_option(load, option);
		scheduled |= option == 'q';
	}
	if (fclose(load))
		err(EXIT_FAILURE, NULL);
	options->host = argv[optind];

	if ((!scheduled && schedule_add(schedule, "1", &problem)) ||
	    schedule_close(schedule, options->plan.duration_ns, &problem))
		errx(EXIT_USAGE, "--qps: %s; see --duration", problem.text);
	options->plan.qps = schedule->qps;
	check_together(options);
	check_comparison(options);
}
