// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>

#include <ibcc/readiness.h>
#include <ibcc/stage.h>
#include <util/clock.h>
#include <util/fixed.h>

#include "reconcile.h"

static size_t port_count(const struct reconciler *reconciler)
{
	return reconciler->fabric ? reconciler->fabric->port_count : 0;
}

static struct port *port_at_lid(const struct reconciler *reconciler, u16 lid)
{
	const struct endport *facts =
		reconciler->fabric ? fabric_find(reconciler->fabric, lid) : NULL;

	return facts ? &reconciler->ports[facts - reconciler->fabric->ports] : NULL;
}

static void free_fabric(struct reconciler *reconciler)
{
	for (size_t i = 0; i < port_count(reconciler); i++) {
		free(reconciler->ports[i].log.congestion);
		watch_free(reconciler->ports[i].watch);
		pool_drop(reconciler->archive->pool, reconciler->ports[i].held);
	}
	for (unsigned int slot = 0; slot < reconciler->settings.max_outstanding_mads; slot++)
		visit_free(&reconciler->visits[slot]);
	free(reconciler->ports);
	free(reconciler->visits);
	fabric_free(reconciler->fabric);
}

static bool poll_is_due(const struct reconciler *reconciler, u64 now)
{
	/* Reading a log clears it, so a standby leaves that to the master. */
	return !reconciler->standby && reconciler->settings.log_period &&
	       now >= reconciler->poll_at;
}

static bool watch_is_due(const struct reconciler *reconciler, u64 now)
{
	return !reconciler->standby && reconciler->settings.log_period &&
	       now >= reconciler->watch_at;
}

static bool cas_are_ready(const struct reconciler *reconciler)
{
	struct readiness cas = {};

	for (size_t i = 0; i < port_count(reconciler); i++) {
		const struct port *port = &reconciler->ports[i];

		if (is_switch(port->facts))
			continue;
		cas.unchecked += !port->checked;
		readiness_add(&cas, port->state,
			      port->held && snapshot_reacts(&port->held->snapshot));
	}
	return may_begin_marking(&cas);
}

static void start_round(struct reconciler *reconciler, bool everyone, u64 now)
{
	const struct settings *settings = &reconciler->settings;
	struct round *round = &reconciler->round;

	*round = (struct round){
		.running = true,
		.pass = now >= reconciler->pass_at,
		.everyone = everyone,
		.poll = poll_is_due(reconciler, now),
		.ports_left = port_count(reconciler),
		.started_at = now,
	};
	if (round->pass)
		reconciler->pass_at = now + settings->period;
	if (round->poll)
		reconciler->poll_at = now + settings->log_period;
	round->news = archive_follow(reconciler->archive) || round->pass || round->poll;
	if (watch_is_due(reconciler, now)) {
		reconciler->watch_at = now + loop_period(settings);
		watch_choose(&reconciler->turns, reconciler->ports, port_count(reconciler));
	}
	reconciler->check_at = U64_MAX;
	archive_refresh(reconciler->archive);
}

static void carry_over(struct port *port, struct port *old, const struct endport *facts)
{
	if (old && old->facts->guid == facts->guid) {
		*port = *old;
		old->log.congestion = NULL;
		old->held = NULL;
		old->watch = NULL;
	}
	/* Another port may be at a link's end now. */
	if (port->watch)
		memset(port->watch->agents, 0,
		       (port->watch->loop->last_port + 1) * sizeof(*port->watch->agents));
	port->facts = facts;
	/* Probe missing attributes again with a Get, except this one, which would take a Set. */
	port->lacks &= attribute_bit(IB_MAD_ATTR_CLASS_PORT_INFO);
	/* This covers a new port too, because PORT_IN_SYNC is 0. */
	if (port->state == PORT_IN_SYNC) {
		port->state = PORT_PENDING;
		snprintf(port->reason, sizeof(port->reason), "not checked since the last sweep");
	}
}

/* The rounds serve the configs of all stages: as often as any asks, and as gently. */
static struct settings round_settings(const struct config *config, const struct fabric *fabric)
{
	struct settings all = plan_fabric_settings(config, &fabric->inherited);

	while ((config = config->base)) {
		struct settings one = plan_fabric_settings(config, &fabric->inherited);

		all.period = powercc_min(all.period, one.period);
		if (one.log_period)
			all.log_period = powercc_min(all.log_period ?: U64_MAX, one.log_period);
		all.max_outstanding_mads =
			powercc_min(all.max_outstanding_mads, one.max_outstanding_mads);
	}
	return all;
}

int reconcile_adopt(struct reconciler *reconciler, struct fabric *fabric,
		    const struct config *config)
{
	struct settings settings = round_settings(config, fabric);
	struct visit *visits = calloc(settings.max_outstanding_mads, sizeof(*visits));
	struct port *ports = calloc(fabric->port_count + 1, sizeof(*ports));
	bool same_config =
		reconciler->config && same_stamp(reconciler->config->stamp, config->stamp);
	bool same_role = reconciler->standby == fabric->of_standby;

	if (!visits || !ports) {
		free(visits);
		free(ports);
		return -ENOMEM;
	}
	for (size_t i = 0; i < fabric->port_count; i++) {
		const struct endport *facts = &fabric->ports[i];
		const struct policy policy = policy_of(config_for_port(config, facts), fabric);

		carry_over(&ports[i], port_at_lid(reconciler, facts->lid), facts);
		ports[i].checked &= same_config && same_role;
		ports[i].agreed &= same_config;
		ports[i].dry_run =
			is_dry_run(&policy, facts) && goal_of(&policy, facts) != GOAL_IGNORE;
	}

	free_fabric(reconciler);
	reconciler->config = config;
	reconciler->fabric = fabric;
	reconciler->ports = ports;
	reconciler->visits = visits;
	reconciler->settings = settings;
	reconciler->standby = fabric->of_standby;
	reconciler->passes = same_role ? reconciler->passes : 0;
	reconciler->pass_at = 0;
	reconciler->poll_at = 0;
	reconciler->watch_at =
		powercc_min(reconciler->watch_at, clock_ns() + loop_period(&settings));
	reconciler->may_mark = cas_are_ready(reconciler);
	start_round(reconciler, true, clock_ns());
	return 0;
}

void reconcile_inherit(struct reconciler *reconciler)
{
	for (size_t i = 0; i < port_count(reconciler); i++)
		reconciler->ports[i].inherited = true;
}

void reconcile_release(struct reconciler *reconciler)
{
	for (size_t i = 0; i < port_count(reconciler); i++) {
		struct port *port = &reconciler->ports[i];

		if (stage_has(reconciler->config, port->facts)) {
			port->inherited = false;
			port->kept = false;
		}
	}
}

void reconcile_stop(struct reconciler *reconciler)
{
	if (!reconciler->fabric)
		return;
	mad_drain(reconciler->channel);
	free_fabric(reconciler);
	*reconciler = (struct reconciler){ .channel = reconciler->channel,
					   .archive = reconciler->archive,
					   .keyring = reconciler->keyring };
}

static void note_due(struct reconciler *reconciler, const struct port *port)
{
	if (port->check_at)
		reconciler->check_at = powercc_min(reconciler->check_at, port->check_at);
}

static const struct snapshot *saved_for(const struct reconciler *reconciler,
					const struct port *port)
{
	const struct pooled *saved = archive_find(reconciler->archive, port->facts->guid);

	return saved ? &saved->snapshot : NULL;
}

/* Unless this fails, the visit waits for resume_saved(). */
static void save(struct reconciler *reconciler, struct visit *visit)
{
	struct message error;
	int err = archive_add(reconciler->archive, visit->port->facts->guid, &visit->held,
			      visit->to_save, &error);

	visit->saved = saved_for(reconciler, visit->port);
	if (err)
		visit_saved(visit, error.text, clock_ns());
}

static void end_visit(struct reconciler *reconciler, struct visit *visit)
{
	struct pool *pool = reconciler->archive->pool;
	struct port *port = visit->port;
	struct pooled *before = port->held;

	if (visit->check) {
		port->held = visit->held_is_whole ? pool_take(pool, &visit->held) : NULL;
		pool_drop(pool, before);
		port->agreed = port->state == PORT_IN_SYNC;
	}
	note_due(reconciler, port);
	visit_free(visit);
	visit->port = NULL;
	reconciler->visiting--;
}

/* Sends the visit's next request, or frees its slot. */
static void send_or_end(struct reconciler *reconciler, unsigned int slot)
{
	struct visit *visit = &reconciler->visits[slot];
	struct mad_counts *mads = &reconciler->round.mads;

	if (visit->stage == VISIT_SAVE)
		save(reconciler, visit);
	if (visit->stage == VISIT_SAVE)
		return;
	if (visit->stage == VISIT_OVER) {
		end_visit(reconciler, visit);
		return;
	}
	if (visit->request.header.method == IB_MAD_METHOD_SET)
		mads->sets++;
	else
		mads->gets++;
	mad_send(reconciler->channel, slot, visit_route(visit), &visit->request);
}

static void collect(struct reconciler *reconciler, unsigned int slot)
{
	struct visit *visit = &reconciler->visits[slot];
	u64 updates = visit->port->updates;
	enum mad_outcome outcome;
	ib_cc_mad_t reply;

	outcome = mad_collect(reconciler->channel, slot, &reply);
	if (outcome == MAD_IN_FLIGHT)
		return;
	reconciler->round.mads.unanswered += outcome == MAD_UNANSWERED;
	reconciler->round.mads.malformed += outcome == MAD_MALFORMED;
	visit_continue(visit, outcome, &reply, clock_ns());
	reconciler->updates += visit->port->updates - updates;
	send_or_end(reconciler, slot);
}

static bool reads_log(const struct reconciler *reconciler, const struct port *port)
{
	const struct config *config = config_for_port(reconciler->config, port->facts);

	return plan_fabric_settings(config, &reconciler->fabric->inherited).log_period;
}

static void visit_next_port(struct reconciler *reconciler, unsigned int slot, u64 now)
{
	struct port *port =
		&reconciler->ports[reconciler->cursor++ % reconciler->fabric->port_count];
	struct round *round = &reconciler->round;
	bool check = round->everyone || (port->check_at ? now >= port->check_at : round->pass);
	bool poll = round->poll && !round->second_lap && reads_log(reconciler, port);
	bool watch = port->watch && port->watch->due;

	round->ports_left--;
	if (round->second_lap)
		check = port->awaits_cas;
	if (watch)
		port->watch->due = false;
	round->news |= check;
	if (!check && !poll && !watch) {
		note_due(reconciler, port);
		return;
	}
	reconciler->visits[slot] = (struct visit){
		.port = port,
		.fabric = reconciler->fabric,
		.config = config_for_port(reconciler->config, port->facts),
		.known_keys = reconciler->keyring,
		.saved = saved_for(reconciler, port),
		.saved_error = reconciler->archive->error.text,
		.may_mark = reconciler->may_mark,
		.check = check,
		.poll = poll,
		.watch = watch,
	};
	reconciler->visiting++;
	visit_start(&reconciler->visits[slot], now);
	send_or_end(reconciler, slot);
}

/* The notice holds the key that was tried. That is never kept. */
static void take_notice(struct reconciler *reconciler, const struct mad_notice *notice)
{
	const ib_mad_notice_attr_t *attribute = ib_cc_mad_get_mgt_data_ptr(&notice->mad);
	struct port *port = port_at_lid(reconciler, notice->lid);
	u16 offender = cl_ntoh16(attribute->data_details.ntc_cckey_0.slid);

	/* A repress with the wrong key would be another violation. */
	if (!port || !port->answers)
		return;
	mad_repress(reconciler->channel, notice, port->key);
	port->violations.notices++;
	port->violations.last_lid = offender;
	port->violations.last_method = attribute->data_details.ntc_cckey_0.method;
	port->violations.last_attribute = attribute->data_details.ntc_cckey_0.attribute_id;
	if (offender != reconciler->fabric->sm_lid) {
		reconciler->intrusions++;
		reconciler->intruder_lid = offender;
	}
}

/* Returns whether there is a switch to go back to. */
static bool start_second_lap(struct reconciler *reconciler)
{
	struct round *round = &reconciler->round;

	reconciler->may_mark = cas_are_ready(reconciler);
	if (!reconciler->may_mark || round->second_lap)
		return false;

	for (size_t i = 0; i < port_count(reconciler); i++)
		round->second_lap |= reconciler->ports[i].awaits_cas;
	round->ports_left = round->second_lap ? port_count(reconciler) : 0;
	return round->second_lap;
}

/* The saved settings are on the disk before the first Set. One fsync serves all that wait. */
static void resume_saved(struct reconciler *reconciler)
{
	struct message error;
	int err = archive_sync(reconciler->archive, &error);

	for (unsigned int slot = 0; slot < reconciler->settings.max_outstanding_mads; slot++) {
		struct visit *visit = &reconciler->visits[slot];

		if (visit->port && visit->stage == VISIT_SAVE) {
			visit_saved(visit, err ? error.text : NULL, clock_ns());
			send_or_end(reconciler, slot);
		}
	}
}

static void run_slots(struct reconciler *reconciler, bool may_start, u64 now)
{
	for (unsigned int slot = 0; slot < reconciler->settings.max_outstanding_mads; slot++) {
		if (reconciler->visits[slot].port)
			collect(reconciler, slot);
		while (may_start && reconciler->round.ports_left && !reconciler->visits[slot].port)
			visit_next_port(reconciler, slot, now);
	}
	resume_saved(reconciler);
}

bool reconcile_run(struct reconciler *reconciler, bool may_start)
{
	struct round *round = &reconciler->round;
	struct mad_notice notice;
	u64 now = clock_ns();
	bool news;

	if (!reconciler->fabric)
		return false;
	for (int i = 0; i < POWERCC_NOTICE_BACKLOG && mad_next_notice(reconciler->channel, &notice);
	     i++)
		take_notice(reconciler, &notice);

	if (!round->running) {
		/* A preview of a restore goes by the status, which so has to follow the file. */
		if (now < reconciler->pass_at && !poll_is_due(reconciler, now) &&
		    !watch_is_due(reconciler, now) && now < reconciler->check_at)
			return archive_follow(reconciler->archive);
		start_round(reconciler, false, now);
	}

	do {
		run_slots(reconciler, may_start, now);
		if (round->ports_left || reconciler->visiting)
			return false;
	} while (start_second_lap(reconciler));

	round->duration_ns = clock_ns() - round->started_at;
	if (round->pass) {
		reconciler->passes++;
		reconciler->last_pass = *round;
	}
	news = round->news;
	*round = (struct round){};
	return news;
}

void reconcile_tally(const struct reconciler *reconciler, size_t tally[PORT_STATE_COUNT])
{
	memset(tally, 0, PORT_STATE_COUNT * sizeof(*tally));
	for (size_t i = 0; i < port_count(reconciler); i++)
		tally[reconciler->ports[i].state]++;
}

struct rollout reconcile_rollout(const struct reconciler *reconciler)
{
	size_t tally[PORT_STATE_COUNT];
	struct rollout rollout = {};

	for (size_t i = 0; i < port_count(reconciler); i++) {
		const struct port *port = &reconciler->ports[i];
		const struct config *config = config_for_port(reconciler->config, port->facts);
		bool unread = !port->checked || port->state == PORT_FAILING;

		rollout.staged += config->top.stage.count && stage_has(config, port->facts);
		rollout.dry_run += port->dry_run;
		rollout.differing += reconciler->standby && port->held && !port->agreed;
		rollout.inherited += port->kept || (port->inherited && unread);
		rollout.kept += port->kept;
		rollout.overwritten += port->overwrites != 0;
		rollout.overwrites += port->overwrites;
	}
	reconcile_tally(reconciler, tally);
	rollout.managed = port_count(reconciler) - tally[PORT_IGNORED];
	/* Some hosts may have gone since a standby's discovery. If all are silent, it lacks the key. */
	if (reconciler->standby && !tally[PORT_IN_SYNC] && !tally[PORT_PENDING])
		rollout.differing = tally[PORT_FAILING];
	return rollout;
}
