/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A lossless fabric: nodes, their ports, and links with credit flow control. */
#ifndef POWERCC_SIM_FABRIC_NETWORK_H
#define POWERCC_SIM_FABRIC_NETWORK_H

#include "../engine/events.h"
#include "fifo.h"
#include "options.h"

/* The time of a packet on a host's link. A table's finest step and a trunk's packet divide it. */
#define PACKET_TICKS 16

/* LRH, BTH and both CRCs. */
#define HEADER_BYTES 26

struct network;

/* Times are in ticks. */
struct event {
	struct item item;
	u64 time;
	struct network *network;
	void (*fire)(struct network *network, struct event *event);
};

/* A data packet, or the credits or the BECN that it sends back. */
struct packet {
	struct event event;
	struct port *from; /* the port that last sent it, whose credits it holds */
	struct flow *flow;
	u32 unloaded_ticks; /* its way so far, without the waits */
	bool fecn;
};

/* The packets in one input buffer that wait for one output port. */
struct queue {
	struct item turn;
	struct fifo packets;
};

struct port {
	struct event idle;
	struct node *node;
	struct port *peer;
	unsigned int number; /* from 1 */
	unsigned int speed; /* in hosts' links */
	unsigned int credits; /* in packets */
	bool busy;
	struct fifo turns; /* a switch's queues or a CA's flows that can send, in round robin */
	u64 sent_packets;
	u64 wait_ticks; /* PortXmitWait: in which it had a packet, and no credits */
	u64 waiting_since;
	bool waiting;

	/* Only on a switch. */
	struct queue *queues; /* by the input's number */
	unsigned int queued; /* packets in all of them */
	bool can_mark;
	unsigned int threshold_packets;
	u16 marking_rate;
	bool in_victim_mask;
};

/* A position in the table. */
struct throttle {
	unsigned int index;
	u64 expiries; /* of the CA's timer, when the index was last brought up to date */
};

/* A CA's settings for the traffic's service level. */
struct reaction {
	u32 *period_ticks; /* for each entry, from a packet's start to the next; NULL if it is off */
	unsigned int lowest_index;
	unsigned int last_index;
	unsigned int increase;
	double timer_rate; /* expiries in a tick */
	double timer_phase;
	bool whole_sl;
};

struct node {
	/* Each returns the port's next packet. A port that has none has no turns. */
	struct packet *(*next_packet)(struct network *network, struct port *port, u64 *busy_ticks);
	void (*receive)(struct network *network, struct event *packet);
	unsigned int number; /* among the hosts or among the switches, from 0 */
	unsigned int port_count;
	struct port *ports;

	/* Only on a switch. */
	struct port **routes; /* by the host's number */
	struct port_mask marked_ports; /* since its log was read */
	struct loop *loop; /* owned; NULL if the plugin leaves the switch alone */

	/* Only on a host. */
	struct reaction reaction;
	struct throttle sl_throttle;
	double drain_ticks; /* for each packet that it receives; 0 if it keeps up with its link */
	double drained_at;
};

/* A QP. */
struct flow {
	struct event ready;
	struct node *source;
	struct node *destination;
	struct throttle throttle;
	u64 backlog; /* these three in packets */
	u64 sent;
	u64 delivered;
	bool scheduled; /* among the events, or waiting for its turn */
	bool stopped; /* what it still delivers does not count */
	bool victim;
};

struct network {
	const struct options *options;
	struct events events;
	struct node *hosts;
	struct node *switches;
	struct flow *flows;
	unsigned int host_count;
	unsigned int switch_count;
	unsigned int flow_count;
	u64 hop_ticks;
	u64 rtt_ticks;
	unsigned short random[3];
	struct fifo spare_packets;
	struct block *blocks;

	/* The traffic's hooks, or NULL. */
	void (*on_sent)(struct network *network, struct flow *flow);
	void (*on_delivered)(struct network *network, struct flow *flow);
	void *traffic;
	u64 hot_until; /* uniform traffic goes to one host until then */

	u64 becns;
	u64 victim_becns;
	u64 paused_ticks; /* in which the traffic has nothing to send, up to paused_until */
	u64 paused_until;
	u64 wait_ticks; /* of all packets in all switches */
};

struct network *network_create(const struct options *options);
void network_free(struct network *network);

void schedule(struct network *network, struct event *event, u64 delay);

/* Zeroed memory that lasts as long as the network. It exits if there is none. */
void *network_alloc(struct network *network, size_t count, size_t size);

/* A data packet's size in credits, and how many such packets an input buffer holds. */
unsigned int packet_credits(const struct options *options);
unsigned int buffer_packets(const struct options *options);

double tick_ns(const struct options *options);

/* At least 1. */
u64 to_ticks(const struct options *options, u64 time_ns);

#endif
