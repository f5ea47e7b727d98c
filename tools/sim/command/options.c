// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <float.h>
#include <stdlib.h>

#include <settings/listing.h>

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

const char *const control_names[] = { "adaptive", "original", "evolved", "hpcc", "dcqcn", "timely",
				      "dctcp",	  "swift",    "nscc",	 "none", NULL };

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

static void take_controls(const struct row *row, void *member)
{
	struct options *options = container_of(member, struct options, control_count);

	while (optarg) {
		int named = find_name(row, strsep(&optarg, ","), true);

		for (int id = 0; id < CONTROL_COUNT; id++) {
			if (named < 0 || id == named)
				add_control(options, id);
		}
	}
}

static void take_nic(const struct row *row, void *member)
{
	*(enum control_id *)member = find_name(row, optarg, false) ? CONTROL_DCQCN : CONTROL_NONE;
}

static double share_of(const struct row *row, double min, const char *range)
{
	char *end;
	double share = strtod(optarg, &end);
	bool is_number = end != optarg;

	if (*end == '%') {
		share /= 100;
		end++;
	}
	if (!is_number || *end || !(share >= min && share <= 1))
		errx(EXIT_USAGE, "--%s takes a share %s", row->name, range);
	return share;
}

static void take_load(const struct row *row, void *member)
{
	*(double *)member = share_of(row, DBL_MIN, "above 0 and up to 1, such as 0.6 or 60%");
}

static void take_loss(const struct row *row, void *member)
{
	double *loss = member;

	*loss = share_of(row, 0, "from 0 to 1, such as 0.005 or 0.5%");
	if (*loss == 1)
		errx(EXIT_USAGE, "--loss %s would lose every packet; one in a hundred is 1%%",
		     optarg);
}

static void take_stalls(const struct row *row, void *member)
{
	*(double *)member = share_of(row, STALL_SHARE_MIN, "from 0.1% to 100%");
}

static void take_weights(const struct row *row, void *member)
{
	struct options *options = container_of(member, struct options, weight_count);
	char *list = optarg;

	for (options->weight_count = 0; (optarg = strsep(&list, ","));) {
		if (options->weight_count == POWERCC_SIM_WEIGHTS_MAX)
			errx(EXIT_USAGE, "--weights takes up to %d", POWERCC_SIM_WEIGHTS_MAX);
		take_number(row, &options->weights[options->weight_count++]);
	}
}

static void take_picture(const struct row *row, void *member)
{
	struct message problem;
	int status = picture_begin(member, optarg, &problem);

	(void)row;
	if (status)
		errx(status, "%s", problem.text);
}

enum {
	INCAST = 1 << SCENARIO_INCAST,
	WORKLOAD = 1 << SCENARIO_WORKLOAD,
	LINK = 1 << SCENARIO_LINK,
	JOB = 1 << SCENARIO_JOB,
	FAT_TREE = INCAST | WORKLOAD | JOB | 1 << SCENARIO_FAIRNESS,
	ALL = FAT_TREE | LINK,
};

#define AT(member) offsetof(struct options, member)
#define COUNT(low, high) .take = take_number, .min = (low), .max = (high)
#define TIME(low) COUNT(low, POWERCC_SIM_TIME_MAX_NS), .unit = POWERCC_UNIT_TIME
#define RTT COUNT(POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS), .unit = POWERCC_UNIT_TIME
#define RATE(low) COUNT(low, POWERCC_RATE_MAX_BPS), .unit = POWERCC_UNIT_RATE
#define SIZE(low) .take = take_size, .min = (low), .max = POWERCC_SIM_BYTES_MAX

static const char *const pacer_names[] = { "packets", "rates", "segments", NULL };
static const char *const nic_names[] = { "none", "dcqcn", NULL };

static const struct row rows[] = {
	{ "cc", ALL, AT(control_count), take_controls, .names = control_names },
	{ "pacer", ALL, AT(pacer), take_name, .names = pacer_names },
	{ "nic", ALL, AT(nic_control), take_nic, .names = nic_names },
	{ "dcqcn", ALL, AT(dcqcn), take_name, .names = dcqcn_names },
	{ "constant", ALL, .take = take_constant },
	{ "change", ALL, AT(change_ns), TIME(0) },
	{ "separate-peers", ALL, AT(separate_peers), .take = take_flag },
	{ "hpcc-step", ALL, AT(hpcc_step_bps), RATE(1) },
	{ "hpcc-min-rate", ALL, AT(hpcc_min_rate_bps), RATE(POWERCC_RATE_MIN_BPS) },
	{ "ack-every", ALL, AT(ack_every), COUNT(1, POWERCC_SIM_ACK_EVERY_MAX) },
	{ "unacked", ALL, AT(unacked_packets), COUNT(1, POWERCC_SIM_PACKETS_MAX) },
	{ "timeout", ALL, AT(timeout_ns), TIME(100 * NSEC_PER_USEC) },
	{ "seed", ALL, AT(seed), COUNT(0, UINT32_MAX) },
	{ "plot", ALL, AT(picture), .take = take_picture },
	{ "duration", ALL, AT(duration_ns), TIME(10 * NSEC_PER_USEC) },

	{ "rate", FAT_TREE, AT(rate_bps), RATE(POWERCC_SIM_RATE_MIN_BPS) },
	{ "rate", LINK, AT(rate_bps), RATE(LINK_RATE_MIN_BPS) },
	{ "host-rate", LINK, AT(host_rate_bps), RATE(LINK_RATE_MIN_BPS) },
	{ "rtt", LINK, AT(rtt_ns), RTT },
	{ "new-rtt", LINK, AT(new_rtt_ns), RTT },
	{ "new-rtt-at", LINK, AT(new_rtt_at_ns), TIME(1) },
	{ "buffer", ALL, AT(buffer_bytes), SIZE(BUFFER_BYTES_MIN) },
	{ "lossy", ALL, AT(lossy), .take = take_flag },
	{ "ecn", LINK, AT(ecn), .take = take_flag },
	{ "loss", ALL, AT(loss), .take = take_loss },
	{ "noise", ALL, AT(noise_ns), TIME(0) },
	{ "jitter", ALL, AT(jitter_ns), TIME(0) },
	{ "batched", ALL, AT(batched), .take = take_flag },
	{ "stalls", ALL, AT(stall_share), .take = take_stalls },
	{ "delay", INCAST | LINK, AT(delay_ns), TIME(0) },
	{ "delay-period", INCAST | LINK, AT(delay_period_ns), TIME(NSEC_PER_USEC) },
	{ "fail-at", FAT_TREE, AT(fail_at_ns), TIME(NSEC_PER_USEC) },

	{ "senders", INCAST | LINK, AT(senders), COUNT(1, POWERCC_SIM_SENDERS_MAX) },
	{ "processes", INCAST | LINK | JOB, AT(processes), COUNT(1, POWERCC_SIM_SENDERS_MAX) },
	{ "qps", INCAST | LINK, AT(qps), COUNT(1, POWERCC_SIM_SENDERS_MAX) },
	{ "unpaced", INCAST | LINK, AT(unpaced), COUNT(0, POWERCC_SIM_HOSTS - 2) },
	{ "weights", INCAST | LINK, AT(weight_count), take_weights, 1, .max = POWERCC_WEIGHT_MAX },
	{ "read", INCAST | WORKLOAD | LINK | JOB, AT(reads), .take = take_flag },
	{ "uncut", INCAST | WORKLOAD | LINK | JOB, AT(uncut), .take = take_flag },
	{ "settle", INCAST | LINK, AT(settle_ns), TIME(0) },
	{ "size", INCAST | LINK | JOB, AT(size_bytes), SIZE(1) },
	{ "depth", LINK, AT(depth), COUNT(1, POWERCC_SIM_PACKETS_MAX) },
	{ "stagger", INCAST | LINK, AT(stagger_ns), TIME(0) },
	{ "rounds", INCAST, AT(rounds), COUNT(1, POWERCC_SIM_RUNS_MAX) },
	{ "gap", INCAST | LINK, AT(gap_ns), TIME(0) },
	{ "all-racks", INCAST | JOB, AT(all_racks), .take = take_flag },
	{ "background", INCAST, AT(background), COUNT(0, SAME_RACK_SENDERS_MAX) },
	{ "tcp-from", LINK, AT(tcp_from_ns), TIME(0) },
	{ "tcp-until", LINK, AT(tcp_until_ns), TIME(1) },
	{ "tcp-back", LINK, AT(tcp_back), .take = take_flag },

	{ "cdf", WORKLOAD, AT(cdf), .take = take_text },
	{ "cdf-unit", WORKLOAD, AT(cdf_unit_bytes), SIZE(1) },
	{ "load", WORKLOAD, AT(load), .take = take_load },
	{ "runs", WORKLOAD, AT(runs), COUNT(1, POWERCC_SIM_RUNS_MAX) },

	{ "pattern", JOB, AT(pattern), take_name, .names = pattern_names },
	{ "hosts", JOB, AT(hosts), COUNT(2, POWERCC_SIM_HOSTS) },
	{ "small", JOB, AT(small_bytes), SIZE(1) },
	{ "iterations", JOB, AT(rounds), COUNT(1, POWERCC_SIM_RUNS_MAX) },
	{ "compute", JOB, AT(gap_ns), TIME(0) },
	{},
};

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
	if (options->batched && options->stall_share == 0)
		options->stall_share = 1;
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

	options->json = parse_table(usage_of(scenario), rows, scenario, options, argc, argv);
	fill_in_defaults(options);
	options->settings = take_settings(argv + optind, options->host_rate_bps);
	refuse_if(argv[optind] && !has_profile(options),
		  "settings are for adaptive, original and evolved, and --cc has none");
	check_options(options);
}
