// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "loop_json.h"

static json_t *link_json(const struct port *port, unsigned int number, u64 now)
{
	const struct loop_link *link = &port->watch->loop->links[number];
	double age_s = (double)(now - link->changed_at) / NSEC_PER_SEC;

	/* clang-format off */
	return json_pack("{si, si, si, si, ss, so*, so*, sI}",
			 "port", number,
			 "peer_lid", port->facts->links[number].peer_lid,
			 "marking_rate", link->rate,
			 "rest_rate", link->rest_rate,
			 "reason", loop_reasons[link->reason],
			 "age_s", link->changed_at ? json_real(age_s) : NULL,
			 "feeder_wait", link->reason == LOOP_HOLDS_UP ? json_real(link->held_up) : NULL,
			 "tightenings", (json_int_t)link->tightenings);
	/* clang-format on */
}

json_t *loop_json(const struct port *port, u64 now)
{
	const struct loop *loop = port->watch ? port->watch->loop : NULL;
	json_t *links = loop ? json_array() : NULL;

	for (unsigned int number = 1;
	     loop && number <= loop->last_port && number <= port->facts->last_port; number++) {
		if (loop->links[number].changed_at || link_is_tightened(&loop->links[number]))
			json_array_append_new(links, link_json(port, number, now));
	}
	return links;
}
