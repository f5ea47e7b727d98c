// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "target.h"
#include "wire.h"

static enum goal goal_in(const struct settings *settings)
{
	if (settings->ignore)
		return GOAL_IGNORE;
	if (settings->restore)
		return GOAL_RESTORE;
	return settings->rollback ? GOAL_ROLLBACK : GOAL_PLAN;
}

enum goal goal_of(const struct policy *policy, const struct endport *port)
{
	struct settings settings = plan_port_settings(policy->config, policy->inherited, port);

	return goal_in(&settings);
}

/* A dry run for one of a switch's links holds for the whole switch. */
bool is_dry_run(const struct policy *policy, const struct endport *port)
{
	const struct list *stage = &policy->config->top.stage;
	struct endport link = *port;

	if (stage->count && !selector_has(stage, port->guid) &&
	    !selector_has(stage, port->node_guid))
		return true;
	if (plan_port_settings(policy->config, policy->inherited, port).dry_run)
		return true;

	for (unsigned int number = 1; number <= port->last_port; number++) {
		link.rate_bps = port->links[number].rate_bps;
		if (link.rate_bps && link.rate_bps != port->rate_bps &&
		    plan_port_settings(policy->config, policy->inherited, &link).dry_run)
			return true;
	}
	return false;
}

static int want_key(struct target *target, const struct settings *settings, u16 sm_lid)
{
	ib_class_port_info_t trap = {};
	ib_cong_key_info_t key = {};

	if (!GIVEN(settings, key) && !settings->rollback)
		return 0;
	if (settings->key && !settings->rollback) {
		key.cc_key = cl_hton64(settings->key);
		key.protect_bit = settings->key_protect ? KEY_PROTECTED : 0;
		key.lease_period = cl_hton16(settings->key_lease / NSEC_PER_SEC);
		trap.trap_lid = cl_hton16(sm_lid);
		trap.trap_pkey = IB_DEFAULT_PKEY;
		trap.trap_hop_qp = IB_QP1;
		trap.trap_qkey = IB_QP1_WELL_KNOWN_Q_KEY;
	}
	if (target->abilities.traps && snapshot_put(&target->wanted, PART_TRAP, 0, &trap))
		return -ENOMEM;
	return snapshot_put(&target->wanted, PART_KEY, 0, &key);
}

static void drop_starvation(struct target *target, ib_sw_cong_setting_t *setting)
{
	const struct port_mask none = {};

	target->starvation_dropped = setting->cs_threshold_resv || setting->cs_return_delay ||
				     memcmp(setting->credit_mask, &none, sizeof(none)) != 0;
	setting->control_map &= ~CL_HTON32(SWITCH_CONTROLS_STARVATION);
	setting->cs_threshold_resv = 0;
	setting->cs_return_delay = 0;
	memcpy(setting->credit_mask, &none, sizeof(none));
}

static int want_switch(struct target *target, const struct policy *policy,
		       const struct endport *port)
{
	ib_sw_port_cong_setting_t block = {};
	struct switch_plan plan;

	plan_switch(&plan, policy->config, policy->inherited, port, target->abilities.port0);
	if (!target->abilities.credit_starvation)
		drop_starvation(target, &plan.setting);
	target->tightest_rate = plan.marking.tightest_rate;

	for (unsigned int number = 0; number <= plan.last_port; number++) {
		const struct marking *marking = &plan.ports[number];
		unsigned int index = number % PORTS_PER_BLOCK;

		target->tightest_rates[number] = marking->tightest_rate;
		target->rest_rates[number] = marking->rate;
		if (number >= plan.first_port)
			block.block[index] = (ib_sw_port_cong_setting_element_t){
				ELEMENT_VALID | marking->threshold, marking->packet_size,
				cl_hton16(marking->rate)
			};
		if (index < PORTS_PER_BLOCK - 1 && number < plan.last_port)
			continue;
		if (snapshot_put(&target->wanted, PART_PORTS, number / PORTS_PER_BLOCK, &block))
			return -ENOMEM;
		block = (ib_sw_port_cong_setting_t){};
	}
	return snapshot_put(&target->wanted, PART_SWITCH, 0, &plan.setting);
}

static int want_ca(struct target *target, const struct ca_plan *plan)
{
	const struct table *table = &plan->table;

	for (unsigned int first = 0; first < table->entries; first += TABLE_BLOCK_ENTRIES) {
		ib_cc_tbl_t block = { .ccti_limit = cl_hton16(table->entries - 1) };

		for (unsigned int i = 0; i < TABLE_BLOCK_ENTRIES && first + i < table->entries; i++)
			block.entry_list[i].shift_multiplier =
				cl_hton16(table_at(table, first + i));
		if (snapshot_put(&target->wanted, PART_TABLE, first / TABLE_BLOCK_ENTRIES, &block))
			return -ENOMEM;
	}
	return snapshot_put(&target->wanted, PART_CA, 0, &plan->setting);
}

static int out_of_memory(struct target *target, struct message *error)
{
	snapshot_free(&target->wanted);
	return complain(error, "out of memory");
}

int target_make(struct target *target, const struct policy *policy, const struct endport *port,
		const struct abilities *abilities, const struct snapshot *saved,
		struct message *error)
{
	struct settings settings = plan_port_settings(policy->config, policy->inherited, port);
	struct ca_plan plan;

	*target = (struct target){
		.abilities = *abilities,
		.goal = goal_in(&settings),
		.dry_run = is_dry_run(policy, port),
		.first_port = !abilities->port0,
		.last_port = port->last_port,
	};
	if (target->goal == GOAL_RESTORE && saved &&
	    snapshot_merge(&target->wanted, saved, ~0U) < 0)
		return out_of_memory(target, error);
	if (target->goal == GOAL_RESTORE || target->goal == GOAL_IGNORE)
		return 0;

	if (want_key(target, &settings, policy->sm_lid) ||
	    (is_switch(port) && want_switch(target, policy, port)))
		return out_of_memory(target, error);
	if (!abilities->table_capacity || (is_switch(port) && !abilities->port0))
		return 0;
	if (plan_ca(&plan, &settings, port->rate_bps, abilities->table_capacity, error))
		return -1;
	return want_ca(target, &plan) ? out_of_memory(target, error) : 0;
}

static bool plans_switch(const struct target *target)
{
	return target->goal == GOAL_PLAN && target->wanted.counts[PART_SWITCH];
}

void target_set_rate(struct target *target, unsigned int port, u16 rate)
{
	if (plans_switch(target) && port <= target->last_port &&
	    rate >= target->tightest_rates[port] && rate <= target->rest_rates[port])
		target->wanted.blocks[PART_PORTS][port / PORTS_PER_BLOCK]
			.ports.block[port % PORTS_PER_BLOCK]
			.cong_param = cl_hton16(rate);
}

void target_keep_tightened(struct target *target, const struct snapshot *held)
{
	if (!plans_switch(target))
		return;
	if (!held->counts[PART_PORTS]) {
		target->wanted.blocks[PART_SWITCH]->sw.marking_rate =
			cl_hton16(target->tightest_rate);
		return;
	}

	/* The loop leaves the switch's own rate alone. If that differs, another config set the ports. */
	if (snapshot_switch_marking(held).rate != snapshot_switch_marking(&target->wanted).rate)
		return;
	for (unsigned int port = 1; port <= target->last_port; port++) {
		struct marking has = snapshot_port_marking(held, port);
		struct marking wants = snapshot_port_marking(&target->wanted, port);

		if (has.threshold == wants.threshold && has.packet_size == wants.packet_size)
			target_set_rate(target, port, has.rate);
	}
}
