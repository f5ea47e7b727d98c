// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>
#include <stdlib.h>

#include <util/fixed.h>

#include "host.h"
#include "link.h"

/* The timer is no event: a flow catches up with it whenever its index is needed. */
static struct throttle *current_throttle(const struct network *network, struct flow *flow)
{
	const struct reaction *reaction = &flow->source->reaction;
	struct throttle *throttle =
		reaction->whole_sl ? &flow->source->sl_throttle : &flow->throttle;
	u64 expiries =
		(u64)((double)network->events.now * reaction->timer_rate + reaction->timer_phase);
	u64 steps = expiries - throttle->expiries;

	throttle->expiries = expiries;
	if (throttle->index > reaction->lowest_index + steps)
		throttle->index -= steps;
	else
		throttle->index = reaction->lowest_index;
	return throttle;
}

static void on_becn(struct network *network, struct event *event)
{
	struct flow *flow = packet_of(event)->flow;
	const struct reaction *reaction = &flow->source->reaction;
	struct throttle *throttle = current_throttle(network, flow);

	packet_free(network, packet_of(event));
	throttle->index = powercc_min(throttle->index + reaction->increase, reaction->last_index);
	network->becns++;
	network->victim_becns += flow->victim;
}

static struct packet *next_packet(struct network *network, struct port *port, u64 *busy_ticks)
{
	struct flow *flow = container_of(fifo_take(&port->turns), struct flow, ready.item);
	const struct reaction *reaction = &port->node->reaction;
	struct packet *packet = packet_new(network);
	u64 period = PACKET_TICKS;

	if (reaction->period_ticks)
		period = reaction->period_ticks[current_throttle(network, flow)->index];
	if (reaction->whole_sl)
		*busy_ticks = period;

	*packet = (struct packet){ .flow = flow };
	flow->backlog--;
	flow->sent++;
	schedule(network, &flow->ready, period);
	if (network->on_sent)
		network->on_sent(network, flow);
	return packet;
}

static void on_ready(struct network *network, struct event *event)
{
	struct flow *flow = container_of(event, struct flow, ready);

	flow->scheduled = flow->backlog;
	if (!flow->scheduled)
		return;
	fifo_add(&flow->source->ports->turns, &event->item);
	link_send(network, flow->source->ports);
}

/* How long a packet that arrives now stays in the host's buffer. */
static u64 drain(struct node *host, u64 now)
{
	if (host->drain_ticks == 0)
		return 0;
	host->drained_at = fmax(host->drained_at, (double)now) + host->drain_ticks;
	return (u64)host->drained_at - now;
}

static void receive(struct network *network, struct event *event)
{
	struct packet *packet = packet_of(event);
	struct flow *flow = packet->flow;
	u64 rtt = powercc_max(network->rtt_ticks, packet->unloaded_ticks + network->hop_ticks);

	link_return_credits(network, packet, drain(flow->destination, network->events.now));
	if (packet->fecn) {
		event->fire = on_becn;
		schedule(network, event, rtt - packet->unloaded_ticks);
	} else {
		packet_free(network, packet);
	}
	flow->delivered += !flow->stopped;
	if (network->on_delivered)
		network->on_delivered(network, flow);
}

void host_init(struct network *network, struct node *node, unsigned int number)
{
	*node = (struct node){
		.next_packet = next_packet,
		.receive = receive,
		.number = number,
		.ports = network_alloc(network, 1, sizeof(struct port)),
		.reaction.timer_phase = erand48(network->random),
	};
}

void flow_init(struct flow *flow, struct node *source, struct node *destination)
{
	*flow = (struct flow){ .ready.fire = on_ready,
			       .source = source,
			       .destination = destination };
}

void flow_post(struct network *network, struct flow *flow, u64 packets, u64 delay)
{
	flow->backlog += packets;
	flow->stopped = false;
	if (!flow->scheduled)
		schedule(network, &flow->ready, delay);
	flow->scheduled = true;
}

void flow_stop(struct flow *flow)
{
	flow->backlog = flow->backlog > 0;
	flow->stopped = true;
}
