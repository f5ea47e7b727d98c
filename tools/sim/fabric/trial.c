// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include "trial.h"

/* A run's default length: the packets that the hot link can carry, or all hosts' links together. */
#define HOT_LINK_PACKETS 400000
#define ALL_LINKS_PACKETS 1600000

/* The victim alone runs this long before it is measured, and then as long again. */
#define ALONE_PACKETS 2000

/* A run has settled once a slice has this much of the final score. */
#define SETTLED_SHARE 0.95

/* The counters at one moment. */
struct snapshot {
	u64 active_ticks;
	u64 wait_ticks;
	u64 *delivered; /* for each flow */
};

static struct snapshot take_snapshot(struct network *network)
{
	u64 now = network->calendar.now;
	struct snapshot snapshot = {
		.active_ticks = powercc_max(now, network->paused_until) - network->paused_ticks,
		.wait_ticks = network->wait_ticks,
		.delivered = network_alloc(network, network->flow_count, sizeof(u64)),
	};

	for (unsigned int i = 0; i < network->flow_count; i++)
		snapshot.delivered[i] = network->flows[i].delivered;
	return snapshot;
}

static struct figures measure(const struct network *network, const struct scenario *scenario,
			      const struct snapshot *from, const struct snapshot *until,
			      double alone)
{
	const struct options *options = network->options;
	double link_packets = (double)(until->active_ticks - from->active_ticks) / PACKET_TICKS;
	double receivers = scenario->all_receive ?
				   network->host_count :
				   (double)options->receiver_bps / (double)options->rate_bps;
	double victim = 0, sum = 0, squares = 0;
	struct figures figures = { NAN, NAN, NAN, NAN, NAN };

	for (unsigned int i = 0; i < network->flow_count; i++) {
		double packets = (double)(until->delivered[i] - from->delivered[i]);

		if (network->flows[i].victim) {
			victim = packets;
		} else {
			sum += packets;
			squares += packets * packets;
		}
	}
	if (link_packets == 0 || sum + victim == 0)
		return figures;

	figures.wait_ns =
		(double)(until->wait_ticks - from->wait_ticks) * tick_ns(options) / (sum + victim);
	figures.use = sum / link_packets / receivers;
	figures.score = figures.use;
	if (scenario->has_victim) {
		figures.victim = victim / link_packets / alone;
		figures.score = (figures.victim + figures.use) / 2;
	}
	if (scenario->scores_fairness) {
		figures.jain = sum * sum / (network->flow_count * squares);
		figures.score *= figures.jain;
	}
	return figures;
}

/* The share of its link that the victim gets with no other traffic and no control. */
static double victim_alone(const struct options *options, const struct scenario *scenario)
{
	struct options no_senders = *options;
	u64 ticks = (u64)ALONE_PACKETS * PACKET_TICKS;
	struct network *network;
	u64 delivered;

	no_senders.fan_in = 0;
	network = network_create(&no_senders);
	scenario->start(network);
	calendar_run(&network->calendar, network, ticks);
	delivered = network->flows->delivered;
	calendar_run(&network->calendar, network, 2 * ticks);
	delivered = network->flows->delivered - delivered;
	network_free(network);
	return (double)delivered / ALONE_PACKETS;
}

static u64 run_ticks(const struct network *network, const struct scenario *scenario)
{
	if (network->options->duration_ns)
		return to_ticks(network->options, network->options->duration_ns);
	if (scenario->all_receive)
		return (u64)ALL_LINKS_PACKETS * PACKET_TICKS / network->host_count;
	return (u64)HOT_LINK_PACKETS * PACKET_TICKS;
}

static double settle_ns(const struct trial *trial)
{
	for (int i = 0; i < SLICES; i++) {
		if (trial->scores[i] >= SETTLED_SHARE * trial->figures.score)
			return trial->duration_ns * (i + 1) / SLICES;
	}
	return NAN;
}

struct trial run_trial(const struct options *options, const struct scenario *scenario,
		       const struct config *config)
{
	double alone = scenario->has_victim ? victim_alone(options, scenario) : NAN;
	struct network *network = network_create(options);
	struct snapshot snapshots[SLICES + 1];
	struct trial trial = {};
	u64 ticks;

	scenario->start(network);
	if (config)
		trial.programmed = program_network(network, config);

	ticks = run_ticks(network, scenario);
	snapshots[0] = take_snapshot(network);
	for (int i = 0; i < SLICES; i++) {
		calendar_run(&network->calendar, network, ticks * (i + 1) / SLICES);
		snapshots[i + 1] = take_snapshot(network);
		trial.scores[i] =
			measure(network, scenario, &snapshots[i], &snapshots[i + 1], alone).score;
	}
	trial.figures =
		measure(network, scenario, &snapshots[SLICES / 2], &snapshots[SLICES], alone);
	trial.duration_ns = (double)ticks * tick_ns(options);
	trial.settle_ns = settle_ns(&trial);
	trial.becns = network->becns;
	trial.victim_becns = network->victim_becns;
	network_free(network);
	return trial;
}
