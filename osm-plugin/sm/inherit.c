// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* OpenSM does not say which options were set. Nearly all default to zero. */
#include <stdlib.h>

#include <ibcc/table.h>
#include <ibcc/wire.h>
#include <util/fixed.h>

#include "inherit.h"
#include "options.h"

#ifdef HAVE_CC_SETTING_OPTIONS
static bool is_empty(const struct port_mask *mask)
{
	return !memcmp(mask, &(struct port_mask){}, sizeof(*mask));
}

static u16 delay_of(const osm_cct_entry_t *entry)
{
	return table_entry(entry->shift, entry->multiplier);
}

/* A zero counts as set if the control map has its bit. */
static void inherit_switch(struct settings *layer, const osm_subn_opt_t *options)
{
	u32 map = cl_ntoh32(options->cc_sw_cong_setting_control_map);

	memcpy(&layer->victim_mask, options->cc_sw_cong_setting_victim_mask,
	       sizeof(layer->victim_mask));
	memcpy(&layer->credit_mask, options->cc_sw_cong_setting_credit_mask,
	       sizeof(layer->credit_mask));
	layer->threshold = options->cc_sw_cong_setting_threshold & THRESHOLD_MAX;
	layer->packet_size = options->cc_sw_cong_setting_packet_size;
	layer->marking_rate = cl_ntoh16(options->cc_sw_cong_setting_marking_rate);
	layer->credit_starvation_threshold =
		options->cc_sw_cong_setting_credit_starvation_threshold & THRESHOLD_MAX;
	layer->credit_starvation_return_delay =
		delay_of(&options->cc_sw_cong_setting_credit_starvation_return_delay);

	if (!is_empty(&layer->credit_mask))
		layer->given |= SETTING_BIT(credit_mask);
	if (layer->credit_starvation_threshold)
		layer->given |= SETTING_BIT(credit_starvation_threshold);
	if (layer->credit_starvation_return_delay)
		layer->given |= SETTING_BIT(credit_starvation_return_delay);
	if (map & SWITCH_CONTROLS_VICTIM_MASK || !is_empty(&layer->victim_mask))
		layer->given |= SETTING_BIT(victim_mask);
	if (map & SWITCH_CONTROLS_THRESHOLD || layer->threshold)
		layer->given |= SETTING_BIT(threshold);
	if (map & SWITCH_CONTROLS_THRESHOLD || layer->packet_size)
		layer->given |= SETTING_BIT(packet_size);
	if (map & SWITCH_CONTROLS_MARKING_RATE || layer->marking_rate)
		layer->given |= SETTING_BIT(marking_rate);
}

static void give(struct per_sl *per_sl, int sl, u16 value)
{
	per_sl->given |= 1U << sl;
	per_sl->values[sl] = value;
}

/* A service level with any value is taken whole, as OpenSM would send it. */
static void inherit_ca(struct settings *layer, const osm_subn_opt_t *options)
{
	layer->port_control = cl_ntoh16(options->cc_ca_cong_setting_port_control) & 1;
	layer->service_levels = cl_ntoh16(options->cc_ca_cong_setting_control_map);
	if (layer->port_control)
		layer->given |= SETTING_BIT(port_control);
	if (layer->service_levels)
		layer->given |= SETTING_BIT(service_levels);

	for (int sl = 0; sl < SL_COUNT; sl++) {
		const osm_cacongestion_entry_t *entry = &options->cc_ca_cong_entries[sl];

		if (!entry->ccti_timer && !entry->ccti_increase && !entry->trigger_threshold &&
		    !entry->ccti_min)
			continue;
		layer->given |= SETTING_BIT(ccti_timer) | SETTING_BIT(ccti_increase) |
				SETTING_BIT(trigger_threshold) | SETTING_BIT(ccti_min);
		give(&layer->ccti_timer, sl, cl_ntoh16(entry->ccti_timer));
		give(&layer->ccti_increase, sl, entry->ccti_increase);
		give(&layer->trigger_threshold, sl, entry->trigger_threshold);
		give(&layer->ccti_min, sl, entry->ccti_min);
	}
}

static int inherit_table(struct settings *layer, const osm_cct_t *table)
{
	if (!table->entries_len)
		return 0;

	layer->table.items = calloc(table->entries_len, sizeof(*layer->table.items));
	if (!layer->table.items)
		return -ENOMEM;
	layer->table.count = table->entries_len;
	for (size_t i = 0; i < layer->table.count; i++)
		layer->table.items[i] = delay_of(&table->entries[i]);
	layer->given |= SETTING_BIT(table);
	return 0;
}
#endif

int inherit_options(struct settings *layer, const osm_subn_opt_t *options)
{
	if (options->cc_max_outstanding_mads != OSM_CC_DEFAULT_MAX_OUTSTANDING_QUERIES) {
		layer->max_outstanding_mads =
			powercc_clamp(options->cc_max_outstanding_mads, 1, POWERCC_MADS_MAX);
		layer->given |= SETTING_BIT(max_outstanding_mads);
	}
#ifdef HAVE_CC_SETTING_OPTIONS
	inherit_switch(layer, options);
	inherit_ca(layer, options);
	return inherit_table(layer, &options->cc_cct);
#else
	return 0;
#endif
}
