/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the plugin keeps for the control loop, and which switches the loop looks at in a period. */
#ifndef POWERCC_OSM_WATCH_H
#define POWERCC_OSM_WATCH_H

#include "../mad/counters.h"

/*
 * The switches of one period: so many that have a full or tightened port, and so many others. More
 * take turns, so the loop's MADs do not grow with the fabric.
 */
#define POWERCC_WATCHED_SWITCHES_MAX 32

struct port;

/* Of one switch, whose port owns it. */
struct watch {
	struct loop *loop; /* owned */
	bool due; /* in this round */
	bool retune; /* the loop has rates that the next check is to set */
	struct counter_agent agents[][2]; /* by port number: its own, and its feeder's */
};

/* Where the turns go on: among the quiet switches, and among the active ones. */
struct watch_turns {
	size_t cursors[2];
};

/* Returns NULL if memory is short. */
struct watch *watch_create(unsigned int last_port);
void watch_free(struct watch *watch);

/* Makes this period's switches due. */
void watch_choose(struct watch_turns *turns, struct port *ports, size_t count);

#endif
