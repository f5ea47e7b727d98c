// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <math.h>
#include <stdlib.h>

#include "network.h"

/* A cable and a switch's pipeline, for a packet or for its credits. */
#define HOP_NS 150

struct block {
	struct block *next;
	max_align_t data[];
};

static void *zeroed(size_t size)
{
	void *memory = calloc(1, size);

	if (!memory)
		err(EXIT_FAILURE, "the fabric");
	return memory;
}

struct network *network_create(const struct options *options)
{
	struct network *network = zeroed(sizeof(*network));

	network->options = options;
	network->hop_ticks = to_ticks(options, HOP_NS);
	network->rtt_ticks = to_ticks(options, options->rtt_ns);
	network->random[1] = options->seed;
	network->random[2] = options->seed >> 16;
	return network;
}

void network_free(struct network *network)
{
	for (unsigned int i = 0; i < network->switch_count; i++)
		free(network->switches[i].loop);
	while (network->blocks) {
		struct block *block = network->blocks;

		network->blocks = block->next;
		free(block);
	}
	free(network->events.heap);
	free(network);
}

static void fire(void *object)
{
	struct event *event = object;

	event->fire(event->network, event);
}

void schedule(struct network *network, struct event *event, u64 delay)
{
	event->time = network->events.now + delay;
	event->network = network;
	events_add(&network->events, event->time, fire, event);
}

void *network_alloc(struct network *network, size_t count, size_t size)
{
	struct block *block = zeroed(sizeof(*block) + count * size);

	block->next = network->blocks;
	network->blocks = block;
	return block->data;
}

unsigned int packet_credits(const struct options *options)
{
	return (options->mtu_bytes + HEADER_BYTES + CREDIT_BYTES - 1) / CREDIT_BYTES;
}

unsigned int buffer_packets(const struct options *options)
{
	return options->buffer_bytes / CREDIT_BYTES / packet_credits(options);
}

double tick_ns(const struct options *options)
{
	return (double)((options->mtu_bytes + HEADER_BYTES) * 8 * NSEC_PER_SEC) /
	       (double)options->rate_bps / PACKET_TICKS;
}

u64 to_ticks(const struct options *options, u64 time_ns)
{
	return llround((double)time_ns / tick_ns(options)) ?: 1;
}
