// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ibcc/loop.h>

#include "link.h"
#include "manager.h"

#define WORD_BYTES 4

static struct loop_counters read_counters(const struct manager *manager,
					  const struct network *network, struct port *port)
{
	const struct options *options = network->options;
	double stretch =
		(double)manager->period_ns / ((double)manager->period_ticks * tick_ns(options));
	double packet_words = stretch * (double)(options->mtu_bytes + HEADER_BYTES) / WORD_BYTES;

	link_count_wait(network, port);
	return (struct loop_counters){
		.sent = (u64)((double)port->sent_packets * packet_words),
		.waited =
			(u64)((double)port->wait_ticks * port->speed / PACKET_TICKS * packet_words),
	};
}

static void look_at_switch(struct manager *manager, struct network *network, struct node *node)
{
	u64 now = manager->periods * manager->period_ns;
	struct loop *loop = node->loop;
	struct loop_read read;

	loop_take_log(loop, node->marked_ports.bytes);
	node->marked_ports = (struct port_mask){};
	while (loop_next_read(loop, &read)) {
		struct port *port = &node->ports[read.port - 1];

		loop_take_counters(loop, &read,
				   read_counters(manager, network, read.feeder ? port->peer : port),
				   now);
		manager->counter_reads++;
	}
	if (!loop_decide(loop, now))
		return;

	for (struct port *port = node->ports; port < node->ports + node->port_count; port++) {
		u16 rate = loop->links[port->number].rate;

		manager->tightenings += rate < port->marking_rate;
		manager->changes += rate != port->marking_rate;
		port->marking_rate = rate;
	}
}

static void end_period(struct network *network, struct event *event)
{
	struct manager *manager = container_of(event, struct manager, next);

	manager->periods++;
	for (unsigned int i = 0; i < network->switch_count; i++) {
		if (network->switches[i].loop)
			look_at_switch(manager, network, &network->switches[i]);
	}
	schedule(network, event, manager->period_ticks);
}

void manager_start(struct manager *manager, struct network *network)
{
	manager->next.fire = end_period;
	schedule(network, &manager->next, manager->period_ticks);
}

static unsigned int count_links(const struct network *network,
				bool (*counts)(const struct loop_link *link))
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < network->switch_count; i++) {
		const struct loop *loop = network->switches[i].loop;

		for (unsigned int port = 1; loop && port <= loop->last_port; port++)
			count += counts(&loop->links[port]);
	}
	return count;
}

bool manager_has_work(const struct network *network)
{
	return count_links(network, link_is_adaptive);
}

unsigned int manager_tightened_ports(const struct network *network)
{
	return count_links(network, link_is_tightened);
}
