/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The control loop of one switch: its log and port counters in, its ports' marking rates out. No
 * I/O and no clock. Once a period, the caller does this:
 *
 *	loop_take_log(loop, port_map);
 *	while (loop_next_read(loop, &read))
 *		loop_take_counters(loop, &read, counters, now);
 *	if (loop_decide(loop, now))
 *		set each link's rate on the switch
 */
#ifndef POWERCC_IBCC_LOOP_H
#define POWERCC_IBCC_LOOP_H

#include "settings.h"

/* A counter that the port lacks, that was not answered, or that has stopped at its maximum. */
#define COUNTER_UNKNOWN U64_MAX

enum loop_reason {
	LOOP_AT_REST,
	LOOP_FOUND_TIGHT,
	LOOP_HOLDS_UP,
	LOOP_NO_COUNTERS,
	LOOP_RELAXED,
	LOOP_REASON_COUNT
};

extern const char *const loop_reasons[LOOP_REASON_COUNT];

/* Both are in words of 4 bytes: those sent, and those that could have been while it waited. */
struct loop_counters {
	u64 sent;
	u64 waited;
};

struct loop_read {
	u8 port;
	bool feeder; /* the port at the link's other end, which sends to this switch */
};

enum gauge_state {
	GAUGE_STARTING, /* it has one reading, or the counter has wrapped or was cleared */
	GAUGE_MEASURED,
	GAUGE_BROKEN,
};

/* Turns a counter into a share of its link's time. */
struct gauge {
	enum gauge_state state;
	bool has_count;
	float share;
	u64 count;
	u64 read_at;
};

struct loop_link {
	/* The caller sets these with loop_set_link(). */
	u64 data_bps; /* 0 if it is down */
	bool to_host;
	u16 rest_rate;
	u16 tightest_rate; /* the same as rest_rate if the port is pinned */
	u16 rate;

	bool marked; /* in this period */
	u8 full_periods; /* in a row, as is the next */
	u16 calm_periods;
	u16 periods_to_relax;
	bool recently_tightened; /* it has not been at rest for periods_to_relax since */
	struct gauge sent, waited, feeder_waited;

	enum loop_reason reason; /* for the last change, as are the next two */
	u64 changed_at;
	float held_up; /* the share of the time that the worst feeder waited, when it was tightened */
	u64 tightenings;
};

struct loop {
	unsigned int last_port;
	unsigned int reads; /* how far loop_next_read() has come */
	struct loop_link links[]; /* by port number */
};

/* A tenth of log_period, or 0 if no logs are read and so there is no loop. */
u64 loop_period(const struct settings *settings);

/* Returns NULL if memory is short. The caller frees it with free(). */
struct loop *loop_create(unsigned int last_port);

/* @rate is what the port holds, which may be the work of an earlier manager. */
void loop_set_link(struct loop *loop, unsigned int port, u64 data_bps, bool to_host,
		   u16 tightest_rate, u16 rest_rate, u16 rate);

/* Adds the ports that have marked. With no @port_map, any may have. */
void loop_take_log(struct loop *loop, const u8 *port_map);

/* Names the next port whose counters are needed. Each comes at most once a period. */
bool loop_next_read(struct loop *loop, struct loop_read *read);
void loop_take_counters(struct loop *loop, const struct loop_read *read,
			struct loop_counters counters, u64 now);

/* Ends the period. Returns whether a link's rate has changed. */
bool loop_decide(struct loop *loop, u64 now);

/* Whether a link is full or tightened, so that the switch needs a look in each period. */
bool loop_is_active(const struct loop *loop);

static inline bool link_is_adaptive(const struct loop_link *link)
{
	return link->tightest_rate < link->rest_rate;
}

static inline bool link_is_tightened(const struct loop_link *link)
{
	return link->rate < link->rest_rate;
}

#endif
