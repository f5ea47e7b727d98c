// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A switch marks one packet in (marking_rate + 1) once its queue passes the threshold. Each mark
 * comes back as a BECN and moves the flow down its table by the increase, and a timer moves it up
 * again by one entry. With
 *
 *	packet   = 4096 bytes / link rate
 *	interval = (marking_rate + 1) * packet		between two marks on a full link
 *	reaction = max(2 * rtt, 256 * packet)		in which those marks cut a rate to 1 / e
 *	queue    = max(link rate * rtt / 7, 6 * 4096 bytes)
 *
 * the plan is
 *
 *	min_rate  = link rate / (4 * fan_in)
 *	step      = (min_rate / link rate) ^ (1 / (entries - 1))
 *	increase  = interval / reaction / -log(step)
 *	timer     = (rtt + 1.75 * fan_in * interval) / increase
 *	threshold = 16 - min(ceil(16 * queue / switch_buffer_bytes), 3)
 *	rest rate = (marking_rate + 1) * fan_in / 2 - 1	until the loop tightens a port: see loop.c
 *
 * Documentation/opensm.rst gives the reasons. The constants come from powercc-sim fabric: see
 * Documentation/fabric-simulator.rst.
 */
#include <math.h>

#include "pattern.h"
#include "plan.h"
#include "wire.h"

#define PACKET_BYTES 4096.0

/* The table lets this many times fan_in flows share a link. A longer range makes coarser steps. */
#define TABLE_FAN_INS 4

/*
 * Marks go on until the BECNs have come back and the full buffers have drained. A reaction that is
 * faster than either cuts too deep, and leaves the link idle.
 */
#define REACTION_RTTS 2
#define REACTION_PACKETS 256

/*
 * With fan_in flows, the BECNs balance the timer when the queue is over the threshold for 1 / 1.75
 * of the time. At a margin of 1 it would never be under it, and the congestion would spread.
 */
#define TIMER_MARGIN 1.75

/* DCTCP's bound: marking at a seventh of the bandwidth-delay product keeps a link full. */
#define BDP_PER_MARKING_QUEUE 7

/* Paced flows that do not overload a link still meet by chance, and make a queue of a few. */
#define MARKING_QUEUE_MIN_PACKETS 6

/* The rest of the buffer takes the queue's swings. Once it is full, other flows wait too. */
#define MARKING_SIXTEENTHS_MAX 3

/* A port at rest marks as the plan would for this fan-in. At 4, bursts of 4 MB lose a tenth. */
#define REST_FAN_IN 2

/* A small fabric's fan_in is a power of two, so that a new host rarely changes it. */
#define FLOWS_PER_CA 2
#define DERIVED_FAN_IN_MIN 16

/* A flow is logged from its second BECN on: one alone is no congestion. */
#define BECNS_TO_TRIGGER 2

/* A switch is selected by the speed of one link at a time. */
static bool selects(const struct settings *override, const struct endport *port, u64 rate_bps)
{
	if (GIVEN(override, node_type) && override->node_type != is_switch(port))
		return false;
	if (GIVEN(override, link_speed) && !selector_has(&override->link_speed, rate_bps))
		return false;
	if (GIVEN(override, guid) && !selector_has(&override->guid, port->guid) &&
	    !selector_has(&override->guid, port->node_guid))
		return false;
	if (GIVEN(override, leaf) && !pattern_matches_leaf(override->leaf.text, port))
		return false;
	return !GIVEN(override, description) || pattern_matches(override->description.text, port);
}

bool plan_override_applies(const struct settings *override, const struct endport *port)
{
	for (unsigned int number = 1; GIVEN(override, link_speed) && number <= port->last_port;
	     number++) {
		if (selects(override, port, port->links[number].rate_bps))
			return true;
	}
	return selects(override, port, port->rate_bps);
}

void plan_fabric_size(struct settings *inherited, size_t ca_ports)
{
	u64 fan_in = DERIVED_FAN_IN_MIN;

	while (fan_in < FLOWS_PER_CA * ca_ports && fan_in < default_settings.fan_in)
		fan_in *= 2;
	inherited->fan_in = fan_in;
	inherited->given |= SETTING_BIT(fan_in);
}

struct settings plan_fabric_settings(const struct config *config, const struct settings *inherited)
{
	struct settings settings = default_settings;

	settings_overlay(&settings, inherited);
	settings_overlay(&settings, &config->top);
	return settings;
}

static struct settings link_settings(const struct config *config, const struct settings *inherited,
				     const struct endport *port, u64 rate_bps)
{
	struct settings settings = plan_fabric_settings(config, inherited);

	for (size_t i = 0; i < config->override_count; i++) {
		if (selects(&config->overrides[i], port, rate_bps))
			settings_overlay(&settings, &config->overrides[i]);
	}
	return settings;
}

struct settings plan_port_settings(const struct config *config, const struct settings *inherited,
				   const struct endport *port)
{
	return link_settings(config, inherited, port, port->rate_bps);
}

static unsigned int round_into(double value, unsigned int low, unsigned int high)
{
	return (unsigned int)fmin(fmax(round(value), low), high);
}

static int plan_table(struct table *table, const struct settings *settings, u64 rate_bps,
		      unsigned int capacity, struct message *error)
{
	u64 min_rate = settings->min_rate ?: rate_bps / (TABLE_FAN_INS * settings->fan_in);

	if (GIVEN(settings, table)) {
		if (settings->table.count > capacity)
			return complain(error, "the table has %zu entries, and the port holds %u",
					settings->table.count, capacity);
		*table = table_literal(settings->table.items, settings->table.count);
		return 0;
	}
	if (min_rate >= rate_bps)
		return complain(error, "min_rate is not below the link's %s",
				format_quantity(rate_bps, POWERCC_UNIT_RATE).text);
	*table = table_generate(powercc_min(settings->table_entries, capacity),
				(double)min_rate / (double)rate_bps);
	return 0;
}

static unsigned int given_or(const struct per_sl *per_sl, int sl, unsigned int derived)
{
	return per_sl->given >> sl & 1 ? per_sl->values[sl] : derived;
}

static ib_ca_cong_entry_t plan_sl(const struct settings *settings, const struct table *table,
				  u64 rate_bps, int sl)
{
	double rtt = (double)settings->rtt;
	double packet = PACKET_BYTES * 8 * NSEC_PER_SEC / (double)rate_bps;
	double interval = (double)(settings->marking_rate + 1) * packet;
	double reaction = fmax(REACTION_RTTS * rtt, REACTION_PACKETS * packet);
	double steps_per_becn = table->step < 1 ? interval / reaction / -log(table->step) : 1;
	double becn_lasts = rtt + TIMER_MARGIN * (double)settings->fan_in * interval;
	unsigned int last = powercc_min(table->entries - 1, UINT8_MAX);
	unsigned int lowest = given_or(&settings->ccti_min, sl, 0);
	unsigned int increase, timer, trigger;

	increase = round_into(steps_per_becn, 1, UINT8_MAX);
	increase = given_or(&settings->ccti_increase, sl, increase);
	timer = round_into(becn_lasts / (increase ?: 1) / CC_TICK_NS, 1, UINT16_MAX);
	trigger = powercc_min(lowest + BECNS_TO_TRIGGER * increase, last);

	return (ib_ca_cong_entry_t){
		.ccti_timer = cl_hton16(given_or(&settings->ccti_timer, sl, timer)),
		.ccti_increase = increase,
		.trigger_threshold = given_or(&settings->trigger_threshold, sl, trigger),
		.ccti_min = lowest,
	};
}

int plan_ca(struct ca_plan *plan, const struct settings *settings, u64 rate_bps,
	    unsigned int capacity, struct message *error)
{
	*plan = (struct ca_plan){ .off = settings->rollback };
	if (plan->off) {
		/* A whole block, because qib answers only with those. */
		plan->table = table_generate(TABLE_BLOCK_ENTRIES, 1);
		return 0;
	}
	if (plan_table(&plan->table, settings, rate_bps, capacity, error))
		return -1;

	plan->setting.port_control = cl_hton16(settings->port_control);
	plan->setting.control_map = cl_hton16(settings->service_levels);
	for (int sl = 0; sl < SL_COUNT; sl++) {
		ib_ca_cong_entry_t *entry = &plan->setting.entry_list[sl];

		if (settings->service_levels >> sl & 1)
			*entry = plan_sl(settings, &plan->table, rate_bps, sl);
		if (entry->ccti_min >= plan->table.entries)
			return complain(error, "ccti_min is %u, and the table ends at %u",
					entry->ccti_min, plan->table.entries - 1);
	}
	return 0;
}

const ib_ca_cong_entry_t *plan_first_sl(const struct ca_plan *plan)
{
	u16 sls = cl_ntoh16(plan->setting.control_map);

	return &plan->setting.entry_list[sls ? ffs(sls) - 1 : 0];
}

/* A marking_rate in the config pins the port. So does a log_period of 0, which stops the loop. */
static u16 rest_rate(const struct settings *settings)
{
	double packets = (double)((settings->marking_rate + 1) * settings->fan_in) / REST_FAN_IN;

	if (GIVEN(settings, marking_rate) || !settings->log_period)
		return settings->marking_rate;
	return round_into(packets - 1, settings->marking_rate, UINT16_MAX);
}

/* Threshold t marks once (16 - t) sixteenths of the buffer are full. */
static struct marking plan_marking(const struct settings *settings, u64 rate_bps)
{
	double bdp_bytes = (double)rate_bps / 8 * (double)settings->rtt / NSEC_PER_SEC;
	double queue_bytes =
		fmax(bdp_bytes / BDP_PER_MARKING_QUEUE, MARKING_QUEUE_MIN_PACKETS * PACKET_BYTES);
	unsigned int sixteenths =
		round_into(ceil(16 * queue_bytes / (double)settings->switch_buffer_bytes), 1,
			   MARKING_SIXTEENTHS_MAX);

	if (settings->rollback)
		return (struct marking){};
	return (struct marking){
		.rate = rest_rate(settings),
		.tightest_rate = settings->marking_rate,
		.threshold = GIVEN(settings, threshold) ? settings->threshold : 16 - sixteenths,
		.packet_size = settings->packet_size,
	};
}

/* A slow host withholds credits, so its port looks like a victim of the congestion it causes. */
static struct port_mask ports_to_hosts(const struct endport *port, bool has_port0)
{
	struct port_mask mask = {};

	if (has_port0)
		port_mask_set(&mask, 0);
	for (unsigned int number = 1; number <= port->last_port; number++) {
		if (port->links[number].rate_bps && !port->links[number].to_switch)
			port_mask_set(&mask, number);
	}
	return mask;
}

void plan_switch(struct switch_plan *plan, const struct config *config,
		 const struct settings *inherited, const struct endport *port, bool has_port0)
{
	struct settings settings = plan_port_settings(config, inherited, port);
	ib_sw_cong_setting_t *setting = &plan->setting;

	*plan = (struct switch_plan){
		.setting.control_map = CL_HTON32(SWITCH_CONTROLS_ALL),
		.first_port = !has_port0,
		.last_port = port->last_port,
	};
	if (settings.rollback)
		return;

	plan->marking = plan_marking(&settings, port->rate_bps);
	for (unsigned int number = 0; number <= port->last_port; number++) {
		u64 rate_bps = port->links[number].rate_bps;
		struct settings link;

		plan->ports[number] = plan->marking;
		if (!rate_bps || rate_bps == port->rate_bps)
			continue;
		link = link_settings(config, inherited, port, rate_bps);
		plan->ports[number] = plan_marking(&link, rate_bps);
	}

	if (!GIVEN(&settings, victim_mask))
		settings.victim_mask = ports_to_hosts(port, has_port0);
	memcpy(setting->victim_mask, &settings.victim_mask, sizeof(setting->victim_mask));
	memcpy(setting->credit_mask, &settings.credit_mask, sizeof(setting->credit_mask));
	setting->threshold_resv = plan->marking.threshold << 4;
	setting->packet_size = plan->marking.packet_size;
	setting->cs_threshold_resv = cl_hton16(settings.credit_starvation_threshold << 12);
	setting->cs_return_delay = cl_hton16(settings.credit_starvation_return_delay);
	setting->marking_rate = cl_hton16(plan->marking.rate);
}
