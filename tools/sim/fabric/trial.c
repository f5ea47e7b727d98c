// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include <ibcc/loop.h>

#include "manager.h"
#include "trial.h"

/* A run's default length: the packets that the hot link can carry, or all hosts' links together. */
#define HOT_LINK_PACKETS 400000
#define ALL_LINKS_PACKETS 1600000

/*
 * The same for what is simulated of each period of the control loop. A whole second of 64 fast
 * hosts would take minutes, and their flows settle much sooner.
 */
#define HOT_LINK_PERIOD_PACKETS 200000
#define ALL_LINKS_PERIOD_PACKETS 400000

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
	u64 now = network->events.now;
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
	events_run(&network->events, ticks);
	delivered = network->flows->delivered;
	events_run(&network->events, 2 * ticks);
	delivered = network->flows->delivered - delivered;
	network_free(network);
	return (double)delivered / ALONE_PACKETS;
}

static u64 ticks_for(const struct network *network, const struct scenario *scenario,
		     u64 hot_link_packets, u64 all_links_packets)
{
	if (scenario->all_receive)
		return all_links_packets * PACKET_TICKS / network->host_count;
	return hot_link_packets * PACKET_TICKS;
}

/* Starts the control loop, if there is one. Returns the run's length, and sets its duration. */
static u64 start_run(struct network *network, const struct scenario *scenario,
		     struct manager *manager, struct trial *trial)
{
	const struct options *options = network->options;
	struct settings settings = plan_fabric_settings(options->config, &(struct settings){});
	u64 ticks = options->duration_ns ?
			    to_ticks(options, options->duration_ns) :
			    ticks_for(network, scenario, HOT_LINK_PACKETS, ALL_LINKS_PACKETS);

	trial->duration_ns = (double)ticks * tick_ns(options);
	if (!manager_has_work(network))
		return ticks;

	manager->period_ns = loop_period(&settings);
	manager->period_ticks = to_ticks(options, manager->period_ns);
	if (!options->duration_ns) {
		manager->period_ticks = powercc_min(
			manager->period_ticks, ticks_for(network, scenario, HOT_LINK_PERIOD_PACKETS,
							 ALL_LINKS_PERIOD_PACKETS));
		ticks = options->periods * manager->period_ticks;
		trial->duration_ns = (double)(options->periods * manager->period_ns);
	}
	network->hot_until = options->hot_periods * manager->period_ticks;
	manager_start(manager, network);
	return ticks;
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
	struct manager manager = {};
	struct trial trial = {};
	u64 ticks;

	scenario->start(network);
	if (config)
		trial.programmed = program_network(network, config);

	ticks = start_run(network, scenario, &manager, &trial);
	snapshots[0] = take_snapshot(network);
	for (int i = 0; i < SLICES; i++) {
		events_run(&network->events, ticks * (i + 1) / SLICES);
		snapshots[i + 1] = take_snapshot(network);
		trial.scores[i] =
			measure(network, scenario, &snapshots[i], &snapshots[i + 1], alone).score;
	}
	trial.figures =
		measure(network, scenario, &snapshots[SLICES / 2], &snapshots[SLICES], alone);
	trial.settle_ns = settle_ns(&trial);
	trial.becns = network->becns;
	trial.victim_becns = network->victim_becns;
	trial.period_ns = manager.period_ns;
	trial.counter_reads = manager.counter_reads;
	trial.tightenings = manager.tightenings;
	trial.changes = manager.changes;
	trial.tightened_ports = manager_tightened_ports(network);
	network_free(network);
	return trial;
}
