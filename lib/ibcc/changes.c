// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "changes.h"
#include "wire.h"

struct search {
	const struct snapshot *held;
	const struct snapshot *wanted;
	const struct target *target;
	change_handler *handler;
	void *context;
	enum part part;
	unsigned int parts;
};

static void report(struct search *search, const char *field, int index, u64 old, u64 new)
{
	search->parts |= 1U << search->part;
	if (search->handler)
		search->handler(search->context,
				&(struct change){ search->part, field, index, old, new });
}

static void compare(struct search *search, const char *field, int index, u64 old, u64 new)
{
	if (old != new)
		report(search, field, index, old, new);
}

static bool is_protected(const union cc_block *block)
{
	return block->key.protect_bit & KEY_PROTECTED;
}

static void compare_key(struct search *search, const union cc_block *old, const union cc_block *new)
{
	compare(search, "key", NO_INDEX, cl_ntoh64(old->key.cc_key), cl_ntoh64(new->key.cc_key));
	compare(search, "key_protect", NO_INDEX, is_protected(old), is_protected(new));
	compare(search, "key_lease", NO_INDEX, cl_ntoh16(old->key.lease_period),
		cl_ntoh16(new->key.lease_period));
}

static void compare_trap(struct search *search, const union cc_block *old,
			 const union cc_block *new)
{
	compare(search, "trap_lid", NO_INDEX, cl_ntoh16(old->trap.trap_lid),
		cl_ntoh16(new->trap.trap_lid));
}

/* A switch need not keep the bits of ports that it does not have. */
static void compare_mask(struct search *search, const char *field, const u8 *old, const u8 *new)
{
	for (int port = search->target->first_port; port <= search->target->last_port; port++)
		compare(search, field, port, port_mask_has(old, port), port_mask_has(new, port));
}

/* A control map only says which fields a Set is about, so none is compared. */
static void compare_switch(struct search *search, const union cc_block *old,
			   const union cc_block *new)
{
	struct marking before = snapshot_switch_marking(search->held);
	struct marking after = snapshot_switch_marking(search->wanted);

	compare(search, "threshold", NO_INDEX, before.threshold, after.threshold);
	compare(search, "packet_size", NO_INDEX, before.packet_size, after.packet_size);
	compare(search, "marking_rate", NO_INDEX, before.rate, after.rate);
	compare_mask(search, "victim_mask", old->sw.victim_mask, new->sw.victim_mask);
	if (!search->target->abilities.credit_starvation)
		return;
	compare_mask(search, "credit_mask", old->sw.credit_mask, new->sw.credit_mask);
	compare(search, "credit_starvation_threshold", NO_INDEX,
		cl_ntoh16(old->sw.cs_threshold_resv) >> 12,
		cl_ntoh16(new->sw.cs_threshold_resv) >> 12);
	compare(search, "credit_starvation_return_delay", NO_INDEX,
		cl_ntoh16(old->sw.cs_return_delay), cl_ntoh16(new->sw.cs_return_delay));
}

static const char *const port_fields[] = { "threshold", "packet_size", "marking_rate",
					   "control_type" };

/* One of port_fields, of a switch's @port or, with NO_INDEX, of the switch. */
static u64 port_value(const struct snapshot *snapshot, int port, size_t field)
{
	const ib_sw_port_cong_setting_element_t *element =
		port == NO_INDEX ? NULL : snapshot_element(snapshot, port);
	struct marking marking =
		element ? snapshot_port_marking(snapshot, port) : snapshot_switch_marking(snapshot);
	const u64 values[ARRAY_SIZE(port_fields)] = {
		marking.threshold, marking.packet_size, marking.rate,
		element && element->valid_ctrl_type_res_threshold & ELEMENT_CREDIT_STARVATION
	};

	return values[field];
}

static void compare_ports(struct search *search, const union cc_block *old __attribute__((unused)),
			  const union cc_block *new __attribute__((unused)))
{
	for (size_t field = 0; field < ARRAY_SIZE(port_fields); field++) {
		u64 of_switch = port_value(search->wanted, NO_INDEX, field);

		for (int port = search->target->first_port; port <= search->target->last_port;
		     port++) {
			u64 value = port_value(search->wanted, port, field);

			/* A port with no element follows the switch, whose change is reported. */
			if (snapshot_element(search->held, port) || value != of_switch)
				compare(search, port_fields[field], port,
					port_value(search->held, port, field), value);
		}
	}
}

static const char *const sl_fields[] = { "ccti_timer", "ccti_increase", "trigger_threshold",
					 "ccti_min" };

static u64 sl_value(const union cc_block *block, int sl, size_t field)
{
	const ib_ca_cong_entry_t *entry = &block->ca.entry_list[sl];
	const u64 values[ARRAY_SIZE(sl_fields)] = { cl_ntoh16(entry->ccti_timer),
						    entry->ccti_increase, entry->trigger_threshold,
						    entry->ccti_min };

	return values[field];
}

static void compare_ca(struct search *search, const union cc_block *old, const union cc_block *new)
{
	bool rollback = search->target->goal == GOAL_ROLLBACK;

	for (size_t field = 0; field < ARRAY_SIZE(sl_fields); field++) {
		for (int sl = 0; sl < SL_COUNT; sl++)
			compare(search, sl_fields[field], sl, sl_value(old, sl, field),
				sl_value(new, sl, field));
	}
	/* A rollback sends no Set for it alone, but one for the entries changes it too. */
	if ((!rollback || search->parts & PART_BIT(CA)) && !search->target->abilities.fixed_control)
		compare(search, "port_control", NO_INDEX, cl_ntoh16(old->ca.port_control) & 1,
			cl_ntoh16(new->ca.port_control) & 1);
}

static void compare_table(struct search *search, const union cc_block *old,
			  const union cc_block *new)
{
	unsigned int before = snapshot_table_length(search->held);
	unsigned int after = snapshot_table_length(search->wanted);
	bool same = before == after && old->table.ccti_limit == new->table.ccti_limit;

	/* For a rollback, a shorter table without delays will do, as a new port has. */
	if (search->target->goal == GOAL_ROLLBACK && before < after)
		same = true;
	for (unsigned int index = 0; same && index < before; index++)
		same = snapshot_table_entry(search->held, index) ==
		       snapshot_table_entry(search->wanted, index);
	if (!same)
		report(search, "table", NO_INDEX, before, after);
}

unsigned int find_changes(const struct snapshot *held, const struct target *target,
			  change_handler *handler, void *context)
{
	static typeof(compare_key) *const comparers[PART_COUNT] = {
		compare_key, compare_trap, compare_switch, compare_ports, compare_ca, compare_table,
	};
	struct search search = { held, &target->wanted, target, handler, context, 0, 0 };

	for (; search.part < PART_COUNT; search.part++) {
		const union cc_block *old = snapshot_block(held, search.part, 0);
		const union cc_block *new = snapshot_block(&target->wanted, search.part, 0);

		if (old && new)
			comparers[search.part](&search, old, new);
	}
	return search.parts;
}

static bool is_policy_change(const struct change *change, const struct endport *port)
{
	if (change->part == PART_TRAP)
		return false;
	if (!(1U << change->part & MARKING_PARTS) || change->index <= 0)
		return true;
	/* A host joins the victim mask when its link comes up. */
	if (!strcmp(change->field, "victim_mask") && change->new)
		return false;
	return port->links[change->index].rate_bps;
}

struct policy_search {
	const struct endport *port;
	bool found;
};

static void note_policy_change(void *context, const struct change *change)
{
	struct policy_search *search = context;

	search->found |= is_policy_change(change, search->port);
}

bool differs_in_policy(const struct snapshot *held, const struct target *target,
		       const struct endport *port)
{
	struct policy_search search = { port, false };

	find_changes(held, target, note_policy_change, &search);
	return search.found;
}
