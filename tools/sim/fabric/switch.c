// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "link.h"
#include "switch.h"

static void receive(struct network *network, struct event *event)
{
	struct packet *packet = packet_of(event);
	const struct port *input = packet->from->peer;
	struct port *output = input->node->routes[packet->flow->destination->number];
	struct queue *queue = &output->queues[input->number];

	if (!queue->packets.first)
		fifo_add(&output->turns, &queue->turn);
	fifo_add(&queue->packets, &event->item);
	output->queued++;
	link_send(network, output);
}

/* A port that has spent its last credits is a victim of congestion further on. */
static bool marks(struct network *network, const struct port *port)
{
	return port->queued >= port->threshold_packets && (port->credits || port->in_victim_mask) &&
	       erand48(network->random) * (port->marking_rate + 1) < 1 && port->can_mark;
}

static struct packet *next_packet(struct network *network, struct port *port, u64 *busy_ticks)
{
	struct queue *queue = container_of(fifo_take(&port->turns), struct queue, turn);
	struct packet *packet = container_of(fifo_take(&queue->packets), struct packet, event.item);

	if (queue->packets.first)
		fifo_add(&port->turns, &queue->turn);
	port->queued--;
	if (marks(network, port)) {
		packet->fecn = true;
		port_mask_set(&port->node->marked_ports, port->number);
	}
	network->wait_ticks += network->events.now - packet->event.time;
	link_return_credits(network, packet, *busy_ticks);
	return packet;
}

void switch_init(struct network *network, struct node *node, unsigned int number)
{
	/* No topology links two nodes twice. */
	unsigned int ports_max = network->host_count + network->switch_count;

	*node = (struct node){
		.next_packet = next_packet,
		.receive = receive,
		.number = number,
		.ports = network_alloc(network, ports_max, sizeof(struct port)),
		.routes = network_alloc(network, network->host_count, sizeof(struct port *)),
	};
}

void switch_add_queues(struct network *network, struct node *node)
{
	for (unsigned int i = 0; i < node->port_count; i++)
		node->ports[i].queues =
			network_alloc(network, node->port_count + 1, sizeof(struct queue));
}
