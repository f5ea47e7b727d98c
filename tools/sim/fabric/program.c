// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <ibcc/loop.h>
#include <ibcc/target.h>
#include <ibcc/wire.h>

#include "program.h"
#include "switch.h"

#define PORT_CONTROL_SL CL_HTON16(0x0001)

/* A simulated port starts without congestion control, so that is what a restore returns to. */
static bool left_alone(const struct policy *policy, const struct endport *facts)
{
	enum goal goal = goal_of(policy, facts);

	return goal == GOAL_IGNORE || goal == GOAL_RESTORE || is_dry_run(policy, facts);
}

static u32 *table_periods(struct network *network, const struct table *table)
{
	u32 *periods = network_alloc(network, table->entries, sizeof(*periods));

	for (unsigned int i = 0; i < table->entries; i++)
		periods[i] = lround(PACKET_TICKS / entry_share(table_at(table, i)));
	return periods;
}

static void program_host(struct network *network, struct node *host, const struct policy *policy,
			 struct programmed *programmed)
{
	const struct options *options = network->options;
	struct endport facts = { .node_type = IB_NODE_TYPE_CA, .rate_bps = options->rate_bps };
	struct endport leaf = { .node_type = IB_NODE_TYPE_SWITCH };
	struct reaction *reaction = &host->reaction;
	const ib_ca_cong_entry_t *entry;
	struct settings settings;
	struct message problem;
	struct ca_plan plan;
	unsigned int timer;

	snprintf(facts.name, sizeof(facts.name), "host%u", host->number);
	snprintf(leaf.name, sizeof(leaf.name), "switch%u", host->ports->peer->node->number);
	facts.leaf = &leaf;
	settings = plan_port_settings(policy->config, policy->inherited, &facts);
	if (left_alone(policy, &facts))
		return;
	if (plan_ca(&plan, &settings, facts.rate_bps, POWERCC_TABLE_ENTRIES_MAX, &problem))
		errx(EXIT_FAILURE, "%s: %s", facts.name, problem.text);
	if (!(cl_ntoh16(plan.setting.control_map) >> options->sl & 1))
		return;

	entry = &plan.setting.entry_list[options->sl];
	timer = cl_ntoh16(entry->ccti_timer);
	reaction->period_ticks = table_periods(network, &plan.table);
	reaction->lowest_index = entry->ccti_min;
	reaction->last_index = plan.table.entries - 1;
	reaction->increase = entry->ccti_increase;
	reaction->timer_rate = timer ? tick_ns(options) / (timer * CC_TICK_NS) : 0;
	reaction->whole_sl = plan.setting.port_control & PORT_CONTROL_SL;
	if (host == network->hosts) {
		programmed->entries = plan.table.entries;
		programmed->increase = entry->ccti_increase;
		programmed->timer = timer;
	}
}

/* Threshold t marks once (16 - t) sixteenths of one buffer wait for the port. */
static void program_port(const struct options *options, struct port *port,
			 const struct marking *marking)
{
	double bytes = (double)options->buffer_bytes * (16 - marking->threshold) / 16;

	port->marking_rate = marking->rate;
	if (!marking->threshold || packet_credits(options) < marking->packet_size)
		return;
	port->threshold_packets =
		(unsigned int)ceil(bytes / CREDIT_BYTES / packet_credits(options));
	port->can_mark = true;
}

static void program_switch(struct network *network, struct node *node, const struct policy *policy,
			   struct programmed *programmed)
{
	struct link links[UINT8_MAX + 1] = {};
	struct endport facts = {
		.node_type = IB_NODE_TYPE_SWITCH,
		.links = links,
		.last_port = node->port_count,
	};
	struct switch_plan plan;

	snprintf(facts.name, sizeof(facts.name), "switch%u", node->number);
	for (unsigned int i = 0; i < node->port_count; i++) {
		const struct port *port = &node->ports[i];

		links[port->number].rate_bps = port->speed * network->options->rate_bps;
		links[port->number].to_switch = node_is_switch(port->peer->node);
		facts.rate_bps = powercc_max(facts.rate_bps, links[port->number].rate_bps);
	}
	if (left_alone(policy, &facts))
		return;

	plan_switch(&plan, policy->config, policy->inherited, &facts, false);
	node->loop = loop_create(node->port_count);
	if (!node->loop)
		err(EXIT_FAILURE, "the fabric");
	for (unsigned int i = 0; i < node->port_count; i++) {
		struct port *port = &node->ports[i];
		const struct marking *marking = &plan.ports[port->number];
		const struct link *link = &links[port->number];

		program_port(network->options, port, marking);
		loop_set_link(node->loop, port->number, link->rate_bps, !link->to_switch,
			      marking->tightest_rate, marking->rate, marking->rate);
		port->in_victim_mask = port_mask_has(plan.setting.victim_mask, port->number);
		if (port->peer->node == network->hosts)
			programmed->marking = *marking;
	}
}

struct programmed program_network(struct network *network, const struct config *config)
{
	struct settings inherited = {}; /* there is no opensm.conf with cc_* options */
	const struct policy policy = { .config = config, .inherited = &inherited };
	struct programmed programmed = {};

	plan_fabric_size(&inherited, network->host_count);
	for (unsigned int i = 0; i < network->host_count; i++)
		program_host(network, &network->hosts[i], &policy, &programmed);
	for (unsigned int i = 0; i < network->switch_count; i++)
		program_switch(network, &network->switches[i], &policy, &programmed);
	return programmed;
}
