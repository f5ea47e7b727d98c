// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "host.h"
#include "scenarios.h"
#include "topology.h"

/* The victim and the hot spot can both have a whole link only if the trunk carries two. */
#define TRUNK_SPEED 2
#define MOVING_RECEIVERS 8
#define PARKING_SWITCHES 3

#define UNIFORM_MESSAGE_BYTES 65536
#define UNIFORM_MESSAGES_POSTED 8

static void reserve_flows(struct network *network, unsigned int count)
{
	network->flows = network_alloc(network, count, sizeof(struct flow));
}

static struct flow *add_flow(struct network *network, unsigned int from, unsigned int to)
{
	struct flow *flow = &network->flows[network->flow_count++];

	flow_init(flow, &network->hosts[from], &network->hosts[to]);
	return flow;
}

/* A flow from each of fan_in hosts. */
static void add_hot_spot(struct network *network, unsigned int first_sender, unsigned int receiver)
{
	const struct options *options = network->options;

	for (unsigned int i = 0; i < options->fan_in; i++)
		add_flow(network, first_sender + i, receiver);
	if (options->receiver_bps < options->rate_bps)
		network->hosts[receiver].drain_ticks =
			PACKET_TICKS * (double)options->rate_bps / (double)options->receiver_bps;
}

/* Senders start within one RTT of each other. */
static u64 stagger(struct network *network)
{
	return 1 + nrand48(network->random) % network->rtt_ticks;
}

static void post_to_hot_spot(struct network *network, unsigned int spot, u64 packets)
{
	unsigned int fan_in = network->options->fan_in;

	for (unsigned int i = 0; i < fan_in; i++)
		flow_post(network, &network->flows[spot * fan_in + i], packets, stagger(network));
}

/*
 * The first switch has the victim's sender and half of the others. The second has the rest, the
 * hot spots, and the victim's receiver.
 */
static void start_beside_victim(struct network *network, unsigned int spots)
{
	unsigned int fan_in = network->options->fan_in;
	unsigned int hosts[] = { 1 + (fan_in + 1) / 2, fan_in / 2 + spots + 1 };
	struct flow *victim;

	build_row(network, hosts, ARRAY_SIZE(hosts), TRUNK_SPEED);
	reserve_flows(network, spots * fan_in + 1);
	for (unsigned int spot = 0; spot < spots; spot++)
		add_hot_spot(network, 1, 1 + fan_in + spot);
	post_to_hot_spot(network, 0, ENDLESS);

	victim = add_flow(network, 0, network->host_count - 1);
	victim->victim = true;
	flow_post(network, victim, ENDLESS, 1);
}

static void start_victim(struct network *network)
{
	start_beside_victim(network, 1);
}

struct moves {
	struct event next;
	unsigned int spot;
};

static void move_hot_spot(struct network *network, struct event *event)
{
	struct moves *moves = container_of(event, struct moves, next);
	const struct options *options = network->options;

	for (unsigned int i = 0; i < options->fan_in; i++)
		flow_stop(&network->flows[moves->spot * options->fan_in + i]);
	moves->spot = (moves->spot + 1) % MOVING_RECEIVERS;
	post_to_hot_spot(network, moves->spot, ENDLESS);
	schedule(network, event, to_ticks(options, options->dwell_ns));
}

static void start_moving(struct network *network)
{
	struct moves *moves = network_alloc(network, 1, sizeof(*moves));

	start_beside_victim(network, MOVING_RECEIVERS);
	moves->next.fire = move_hot_spot;
	schedule(network, &moves->next, to_ticks(network->options, network->options->dwell_ns));
}

static void start_parking_lot(struct network *network)
{
	unsigned int fan_in = network->options->fan_in;
	unsigned int hosts[PARKING_SWITCHES] = { [PARKING_SWITCHES - 1] = 1 };

	for (unsigned int i = 0; i < fan_in; i++)
		hosts[i % PARKING_SWITCHES]++;
	build_row(network, hosts, PARKING_SWITCHES, 1);
	reserve_flows(network, fan_in);
	add_hot_spot(network, 0, fan_in);
	post_to_hot_spot(network, 0, ENDLESS);
}

struct rounds {
	struct event next;
	u64 missing_packets;
};

static void start_round(struct network *network, struct event *event)
{
	struct rounds *rounds = container_of(event, struct rounds, next);
	const struct options *options = network->options;
	u64 packets = (options->size_bytes + options->mtu_bytes - 1) / options->mtu_bytes;

	rounds->missing_packets = packets * options->fan_in;
	post_to_hot_spot(network, 0, packets);
}

static void count_down_round(struct network *network, struct flow *flow)
{
	struct rounds *rounds = network->traffic;
	u64 gap;

	(void)flow;
	if (--rounds->missing_packets)
		return;
	gap = to_ticks(network->options, network->options->gap_ns);
	network->paused_ticks += gap;
	network->paused_until = network->events.now + gap;
	schedule(network, &rounds->next, gap);
}

static void start_incast(struct network *network)
{
	struct rounds *rounds = network_alloc(network, 1, sizeof(*rounds));
	unsigned int fan_in = network->options->fan_in;

	build_fat_tree(network, fan_in + 1);
	reserve_flows(network, fan_in);
	add_hot_spot(network, 1, 0);
	network->traffic = rounds;
	network->on_delivered = count_down_round;
	rounds->next.fire = start_round;
	start_round(network, &rounds->next);
}

static u64 uniform_message_packets(const struct network *network)
{
	return UNIFORM_MESSAGE_BYTES / network->options->mtu_bytes;
}

static void post_to_any_host(struct network *network, unsigned int host, u64 delay)
{
	unsigned int peers = network->host_count - 1;
	unsigned int peer = nrand48(network->random) % peers;

	if (host && network->events.now < network->hot_until)
		peer = peers - host;
	flow_post(network, &network->flows[host * peers + peer], uniform_message_packets(network),
		  delay);
}

static void replace_sent_message(struct network *network, struct flow *flow)
{
	if (!(flow->sent % uniform_message_packets(network)))
		post_to_any_host(network, flow->source->number, 1);
}

static void start_uniform(struct network *network)
{
	unsigned int hosts = network->options->fan_in + 1;

	build_fat_tree(network, hosts);
	reserve_flows(network, hosts * (hosts - 1));
	network->on_sent = replace_sent_message;
	for (unsigned int from = 0; from < hosts; from++) {
		for (unsigned int step = 1; step < hosts; step++)
			add_flow(network, from, (from + step) % hosts);
		for (int i = 0; i < UNIFORM_MESSAGES_POSTED; i++)
			post_to_any_host(network, from, stagger(network));
	}
}

const struct scenario scenarios[SCENARIO_COUNT] = {
	{ "victim", "a flow that shares a trunk with the senders to a hot spot", start_victim,
	  .has_victim = true },
	{ "parking-lot", "senders along a row of three switches, to one host", start_parking_lot,
	  .scores_fairness = true },
	{ "incast", "rounds in which each sender sends --size to one host", .start = start_incast },
	{ "moving", "as victim, but the hot spot moves after each --dwell", start_moving,
	  .has_victim = true },
	{ "uniform", "each host sends messages of 64K to random others", start_uniform,
	  .all_receive = true },
};
