// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The control loop's part in a visit. A rate that the loop chooses is set by the switch's next
 * check, and each check tells the loop what the ports hold. So the switch alone keeps the rates,
 * and a restart, a takeover or a lost Set needs no other care.
 */
#include <ibcc/wire.h>

#include "visit_steps.h"

void watch_retune(struct visit *visit)
{
	struct watch *watch = visit->port->watch;

	/* The loop chose its rates for settings that the switch may no longer have. */
	if (!watch || !watch->retune || visit->differing || visit->target.dry_run)
		return;
	for (unsigned int port = 1; port <= watch->loop->last_port; port++)
		target_set_rate(&visit->target, port, watch->loop->links[port].rate);
	visit->differing = find_changes(&visit->held, &visit->target, NULL, NULL);
	visit->retuned = true;
}

static bool has_loop(const struct visit *visit)
{
	const struct target *target = &visit->target;

	if (target->dry_run || !visit->held.counts[PART_PORTS])
		return false;
	return memcmp(target->tightest_rates, target->rest_rates, sizeof(target->rest_rates)) != 0;
}

void watch_learn(struct visit *visit)
{
	const struct target *target = &visit->target;
	struct port *port = visit->port;
	const struct endport *facts = port->facts;

	if (!has_loop(visit) || (port->watch && port->watch->loop->last_port != facts->last_port)) {
		watch_free(port->watch);
		port->watch = NULL;
	}
	if (has_loop(visit) && !port->watch)
		port->watch = watch_create(facts->last_port);
	if (!port->watch)
		return;

	port->watch->retune = false;
	for (unsigned int number = 1; number <= facts->last_port; number++)
		loop_set_link(port->watch->loop, number, data_rate(facts->links[number].rate_bps),
			      !facts->links[number].to_switch, target->tightest_rates[number],
			      target->rest_rates[number],
			      snapshot_port_marking(&visit->held, number).rate);
}

void watch_take_log(struct visit *visit, const ib_cong_log_t *log)
{
	struct watch *watch = visit->port->watch;
	bool readable = log && log->log_type == LOG_TYPE_SWITCH;

	if (watch)
		loop_take_log(watch->loop, readable ? log->log_details.log_sw.port_map : NULL);
}

/* Returns true if there is a request to send. */
static bool ask_counters(struct visit *visit)
{
	const struct loop_read *read = &visit->read;
	const struct endport *facts = visit->port->facts;
	const struct link *link = &facts->links[read->port];

	visit->counters_lid = read->feeder ? link->peer_lid : facts->lid;
	visit->counters = (struct counter_query){
		.port = read->feeder ? link->peer_port : read->port,
		.needs_sent = !read->feeder,
		.needs_wait = read->feeder || !link->to_switch,
		.agent = &visit->port->watch->agents[read->port][read->feeder],
	};
	return counters_start(&visit->counters, &visit->request) && !visit->silent[read->feeder];
}

void watch_continue(struct visit *visit, u64 now)
{
	struct port *port = visit->port;
	struct watch *watch = port->watch;

	visit->stage = VISIT_OVER;
	if (!visit->watch || !watch || port->state != PORT_IN_SYNC)
		return;

	while (loop_next_read(watch->loop, &visit->read)) {
		if (ask_counters(visit)) {
			visit->stage = VISIT_READ_COUNTERS;
			return;
		}
		loop_take_counters(watch->loop, &visit->read, visit->counters.result, now);
	}
	if (loop_decide(watch->loop, now)) {
		watch->retune = true;
		port->check_at = now;
	}
}

void watch_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	visit->silent[visit->read.feeder] |= outcome == MAD_UNANSWERED;
	if (counters_take(&visit->counters, outcome, reply, &visit->request))
		return;
	loop_take_counters(visit->port->watch->loop, &visit->read, visit->counters.result, now);
	watch_continue(visit, now);
}
