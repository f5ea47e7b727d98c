// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "visit_steps.h"

static u32 bit_of(enum part part)
{
	return attribute_bit(part_kinds[part].attribute);
}

/* @ids has a bit for each attribute's ID. */
static void list_attributes(struct message *list, const char *start, u32 ids)
{
	for (unsigned int id = 0; ids >> id; id++) {
		if (ids >> id & 1)
			add_item(list, start, ", ", "%s", attribute_name(cl_hton16(id)));
	}
}

static u32 ids_of(unsigned int parts)
{
	u32 ids = 0;

	for (int part = 0; part < PART_COUNT; part++) {
		if (parts >> part & 1)
			ids |= bit_of(part);
	}
	return ids;
}

static unsigned int parts_in(const struct snapshot *snapshot)
{
	unsigned int parts = 0;

	for (int part = 0; part < PART_COUNT; part++)
		parts |= (snapshot->counts[part] != 0) << part;
	return parts;
}

/* What to say of a port that is in sync. */
static void describe_sync(const struct visit *visit, struct message *reason)
{
	const struct target *target = &visit->target;
	const struct port *port = visit->port;
	u32 missed = attribute_bit(IB_MAD_ATTR_CONG_LOG) | attribute_bit(IB_MAD_ATTR_TIME_STAMP) |
		     ids_of(parts_in(&target->wanted));

	if (target->goal == GOAL_ROLLBACK) {
		complain(reason, REASON_ROLLED_BACK);
		return;
	}
	if (target->goal == GOAL_RESTORE) {
		complain(reason, "%s", visit->saved ? REASON_RESTORED : REASON_NOTHING_SAVED);
		return;
	}

	list_attributes(reason, "it lacks ", port->lacks & missed);
	if (target->starvation_dropped)
		add_item(reason, "it lacks ", ", ", "credit starvation");
	if (port->abilities.fixed_control)
		add_item(reason, "", "; ", "it keeps its own port_control");
	if (is_switch(port->facts) && !snapshot_marks(&visit->held, port->facts))
		add_item(reason, "", "; ", "it never marks");
}

static void conclude_check(struct visit *visit, u64 now)
{
	static const char *const dry_runs[] = {
		[GOAL_PLAN] = "dry run: would set ",
		[GOAL_ROLLBACK] = "dry run: would clear ",
		[GOAL_RESTORE] = "dry run: would restore ",
	};
	struct message reason = {};

	visit->held_is_whole = true;
	watch_learn(visit);
	if (visit->failure.text[0]) {
		visit_conclude(visit, PORT_FAILING, visit->failure.text, now);
	} else if (visit->target.dry_run && visit->differing) {
		list_attributes(&reason, hold_reason(visit) ?: dry_runs[visit->target.goal],
				ids_of(visit->differing));
		visit_conclude(visit, PORT_PENDING, reason.text, now);
	} else if (visit->port->awaits_cas) {
		visit_conclude(visit, PORT_PENDING, REASON_AWAITS_CAS, now);
	} else {
		describe_sync(visit, &reason);
		visit->port->updates += visit->written && !visit->retuned;
		visit_conclude(visit, PORT_IN_SYNC, reason.text, now);
	}
}

/* A table is read up to its limit, and as far as it will be overwritten. */
static unsigned int blocks_to_read(const struct visit *visit, enum part part)
{
	const struct abilities *abilities = &visit->port->abilities;
	const struct endport *facts = visit->port->facts;
	const union cc_block *first = snapshot_block(&visit->held, PART_TABLE, 0);
	unsigned int limit = first ? cl_ntoh16(first->table.ccti_limit) : 0;
	bool as_ca = abilities->table_capacity && (!is_switch(facts) || abilities->port0);

	switch (part) {
	case PART_SWITCH:
		return is_switch(facts);
	case PART_PORTS:
		return is_switch(facts) ? facts->last_port / PORTS_PER_BLOCK + 1 : 0;
	case PART_TABLE:
		if (!as_ca)
			return 0;
		return powercc_min(powercc_max(limit / TABLE_BLOCK_ENTRIES + 1,
					       visit->target.wanted.counts[part]),
				   abilities->table_capacity / TABLE_BLOCK_ENTRIES);
	case PART_CA:
		return as_ca;
	default:
		return 1;
	}
}

static void write_block(struct visit *visit, const union cc_block *block)
{
	const struct part_kind *kind = &part_kinds[visit->part];

	visit_ask(visit, VISIT_WRITE, kind->attribute, visit->block);
	memcpy(visit->request.mgt_data, block, kind->size);
	if (visit->part == PART_KEY)
		((ib_cong_key_info_t *)visit->request.mgt_data)->violations =
			cl_hton16(visit->port->violations.count);
}

/* Makes the next request for one of the stage's parts. Returns false if there is none. */
static bool seek(struct visit *visit, enum visit_stage stage, unsigned int parts)
{
	for (; visit->part < PART_COUNT; visit->part++, visit->block = 0) {
		enum part part = visit->part;
		union cc_block block;

		if (!(parts >> part & 1) || visit->port->lacks & bit_of(part))
			continue;
		if (stage != VISIT_WRITE && visit->block < blocks_to_read(visit, part)) {
			visit_ask(visit, stage, part_kinds[part].attribute, visit->block);
			return true;
		}
		if (stage == VISIT_WRITE && visit->block < visit->target.wanted.counts[part]) {
			block = attribute_build(&visit->held, &visit->target, part, visit->block);
			visit->verbatim = false;
			write_block(visit, &block);
			return true;
		}
	}
	visit->part = 0;
	return false;
}

/* Whether a port of the switch is to differ from the switch's own setting. */
static bool ports_stand_out(const struct target *target)
{
	struct marking whole = snapshot_switch_marking(&target->wanted);

	for (unsigned int port = target->first_port; port <= target->last_port; port++) {
		struct marking one = snapshot_port_marking(&target->wanted, port);

		if (one.rate != whole.rate || one.threshold != whole.threshold ||
		    one.packet_size != whole.packet_size)
			return true;
	}
	return false;
}

/* The parts that differ and may be set now. */
static unsigned int parts_to_write(struct visit *visit)
{
	const struct target *target = &visit->target;
	const struct endport *facts = visit->port->facts;
	unsigned int parts = visit->differing;

	if (parts && visit->key_foreign)
		visit_note(visit, "it has a CC_Key that the config does not name");
	if (target->dry_run || visit->key_foreign)
		return 0;

	if (parts & PART_BIT(SWITCH) && ports_stand_out(target))
		parts |= PART_BIT(PORTS);
	visit->port->awaits_cas =
		parts & MARKING_PARTS && !visit->may_mark && target->goal == GOAL_PLAN &&
		!snapshot_marks(&visit->held, facts) && snapshot_marks(&target->wanted, facts);
	return visit->port->awaits_cas ? parts & ~MARKING_PARTS : parts;
}

static void verify(struct visit *visit)
{
	unsigned int wrong =
		find_changes(&visit->held, &visit->target, NULL, NULL) & visit->written;

	/* A CA need not have both kinds of port control. */
	if (wrong & PART_BIT(CA)) {
		visit->target.abilities.fixed_control = true;
		wrong &= find_changes(&visit->held, &visit->target, NULL, NULL);
		visit->port->abilities.fixed_control = !(wrong & PART_BIT(CA));
	}
	if (wrong)
		visit_note(visit, "%s does not read back as it was set",
			   part_kinds[ffs((int)wrong) - 1].name);
}

static void write_and_verify(struct visit *visit, enum visit_stage stage, u64 now)
{
	if (stage == VISIT_WRITE && seek(visit, VISIT_WRITE, visit->to_write))
		return;
	if (seek(visit, VISIT_VERIFY, visit->written))
		return;
	verify(visit);
	conclude_check(visit, now);
}

/* The probe has read the key and the class. */
static void survey(struct visit *visit, u64 now)
{
	if (seek(visit, VISIT_SURVEY, ~(PART_BIT(KEY) | PART_BIT(TRAP))))
		return;

	target_keep_tightened(&visit->target, &visit->held);
	visit->port->plan.marking = snapshot_switch_marking(&visit->target.wanted);
	visit->differing = find_changes(&visit->held, &visit->target, NULL, NULL);
	hold_decide(visit);
	watch_retune(visit);
	visit->to_write = parts_to_write(visit);
	/* A switch that the loop retunes holds the plan, which a restore must not return to. */
	if (!visit->to_write || visit->target.goal == GOAL_RESTORE || visit->retuned) {
		write_and_verify(visit, VISIT_WRITE, now);
		return;
	}

	visit->to_save = visit->to_write & (visit->key_hidden ? ~PART_BIT(KEY) : ~0U);
	if (visit->to_save & MARKING_PARTS)
		visit->to_save |= MARKING_PARTS;
	visit->stage = VISIT_SAVE;
}

void visit_saved(struct visit *visit, const char *error, u64 now)
{
	/* A full disk must not stand in the way of turning congestion control off. */
	if (error && visit->target.goal != GOAL_ROLLBACK) {
		visit_note(visit, "its settings cannot be saved first: %s", error);
		visit->to_write = 0;
	}
	write_and_verify(visit, VISIT_WRITE, now);
}

void sync_start(struct visit *visit, u64 now)
{
	visit->part = 0;
	visit->block = 0;
	survey(visit, now);
}

/*
 * What makes a Set take effect, such as its control map, reads back too. So a restore sends the
 * saved bytes once more as they were. Returns true if it has made that request.
 */
static bool write_verbatim(struct visit *visit)
{
	const union cc_block *saved =
		snapshot_block(&visit->target.wanted, visit->part, visit->block);

	if (visit->target.goal != GOAL_RESTORE || visit->verbatim ||
	    !(1U << visit->part & (MARKING_PARTS | PART_BIT(CA))) ||
	    !memcmp(visit->request.mgt_data, saved, part_kinds[visit->part].size))
		return false;
	visit->verbatim = true;
	write_block(visit, saved);
	return true;
}

static void take_written(struct visit *visit)
{
	visit->written |= 1U << visit->part;
	if (visit->part == PART_SWITCH)
		visit->written |= PART_BIT(PORTS);
	if (visit->part == PART_KEY)
		visit->port->key = snapshot_key(&visit->target.wanted);
}

/* Some ports refuse a Get beyond their table's limit. */
static bool is_past_table(const struct visit *visit, enum mad_outcome outcome)
{
	return outcome == MAD_REFUSED && visit->stage != VISIT_WRITE && visit->part == PART_TABLE &&
	       visit->block;
}

static void skip_part(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply)
{
	if (outcome == MAD_UNSUPPORTED && part_kinds[visit->part].optional) {
		visit->port->lacks |= bit_of(visit->part);
		visit->written &= ~(1U << visit->part);
		visit->held.counts[visit->part] = 0;
	} else if (!is_past_table(visit, outcome)) {
		visit_note_outcome(visit, outcome, reply);
	}
	visit->part++;
	visit->block = 0;
}

void sync_take(struct visit *visit, enum mad_outcome outcome, const ib_cc_mad_t *reply, u64 now)
{
	const struct part_kind *kind = &part_kinds[visit->part];
	struct message reason;

	if (is_transient(outcome)) {
		visit_give_up(visit, outcome, reply, now);
		return;
	}
	if (outcome == MAD_UNSUPPORTED && visit->stage == VISIT_SURVEY && !kind->optional) {
		complain(&reason, "it has no %s", kind->name);
		visit_conclude(visit, PORT_UNSUPPORTED, reason.text, now);
		return;
	}

	if (outcome != MAD_ANSWERED && !(visit->stage == VISIT_WRITE && visit->verbatim)) {
		skip_part(visit, outcome, reply);
	} else if (visit->stage == VISIT_WRITE) {
		take_written(visit);
		if (write_verbatim(visit))
			return;
		visit->block++;
	} else if (snapshot_put(&visit->held, visit->part, visit->block++, reply->mgt_data)) {
		visit_conclude(visit, PORT_FAILING, "out of memory", now);
		return;
	}

	if (visit->stage == VISIT_SURVEY)
		survey(visit, now);
	else
		write_and_verify(visit, visit->stage, now);
}
