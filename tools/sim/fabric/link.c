// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "link.h"

struct packet *packet_new(struct network *network)
{
	if (!network->spare_packets.first)
		return network_alloc(network, 1, sizeof(struct packet));
	return container_of(fifo_take(&network->spare_packets), struct packet, event.item);
}

void packet_free(struct network *network, struct packet *packet)
{
	fifo_add(&network->spare_packets, &packet->event.item);
}

void link_count_wait(const struct network *network, struct port *port)
{
	if (port->waiting)
		port->wait_ticks += network->events.now - port->waiting_since;
	port->waiting_since = network->events.now;
}

void link_send(struct network *network, struct port *port)
{
	struct packet *packet;
	u64 busy_ticks, travel_ticks;

	if (port->busy || !port->turns.first)
		return;
	link_count_wait(network, port);
	port->waiting = !port->credits;
	if (port->waiting)
		return;

	port->sent_packets++;
	port->busy = true;
	port->credits--;
	busy_ticks = PACKET_TICKS / port->speed;
	travel_ticks = busy_ticks + network->hop_ticks;
	packet = port->node->next_packet(network, port, &busy_ticks);
	packet->from = port;
	packet->unloaded_ticks += travel_ticks;
	packet->event.fire = port->peer->node->receive;
	schedule(network, &packet->event, travel_ticks);
	schedule(network, &port->idle, busy_ticks);
}

static void on_idle(struct network *network, struct event *event)
{
	struct port *port = container_of(event, struct port, idle);

	port->busy = false;
	link_send(network, port);
}

static void on_credits(struct network *network, struct event *event)
{
	struct port *port = packet_of(event)->from;

	packet_free(network, packet_of(event));
	port->credits++;
	link_send(network, port);
}

void link_return_credits(struct network *network, const struct packet *packet, u64 delay)
{
	struct packet *credits = packet_new(network);

	credits->from = packet->from;
	credits->event.fire = on_credits;
	schedule(network, &credits->event, delay + network->hop_ticks);
}

static struct port *add_port(struct network *network, struct node *node, unsigned int speed)
{
	struct port *port = &node->ports[node->port_count++];

	*port = (struct port){
		.idle.fire = on_idle,
		.node = node,
		.number = node->port_count,
		.speed = speed,
		.credits = buffer_packets(network->options),
	};
	return port;
}

void link_connect(struct network *network, struct node *one, struct node *other, unsigned int speed)
{
	struct port *near = add_port(network, one, speed);
	struct port *far = add_port(network, other, speed);

	near->peer = far;
	far->peer = near;
}
