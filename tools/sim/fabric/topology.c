// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "host.h"
#include "link.h"
#include "switch.h"
#include "topology.h"

#define LEAF_HOSTS 8

static void add_nodes(struct network *network, unsigned int hosts, unsigned int switches)
{
	network->host_count = hosts;
	network->switch_count = switches;
	network->hosts = network_alloc(network, hosts, sizeof(struct node));
	network->switches = network_alloc(network, switches, sizeof(struct node));
	for (unsigned int i = 0; i < hosts; i++)
		host_init(network, &network->hosts[i], i);
	for (unsigned int i = 0; i < switches; i++)
		switch_init(network, &network->switches[i], i);
}

static struct port *port_to(struct node *from, const struct node *neighbour)
{
	struct port *port = from->ports;

	while (port->peer->node != neighbour)
		port++;
	return port;
}

/* Returns the switch that follows @at on the way to @host, which is on the switch @last. */
typedef unsigned int next_switch_t(unsigned int at, unsigned int last, unsigned int host);

static void route(struct network *network, next_switch_t *next_switch)
{
	for (unsigned int at = 0; at < network->switch_count; at++) {
		struct node *node = &network->switches[at];

		switch_add_queues(network, node);
		for (unsigned int host = 0; host < network->host_count; host++) {
			const struct node *next = &network->hosts[host];
			unsigned int last = next->ports->peer->node->number;

			if (last != at)
				next = &network->switches[next_switch(at, last, host)];
			node->routes[host] = port_to(node, next);
		}
	}
}

static unsigned int along_row(unsigned int at, unsigned int last, unsigned int host)
{
	(void)host;
	return last > at ? at + 1 : at - 1;
}

void build_row(struct network *network, const unsigned int *hosts, unsigned int switches,
	       unsigned int trunk_speed)
{
	unsigned int count = 0;
	struct node *host;

	for (unsigned int at = 0; at < switches; at++)
		count += hosts[at];
	add_nodes(network, count, switches);

	host = network->hosts;
	for (unsigned int at = 0; at < switches; at++) {
		struct node *node = &network->switches[at];

		for (unsigned int i = 0; i < hosts[at]; i++)
			link_connect(network, node, host++, 1);
		if (at)
			link_connect(network, node, node - 1, trunk_speed);
	}
	route(network, along_row);
}

/* The first LEAF_HOSTS switches are the spines. Each host of a leaf is reached over its own. */
static unsigned int over_spine(unsigned int at, unsigned int last, unsigned int host)
{
	return at < LEAF_HOSTS ? last : host % LEAF_HOSTS;
}

void build_fat_tree(struct network *network, unsigned int hosts)
{
	unsigned int leaves = (hosts + LEAF_HOSTS - 1) / LEAF_HOSTS;
	struct node *leaf;

	add_nodes(network, hosts, LEAF_HOSTS + leaves);
	leaf = &network->switches[LEAF_HOSTS];
	for (unsigned int i = 0; i < hosts; i++)
		link_connect(network, &leaf[i / LEAF_HOSTS], &network->hosts[i], 1);
	for (unsigned int i = 0; i < leaves * LEAF_HOSTS; i++)
		link_connect(network, &leaf[i / LEAF_HOSTS], &network->switches[i % LEAF_HOSTS], 1);
	route(network, over_spine);
}
