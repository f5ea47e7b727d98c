/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Reads a port's PortXmitData and PortXmitWait from its performance management agent. That takes
 * one or two Gets, and two more the first time. It never clears a counter, because other tools read
 * them too. No I/O.
 */
#ifndef POWERCC_OSM_COUNTERS_H
#define POWERCC_OSM_COUNTERS_H

#include <ibcc/loop.h>

#include "mad.h"

/* How a port counts its waits. It starts zeroed. */
struct counter_agent {
	bool known;
	bool wide_wait; /* in 64 bits too */
	u16 tick; /* in words; 0 if it does not count them */
};

struct counter_query {
	u8 port;
	bool needs_sent;
	bool needs_wait;
	struct counter_agent *agent; /* borrowed */
	struct loop_counters result;
};

/*
 * The caller has set the members before the result. Both return true if they have made a @request,
 * and false if the result is ready.
 */
bool counters_start(struct counter_query *query, ib_cc_mad_t *request);
bool counters_take(struct counter_query *query, enum mad_outcome outcome, const ib_cc_mad_t *reply,
		   ib_cc_mad_t *request);

/* What PortXmitData counts on a full link: its nominal rate, less the line code. */
u64 data_rate(u64 rate_bps);

#endif
