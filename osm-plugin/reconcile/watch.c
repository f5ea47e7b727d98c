// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "port.h"
#include "watch.h"

struct watch *watch_create(unsigned int last_port)
{
	struct watch *watch = calloc(1, sizeof(*watch) + (last_port + 1) * sizeof(*watch->agents));

	if (watch)
		watch->loop = loop_create(last_port);
	if (watch && watch->loop)
		return watch;
	free(watch);
	return NULL;
}

void watch_free(struct watch *watch)
{
	if (watch)
		free(watch->loop);
	free(watch);
}

static void take_turns(size_t *cursor, bool active, struct port *ports, size_t count)
{
	unsigned int chosen = 0;

	for (size_t i = 0; i < count && chosen < POWERCC_WATCHED_SWITCHES_MAX; i++) {
		struct port *port = &ports[(*cursor)++ % count];

		if (port->watch && loop_is_active(port->watch->loop) == active) {
			port->watch->due = true;
			chosen++;
		}
	}
}

void watch_choose(struct watch_turns *turns, struct port *ports, size_t count)
{
	take_turns(&turns->cursors[false], false, ports, count);
	take_turns(&turns->cursors[true], true, ports, count);
}
