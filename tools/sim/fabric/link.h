/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Credit flow control: a port sends only what the buffer at the other end has room for. */
#ifndef POWERCC_SIM_FABRIC_LINK_H
#define POWERCC_SIM_FABRIC_LINK_H

#include "network.h"

/* @speed is in hosts' links. Each node gains a port. */
void link_connect(struct network *network, struct node *one, struct node *other,
		  unsigned int speed);

/* Sends the port's next packet, if it has one, is idle and has credits. */
void link_send(struct network *network, struct port *port);

/* @packet leaves its buffer after @delay, and its credits then travel back. */
void link_return_credits(struct network *network, const struct packet *packet, u64 delay);

struct packet *packet_new(struct network *network);
void packet_free(struct network *network, struct packet *packet);

static inline struct packet *packet_of(struct event *event)
{
	return container_of(event, struct packet, event);
}

/* Brings the port's wait_ticks up to date. */
void link_count_wait(const struct network *network, struct port *port);

#endif
