// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A port rests at a mild marking rate, which costs bursts and all-to-all traffic nothing.
 *
 *	            it marks and is full, and a link that feeds the switch waits
 *	at rest  ------------------------------------------------------------------>  tightest
 *	         <---- marks half as often <---- ... <---- marks half as often <----
 *	                      each step after some periods in which it is not full
 *
 * Tightening ends the waiting but leaves the link full, so the loop does not relax a port while its
 * hot spot lasts. Some traffic fills a link only at a mild rate, and the counters cannot tell it
 * from a hot spot that has ended. So each relapse doubles the time until the next try.
 *
 * A broken counter speaks for tightening: a fabric without counters gets the tightest rate
 * wherever it keeps marking, which protects the victims as a fixed rate would.
 */
#include <math.h>
#include <stdlib.h>

#include <util/fixed.h>

#include "loop.h"

#define PERIODS_PER_LOG_PERIOD 10

/* Bursts and random traffic leave gaps. A lasting hot spot leaves none. */
#define FULL_USE 0.95f

/* The tightest rate keeps a hot link at least this busy, or else it is too tight. */
#define CALM_USE 0.9f

/* A slow host's link has gaps once it is tightened. The port still waits for it this much. */
#define SLOW_HOST_WAIT 0.02f

/* A hot spot stops its feeders for most of the time. This is low, as a tick's length is unsure. */
#define HELD_UP_SHARE 0.1f

/* The first of these periods gives the feeders' counters their starting values. */
#define FULL_PERIODS_TO_TIGHTEN 2

/* It doubles each time that a port is tightened again, until the port has rested that long. */
#define CALM_PERIODS_MIN 5
#define CALM_PERIODS_MAX 320

#define WORD_BITS 32

const char *const loop_reasons[LOOP_REASON_COUNT] = {
	[LOOP_AT_REST] = "at rest",
	[LOOP_FOUND_TIGHT] = "found tightened",
	[LOOP_HOLDS_UP] = "it held up the links that feed it",
	[LOOP_NO_COUNTERS] = "it kept marking, and a counter is stuck or missing",
	[LOOP_RELAXED] = "it is no longer full",
};

u64 loop_period(const struct settings *settings)
{
	if (!settings->log_period)
		return 0;
	return powercc_max(settings->log_period / PERIODS_PER_LOG_PERIOD, POWERCC_TICK_NS);
}

struct loop *loop_create(unsigned int last_port)
{
	struct loop *loop = calloc(1, sizeof(*loop) + (last_port + 1) * sizeof(*loop->links));

	if (!loop)
		return NULL;
	loop->last_port = last_port;
	for (unsigned int port = 1; port <= last_port; port++)
		loop->links[port].periods_to_relax = CALM_PERIODS_MIN;
	return loop;
}

void loop_set_link(struct loop *loop, unsigned int port, u64 data_bps, bool to_host,
		   u16 tightest_rate, u16 rest_rate, u16 rate)
{
	struct loop_link *link = &loop->links[port];

	rate = powercc_min(powercc_max(rate, tightest_rate), rest_rate);
	if (rate != link->rate)
		link->reason = rate < rest_rate ? LOOP_FOUND_TIGHT : LOOP_AT_REST;
	link->data_bps = data_bps;
	link->to_host = to_host;
	link->tightest_rate = tightest_rate;
	link->rest_rate = rest_rate;
	link->rate = rate;
}

void loop_take_log(struct loop *loop, const u8 *port_map)
{
	for (unsigned int port = 1; port <= loop->last_port; port++)
		loop->links[port].marked |= !port_map || port_mask_has(port_map, port);
}

/* A port that does not mark is no root of congestion, so its counters need not be read. */
static bool is_suspect(const struct loop_link *link)
{
	return link->marked && link->data_bps && link_is_adaptive(link);
}

/* A port that waits for another switch is a victim. One that waits for a host is the root. */
static float link_use(const struct loop_link *link)
{
	return link->sent.share + (link->to_host ? link->waited.share : 0);
}

static bool use_is_in(const struct loop_link *link, enum gauge_state state)
{
	return link->sent.state == state || (link->to_host && link->waited.state == state);
}

static bool is_full(const struct loop_link *link, float use)
{
	return is_suspect(link) && (use_is_in(link, GAUGE_BROKEN) || link_use(link) >= use);
}

static bool may_tighten(const struct loop_link *link)
{
	return link->rate > link->tightest_rate && is_full(link, FULL_USE);
}

static bool is_still_hot(const struct loop_link *link)
{
	return is_full(link, CALM_USE) ||
	       (is_suspect(link) && link->to_host && link->waited.share >= SLOW_HOST_WAIT);
}

/* Whether the link at @port may be feeding a full one. */
static bool feeds(const struct loop *loop, unsigned int port)
{
	for (unsigned int other = 1; other <= loop->last_port; other++) {
		if (other != port && may_tighten(&loop->links[other]))
			return loop->links[port].data_bps;
	}
	return false;
}

bool loop_next_read(struct loop *loop, struct loop_read *read)
{
	while (loop->reads < 2 * loop->last_port) {
		read->feeder = loop->reads >= loop->last_port;
		read->port = ++loop->reads - (read->feeder ? loop->last_port : 0);
		if (read->feeder ? feeds(loop, read->port) : is_suspect(&loop->links[read->port]))
			return true;
	}
	return false;
}

static void gauge_take(struct gauge *gauge, u64 count, u64 data_bps, u64 now)
{
	struct gauge before = *gauge;

	*gauge = (struct gauge){ GAUGE_STARTING, count != COUNTER_UNKNOWN, 0, count, now };
	if (!gauge->has_count) {
		gauge->state = GAUGE_BROKEN;
	} else if (before.has_count && count >= before.count && now > before.read_at) {
		double bits = (double)data_bps * (double)(now - before.read_at) / NSEC_PER_SEC;

		gauge->state = GAUGE_MEASURED;
		gauge->share = (float)fmin((double)(count - before.count) * WORD_BITS / bits, 1);
	}
}

void loop_take_counters(struct loop *loop, const struct loop_read *read,
			struct loop_counters counters, u64 now)
{
	struct loop_link *link = &loop->links[read->port];

	if (read->feeder) {
		gauge_take(&link->feeder_waited, counters.waited, link->data_bps, now);
		return;
	}
	gauge_take(&link->sent, counters.sent, link->data_bps, now);
	gauge_take(&link->waited, counters.waited, link->data_bps, now);
	/* The port has marked packets, so it has sent some. */
	if (link->sent.state == GAUGE_MEASURED && link->sent.share == 0)
		link->sent.state = GAUGE_BROKEN;
}

/* The longest wait among the feeders of @port. Ports that lack PortXmitWait all report 0. */
static struct gauge worst_feeder(const struct loop *loop, unsigned int port)
{
	struct gauge worst = { .state = GAUGE_MEASURED };
	bool any_counts = false;

	for (unsigned int other = 1; other <= loop->last_port; other++) {
		const struct gauge *gauge = &loop->links[other].feeder_waited;

		if (other == port || !loop->links[other].data_bps)
			continue;
		worst.share = fmaxf(worst.share, gauge->share);
		any_counts |= gauge->count != 0;
		if (gauge->state == GAUGE_BROKEN)
			worst.state = GAUGE_BROKEN;
	}
	if (!any_counts)
		worst.state = GAUGE_BROKEN;
	return worst;
}

static void tighten(struct loop_link *link, struct gauge feeder)
{
	bool held_up = feeder.share >= HELD_UP_SHARE;

	if (!held_up && feeder.state != GAUGE_BROKEN)
		return;
	if (link->recently_tightened)
		link->periods_to_relax =
			powercc_min(2ULL * link->periods_to_relax, CALM_PERIODS_MAX);
	link->recently_tightened = true;
	link->rate = link->tightest_rate;
	link->reason = held_up ? LOOP_HOLDS_UP : LOOP_NO_COUNTERS;
	link->held_up = feeder.share;
	link->tightenings++;
}

static void relax(struct loop_link *link)
{
	if (++link->calm_periods < link->periods_to_relax)
		return;
	link->calm_periods = 0;
	if (link_is_tightened(link)) {
		link->rate = powercc_min(2 * link->rate + 1, link->rest_rate);
		link->reason = LOOP_RELAXED;
	} else {
		link->recently_tightened = false;
		link->periods_to_relax = CALM_PERIODS_MIN;
	}
}

static void decide_link(struct loop *loop, unsigned int port)
{
	struct loop_link *link = &loop->links[port];

	/* A counter that has just started, wrapped or been cleared says nothing of this period. */
	if (is_suspect(link) && use_is_in(link, GAUGE_STARTING) && !is_full(link, FULL_USE))
		return;

	link->full_periods = may_tighten(link) ?
				     powercc_min(link->full_periods + 1, FULL_PERIODS_TO_TIGHTEN) :
				     0;
	if (link->full_periods == FULL_PERIODS_TO_TIGHTEN)
		tighten(link, worst_feeder(loop, port));

	if (is_still_hot(link))
		link->calm_periods = 0;
	else
		relax(link);
}

bool loop_decide(struct loop *loop, u64 now)
{
	bool changed = false;

	for (unsigned int port = 1; port <= loop->last_port; port++) {
		struct loop_link *link = &loop->links[port];
		u16 before = link->rate;

		decide_link(loop, port);
		link->marked = false;
		if (link->rate != before) {
			link->changed_at = now;
			changed = true;
		}
	}
	loop->reads = 0;
	return changed;
}

bool loop_is_active(const struct loop *loop)
{
	for (unsigned int port = 1; port <= loop->last_port; port++) {
		if (loop->links[port].full_periods || link_is_tightened(&loop->links[port]))
			return true;
	}
	return false;
}
