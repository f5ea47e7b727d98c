// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <float.h>
#include <stdlib.h>

#include <settings/listing.h>
#include <settings/size.h>

#include "constants.h"
#include "usage.h"

/* The fat tree's slowest host link. Its switches' buffers and the baselines are for fast ones. */
#define POWERCC_SIM_RATE_MIN_BPS 1000000000ULL
#define LINK_RATE_MIN_BPS 1000000ULL

/* QPs of all senders together: 16 on every host of the fat tree. */
#define POWERCC_SIM_SENDERS_MAX 4096

/* QPs of a job, at about 2 KB each: an all-to-all of all hosts. */
#define POWERCC_SIM_JOB_QPS_MAX 65536

/* A job takes its hosts from one rack if they fit. */
#define SAME_RACK_HOSTS_MAX 32

/* Packets for one ACK. NICs merge a few dozen at most. */
#define POWERCC_SIM_ACK_EVERY_MAX 1024

/* InfiniBand's timeouts 14 and 8. The first outlasts any queue; the second is for real losses. */
#define LOSSLESS_TIMEOUT_NS (67 * NSEC_PER_MSEC)
#define LOSSY_TIMEOUT_NS (1 * NSEC_PER_MSEC)

/* On a link of any length, the timeout for real losses. */
#define LOSSY_TIMEOUT_RTTS 32

/* A QP's unacknowledged packets or posted messages: more than any NIC's send queue holds. */
#define POWERCC_SIM_PACKETS_MAX 1000000

/* With rarer stalls, the time between two could overflow. */
#define STALL_SHARE_MIN 0.001

/* As shares of the line rate: 50 and 100 Mbit/s of 25 Gbit/s, as the PowerTCP paper has them. */
#define HPCC_STEP_PERMILLE 2
#define HPCC_MIN_RATE_PERMILLE 4

/* A switch has to hold at least one packet. */
#define BUFFER_BYTES_MIN 4096

const char *const control_names[] = { "adaptive", "original", "evolved", "hpcc", "dcqcn",
				      "timely",	  "dctcp",    "swift",	 "nscc", "none" };

const char *const pattern_names[] = { "ring", "all-to-all", "storage", NULL };
const char *const dcqcn_names[] = { "paper", "nvidia", "scaled", "shallow", NULL };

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

static u64 take_number(const char *option, enum powercc_unit unit, u64 min, u64 max)
{
	struct message problem;
	u64 value;

	if (parse_option_value(optarg, unit, min, max, &value, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return value;
}

static u64 take_count(const char *option, u64 min, u64 max)
{
	return take_number(option, POWERCC_UNIT_NONE, min, max);
}

static u64 take_time(const char *option, u64 min)
{
	return take_number(option, POWERCC_UNIT_TIME, min, POWERCC_SIM_TIME_MAX_NS);
}

static u64 take_size(const char *option, u64 min)
{
	struct message problem;
	u64 bytes;

	if (parse_size(optarg, min, POWERCC_SIM_BYTES_MAX, &bytes, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return bytes;
}

static u64 take_rtt(const char *option)
{
	return take_number(option, POWERCC_UNIT_TIME, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS);
}

static double take_share(const char *option, double min, const char *range)
{
	char *end;
	double share = strtod(optarg, &end);
	bool is_number = end != optarg;

	if (*end == '%') {
		share /= 100;
		end++;
	}
	if (!is_number || *end || !(share >= min && share <= 1))
		errx(EXIT_USAGE, "%s takes a share %s", option, range);
	return share;
}

static int take_name(const char *option, const char *const *names)
{
	struct message problem;

	complain(&problem, "'%.40s' is none of %s", optarg, names[0]);
	for (int id = 0; names[id]; id++) {
		if (strcasecmp(optarg, names[id]) == 0)
			return id;
		if (id)
			add_item(&problem, "", ", ", "%s", names[id]);
	}
	errx(EXIT_USAGE, "%s: %s", option, problem.text);
}

static void take_weights(struct options *options)
{
	char *list = optarg;

	for (options->weight_count = 0; (optarg = strsep(&list, ","));) {
		if (options->weight_count == POWERCC_SIM_WEIGHTS_MAX)
			errx(EXIT_USAGE, "--weights takes up to %d", POWERCC_SIM_WEIGHTS_MAX);
		options->weights[options->weight_count++] =
			take_count("--weights", 1, POWERCC_WEIGHT_MAX);
	}
}

static enum pacer_id take_pacer(void)
{
	if (strcasecmp(optarg, "rates") == 0)
		return PACER_RATES;
	if (strcasecmp(optarg, "segments") == 0)
		return PACER_SEGMENTS;
	if (strcasecmp(optarg, "packets") != 0)
		errx(EXIT_USAGE, "--pacer takes packets, rates or segments");
	return PACER_PACKETS;
}

static enum control_id take_nic(void)
{
	if (strcasecmp(optarg, "dcqcn") == 0)
		return CONTROL_DCQCN;
	if (strcasecmp(optarg, "none") != 0)
		errx(EXIT_USAGE, "--nic takes none or dcqcn");
	return CONTROL_NONE;
}

static void take_picture(struct picture *picture)
{
	struct message problem;
	int status = picture_begin(picture, optarg, &problem);

	if (status)
		errx(status, "%s", problem.text);
}

static void take_job_option(struct options *options, int option)
{
	switch (option) {
	case OPT_PATTERN:
		options->pattern = take_name("--pattern", pattern_names);
		break;
	case OPT_HOSTS:
		options->hosts = take_count("--hosts", 2, POWERCC_SIM_HOSTS);
		break;
	case OPT_SMALL:
		options->small_bytes = take_size("--small", 1);
		break;
	case OPT_ITERATIONS:
		options->rounds = take_count("--iterations", 1, POWERCC_SIM_RUNS_MAX);
		break;
	default:
		options->gap_ns = take_time("--compute", 0);
	}
}

static void take_sender_option(struct options *options, int option)
{
	switch (option) {
	case OPT_PROCESSES:
		options->processes = take_count("--processes", 1, POWERCC_SIM_SENDERS_MAX);
		break;
	case OPT_UNPACED:
		options->unpaced = take_count("--unpaced", 0, POWERCC_SIM_HOSTS - 2);
		break;
	case OPT_WEIGHTS:
		take_weights(options);
		break;
	case OPT_READ:
		options->reads = true;
		break;
	case OPT_UNCUT:
		options->uncut = true;
		break;
	case OPT_TCP_BACK:
		options->tcp_back = true;
		break;
	default:
		take_job_option(options, option);
	}
}

static void take_traffic_option(struct options *options, int option)
{
	switch (option) {
	case 'd':
		options->duration_ns = take_time("--duration", 10 * NSEC_PER_USEC);
		break;
	case OPT_SENDERS:
		options->senders = take_count("--senders", 1, POWERCC_SIM_SENDERS_MAX);
		break;
	case OPT_QPS:
		options->qps = take_count("--qps", 1, POWERCC_SIM_SENDERS_MAX);
		break;
	case OPT_SETTLE:
		options->settle_ns = take_time("--settle", 0);
		break;
	case OPT_SIZE:
		options->size_bytes = take_size("--size", 1);
		break;
	case OPT_DEPTH:
		options->depth = take_count("--depth", 1, POWERCC_SIM_PACKETS_MAX);
		break;
	case OPT_STAGGER:
		options->stagger_ns = take_time("--stagger", 0);
		break;
	case OPT_ROUNDS:
		options->rounds = take_count("--rounds", 1, POWERCC_SIM_RUNS_MAX);
		break;
	case OPT_GAP:
		options->gap_ns = take_time("--gap", 0);
		break;
	case OPT_ALL_RACKS:
		options->all_racks = true;
		break;
	case OPT_BACKGROUND:
		options->background = take_count("--background", 0, SAME_RACK_SENDERS_MAX);
		break;
	case OPT_TCP_FROM:
		options->tcp_from_ns = take_time("--tcp-from", 0);
		break;
	case OPT_TCP_UNTIL:
		options->tcp_until_ns = take_time("--tcp-until", 1);
		break;
	case OPT_CDF:
		options->cdf = optarg;
		break;
	case OPT_CDF_UNIT:
		options->cdf_unit_bytes = take_size("--cdf-unit", 1);
		break;
	case OPT_LOAD:
		options->load =
			take_share("--load", DBL_MIN, "above 0 and up to 1, such as 0.6 or 60%");
		break;
	case OPT_RUNS:
		options->runs = take_count("--runs", 1, POWERCC_SIM_RUNS_MAX);
		break;
	default:
		take_sender_option(options, option);
	}
}

static void take_network_option(struct options *options, int option)
{
	switch (option) {
	case OPT_RATE:
		options->rate_bps =
			take_number("--rate", POWERCC_UNIT_RATE,
				    options->scenario == SCENARIO_LINK ? LINK_RATE_MIN_BPS :
									 POWERCC_SIM_RATE_MIN_BPS,
				    POWERCC_RATE_MAX_BPS);
		break;
	case OPT_HOST_RATE:
		options->host_rate_bps = take_number("--host-rate", POWERCC_UNIT_RATE,
						     LINK_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS);
		break;
	case OPT_RTT:
		options->rtt_ns = take_rtt("--rtt");
		break;
	case OPT_NEW_RTT:
		options->new_rtt_ns = take_rtt("--new-rtt");
		break;
	case OPT_NEW_RTT_AT:
		options->new_rtt_at_ns = take_time("--new-rtt-at", 1);
		break;
	case OPT_BUFFER:
		options->buffer_bytes = take_size("--buffer", BUFFER_BYTES_MIN);
		break;
	case OPT_LOSSY:
		options->lossy = true;
		break;
	case OPT_ECN:
		options->ecn = true;
		break;
	case OPT_LOSS:
		options->loss = take_share("--loss", 0, "from 0 to 1, such as 0.005 or 0.5%");
		if (options->loss == 1)
			errx(EXIT_USAGE,
			     "--loss %s would lose every packet; one in a hundred is 1%%", optarg);
		break;
	case OPT_NOISE:
		options->noise_ns = take_time("--noise", 0);
		break;
	case OPT_JITTER:
		options->jitter_ns = take_time("--jitter", 0);
		break;
	case OPT_BATCHED:
		options->stall_share = 1;
		break;
	case OPT_STALLS:
		options->stall_share = take_share("--stalls", STALL_SHARE_MIN, "from 0.1% to 100%");
		break;
	case OPT_DELAY:
		options->delay_ns = take_time("--delay", 0);
		break;
	case OPT_DELAY_PERIOD:
		options->delay_period_ns = take_time("--delay-period", NSEC_PER_USEC);
		break;
	case OPT_FAIL_AT:
		options->fail_at_ns = take_time("--fail-at", NSEC_PER_USEC);
		break;
	default:
		take_traffic_option(options, option);
	}
}

static void take_option(struct options *options, int option)
{
	switch (option) {
	case OPT_CC:
		add_controls(options, optarg);
		break;
	case OPT_PACER:
		options->pacer = take_pacer();
		break;
	case OPT_NIC:
		options->nic_control = take_nic();
		break;
	case OPT_DCQCN:
		options->dcqcn = take_name("--dcqcn", dcqcn_names);
		break;
	case OPT_CONSTANT:
		override_constant(optarg);
		break;
	case OPT_CHANGE:
		options->change_ns = take_time("--change", 0);
		break;
	case OPT_SEPARATE_PEERS:
		options->separate_peers = true;
		break;
	case OPT_HPCC_STEP:
		options->hpcc_step_bps =
			take_number("--hpcc-step", POWERCC_UNIT_RATE, 1, POWERCC_RATE_MAX_BPS);
		break;
	case OPT_HPCC_MIN_RATE:
		options->hpcc_min_rate_bps =
			take_number("--hpcc-min-rate", POWERCC_UNIT_RATE, POWERCC_RATE_MIN_BPS,
				    POWERCC_RATE_MAX_BPS);
		break;
	case OPT_ACK_EVERY:
		options->ack_every = take_count("--ack-every", 1, POWERCC_SIM_ACK_EVERY_MAX);
		break;
	case OPT_UNACKED:
		options->unacked_packets = take_count("--unacked", 1, POWERCC_SIM_PACKETS_MAX);
		break;
	case OPT_TIMEOUT:
		options->timeout_ns = take_time("--timeout", 100 * NSEC_PER_USEC);
		break;
	case OPT_SEED:
		options->seed = take_count("--seed", 0, UINT32_MAX);
		break;
	case OPT_PLOT:
		take_picture(&options->picture);
		break;
	default:
		take_network_option(options, option);
	}
}

bool is_module_only(int setting)
{
	return setting == POWERCC_SETTING_enable || setting == POWERCC_SETTING_observe_only;
}

static const struct powercc_choices *take_settings(char **words, u64 rate_bps)
{
	static struct powercc_choices choices;
	struct powercc_params params;
	struct edits edits = {};
	struct message problem;

	if (edits_from_words(&edits, &device_table, NULL, words, &problem))
		errx(EXIT_USAGE, "%s", problem.text);
	if (edits.given[POWERCC_SETTING_profile])
		errx(EXIT_USAGE, "profile: choose it with --cc");
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (edits.given[id] && is_module_only(id))
			errx(EXIT_USAGE, "%s: only the module has this setting",
			     powercc_settings[id].name);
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
		if (is_profile(options->controls[i]))
			return true;
	}
	return false;
}

static void refuse_if(bool wrong, const char *message)
{
	if (wrong)
		errx(EXIT_USAGE, "%s", message);
}

static void check_job(const struct options *options)
{
	u64 peers = options->pattern == PATTERN_ALL_TO_ALL ? options->hosts - 1 : 2;

	if (options->hosts * peers * options->processes > POWERCC_SIM_JOB_QPS_MAX)
		errx(EXIT_USAGE, "that job has over %d QPs; lower --hosts or --processes",
		     POWERCC_SIM_JOB_QPS_MAX);
	refuse_if(options->duration_ns, "a job takes no --duration: it ends after --iterations");
	refuse_if(options->small_bytes && options->pattern != PATTERN_STORAGE,
		  "--small needs --pattern storage");
	refuse_if(options->fail_at_ns && !options->all_racks,
		  "--fail-at needs --all-racks: one rack uses no uplink");
}

static void check_senders(const struct options *options)
{
	bool incast = options->scenario == SCENARIO_INCAST;

	if (options->senders * options->processes * options->qps > POWERCC_SIM_SENDERS_MAX)
		errx(EXIT_USAGE, "--senders times --processes times --qps is over %d",
		     POWERCC_SIM_SENDERS_MAX);
	if (incast && options->unpaced &&
	    options->senders + options->unpaced > POWERCC_SIM_HOSTS - 2)
		errx(EXIT_USAGE, "--senders and --unpaced together are over %d",
		     POWERCC_SIM_HOSTS - 2);
	refuse_if(options->unpaced && !incast && !options->ecn,
		  "--unpaced needs --ecn: only marks slow DCQCN");
	refuse_if(options->weight_count && !has_profile(options),
		  "--weights is for the profiles, and --cc has none");
	refuse_if(options->delay_period_ns && !options->delay_ns, "--delay-period needs --delay");
	refuse_if(options->delay_period_ns < 2 * options->delay_ns,
		  "--delay is over half of --delay-period, and no queue drains that fast");
	refuse_if(options->uncut && !options->size_bytes && !options->cdf, "--uncut needs --size");
	refuse_if(options->tcp_back && options->tcp_from_ns == NOT_GIVEN,
		  "--tcp-back needs --tcp-from");
}

static void check_options(const struct options *options)
{
	bool incast = options->scenario == SCENARIO_INCAST;

	refuse_if(options->scenario == SCENARIO_WORKLOAD && !options->cdf,
		  "workload needs --cdf; see '" PROGRAM " workload --help'");
	if (incast && options->fail_at_ns && !options->all_racks)
		errx(EXIT_USAGE, "--fail-at needs over %d senders: fewer use no uplink",
		     SAME_RACK_SENDERS_MAX);
	if (options->scenario == SCENARIO_JOB)
		check_job(options);
	else
		check_senders(options);
	refuse_if(options->reads && has_profile(options) && options->pacer != PACER_SEGMENTS,
		  "--read needs --pacer segments");
	refuse_if(options->uncut && options->pacer != PACER_SEGMENTS,
		  "--uncut needs --pacer segments");
	refuse_if(incast && options->size_bytes && options->settle_ns != NOT_GIVEN,
		  "--size measures from the join on, so it takes no --settle");
	refuse_if(!options->size_bytes &&
			  (options->rounds > 1 || options->depth > 1 || options->gap_ns),
		  "--rounds, --depth and --gap need --size");
	refuse_if(incast && options->gap_ns && options->rounds == 1, "--gap needs --rounds");
	refuse_if(options->pacer != PACER_RATES && options->change_ns != NOT_GIVEN,
		  "--change needs --pacer rates");
	refuse_if(options->pacer != PACER_SEGMENTS && options->nic_control != CONTROL_NONE,
		  "--nic needs --pacer segments");
	refuse_if(options->pacer == PACER_RATES && options->separate_peers,
		  "--separate-peers needs --pacer packets: with rates, each QP has its own law");
	refuse_if(options->stall_share > 0 && !options->jitter_ns,
		  "--batched and --stalls need --jitter");
	refuse_if(!options->new_rtt_ns != !options->new_rtt_at_ns,
		  "--new-rtt and --new-rtt-at need each other");
	refuse_if(options->tcp_until_ns && options->tcp_until_ns <= options->tcp_from_ns,
		  "--tcp-until needs an earlier --tcp-from");
	refuse_if(options->tcp_from_ns != NOT_GIVEN && !options->lossy,
		  "--tcp-from needs --lossy: only a loss slows that flow");
	refuse_if(options->hpcc_min_rate_bps > options->host_rate_bps,
		  "--hpcc-min-rate is above the line rate");
}

static u64 default_timeout_ns(const struct options *options)
{
	if (!options->lossy && !options->fail_at_ns && options->loss == 0)
		return LOSSLESS_TIMEOUT_NS;
	if (options->scenario != SCENARIO_LINK)
		return LOSSY_TIMEOUT_NS;
	return powercc_clamp(LOSSY_TIMEOUT_RTTS * options->rtt_ns, LOSSY_TIMEOUT_NS,
			     LOSSLESS_TIMEOUT_NS);
}

/* Those that depend on other options. */
static void fill_in_defaults(struct options *options)
{
	if (!options->control_count)
		add_control(options, CONTROL_ADAPTIVE);
	if (!options->timeout_ns)
		options->timeout_ns = default_timeout_ns(options);
	if (!options->host_rate_bps)
		options->host_rate_bps = options->rate_bps;
	if (!options->hpcc_step_bps)
		options->hpcc_step_bps =
			powercc_permille(options->host_rate_bps, HPCC_STEP_PERMILLE);
	if (!options->hpcc_min_rate_bps)
		options->hpcc_min_rate_bps =
			powercc_permille(options->host_rate_bps, HPCC_MIN_RATE_PERMILLE);
	if (options->pacer == PACER_RATES && options->change_ns == NOT_GIVEN)
		options->change_ns = 50 * NSEC_PER_USEC;
	if (options->delay_ns && !options->delay_period_ns)
		options->delay_period_ns = 200 * NSEC_PER_USEC;
	if (options->pattern == PATTERN_STORAGE && !options->small_bytes)
		options->small_bytes = 4096;
	options->all_racks |= options->senders + options->unpaced > SAME_RACK_SENDERS_MAX ||
			      options->hosts > SAME_RACK_HOSTS_MAX;
}

void parse_options(struct options *options, enum scenario_id scenario, int argc, char **argv)
{
	const struct usage usage = usage_of(scenario);
	struct message problem;
	int option;

	*options = (struct options){
		.scenario = scenario,
		.nic_control = CONTROL_NONE,
		.change_ns = NOT_GIVEN,
		.rate_bps = 25000000000,
		.buffer_bytes = 4 << 20,
		.seed = 1,
		.senders = scenario == SCENARIO_LINK ? 1 : 10,
		.settle_ns = NOT_GIVEN,
		.processes = 1,
		.qps = 1,
		.rounds = 1,
		.rtt_ns = 10 * NSEC_PER_USEC,
		.depth = 1,
		.tcp_from_ns = NOT_GIVEN,
		.load = 0.6,
		.runs = 1,
	};
	if (scenario == SCENARIO_JOB) {
		options->hosts = 8;
		options->size_bytes = 1 << 20;
		options->rounds = 3;
		options->gap_ns = 5 * NSEC_PER_MSEC;
	}

	while ((option = parse_option(PROGRAM, &usage, argc, argv, &options->json, &problem)) !=
	       OPTION_END) {
		if (option == OPTION_BAD)
			errx(EXIT_USAGE, "%s", problem.text);
		if (option == OPTION_HELP) {
			write_usage(stdout, PROGRAM, &usage);
			exit(EXIT_SUCCESS);
		}
		take_option(options, option);
	}
	fill_in_defaults(options);
	options->settings = take_settings(argv + optind, options->host_rate_bps);
	refuse_if(argv[optind] && !has_profile(options),
		  "settings are for adaptive, original and evolved, and --cc has none");
	check_options(options);
}
