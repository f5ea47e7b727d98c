// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rates.h"
#include "review.h"
#include "snapshot.h"

/* The settings that decide whether a plan fits a CA. */
static const enum setting_id fit_settings[] = {
	SETTING_ccti_min, SETTING_table,	  SETTING_table_entries,
	SETTING_min_rate, SETTING_service_levels,
};

/* Well beyond what published studies and vendors' defaults use. */
static const struct usual_range {
	enum setting_id id;
	enum powercc_unit unit;
	u64 low;
	u64 high;
} usual_ranges[] = {
	{ SETTING_rtt, POWERCC_UNIT_TIME, NSEC_PER_USEC, 500 * NSEC_PER_USEC },
	{ SETTING_fan_in, POWERCC_UNIT_NONE, 1, 4096 },
	{ SETTING_switch_buffer_bytes, POWERCC_UNIT_NONE, 16 << 10, 64 << 20 },
	{ SETTING_marking_rate, POWERCC_UNIT_NONE, 0, 4096 },
	{ SETTING_ccti_timer, POWERCC_UNIT_NONE, 0, 10000 },
};

/* The first line in which @layer has one of fit_settings, or 0. */
static int fit_line(const struct settings *layer)
{
	for (size_t i = 0; i < ARRAY_SIZE(fit_settings); i++) {
		if (layer->lines[fit_settings[i]])
			return layer->lines[fit_settings[i]];
	}
	return 0;
}

static bool may_select_ca(const struct settings *layer, u64 rate_bps)
{
	if (GIVEN(layer, node_type) && layer->node_type)
		return false;
	return !GIVEN(layer, link_speed) || !rate_bps || selector_has(&layer->link_speed, rate_bps);
}

/* Plans for a CA that holds any table, and has the fastest link if @rate_bps is 0. */
static int plan_with(const struct config *config, const struct settings *first,
		     const struct settings *second, u64 rate_bps, struct ca_plan *plan,
		     struct message *problem)
{
	struct settings settings = default_settings;

	settings_overlay(&settings, &config->top);
	settings_overlay(&settings, first);
	settings_overlay(&settings, second);
	settings.rollback |= settings.ignore || settings.restore;
	return plan_ca(plan, &settings, rate_bps ?: FASTEST_LINK_BPS, POWERCC_TABLE_ENTRIES_MAX,
		       problem);
}

static bool fits_with(const struct config *config, const struct settings *first,
		      const struct settings *second, u64 rate_bps, struct message *problem)
{
	struct ca_plan plan;

	return !plan_with(config, first, second, rate_bps, &plan, problem);
}

/* Only the fabric tells whether another override matches the same CAs, so assume that it does. */
static bool can_fit(const struct config *config, const struct settings *layer, u64 rate_bps,
		    struct message *problem)
{
	struct message ignored;

	if (fits_with(config, layer, layer, rate_bps, problem))
		return true;
	for (size_t i = 0; i < config->override_count; i++) {
		const struct settings *other = &config->overrides[i];
		bool later = layer == &config->top || other > layer;

		if (fit_line(other) && may_select_ca(other, rate_bps) &&
		    fits_with(config, later ? layer : other, later ? other : layer, rate_bps,
			      &ignored))
			return true;
	}
	return false;
}

static int review_layer(const struct config *config, const struct settings *layer, const char *path,
			struct message *error)
{
	const struct list *speeds = &layer->link_speed;
	u64 fastest = speeds->count ? speeds->items[speeds->count - 1] : 0;
	struct message problem;

	if (!fit_line(layer) || !may_select_ca(layer, 0) ||
	    can_fit(config, layer, fastest, &problem))
		return 0;
	return complain(error, "%s:%d: %s", path, fit_line(layer), problem.text);
}

struct config *config_load_reviewed(const char *path, struct message *error)
{
	struct config *config = config_load(path, error);
	int err = config ? review_layer(config, &config->top, path, error) : -1;

	for (size_t i = 0; !err && i < config->override_count; i++)
		err = review_layer(config, &config->overrides[i], path, error);
	if (!err)
		return config;
	config_free(config);
	return NULL;
}

struct warner {
	void (*warn)(void *context, const char *text);
	void *context;
};

static void warn_at(const struct warner *warner, int line, const char *text)
{
	struct message sentence;

	complain(&sentence, "line %d: %s", line, text);
	warner->warn(warner->context, sentence.text);
}

static void warn_of_range(const struct warner *warner, const struct settings *layer,
			  const struct usual_range *range)
{
	u64 value = setting_highest(layer, range->id);
	struct message text;

	if (!(layer->given >> range->id & 1) || (value >= range->low && value <= range->high))
		return;
	complain(&text, "%s = %s is far from any real fabric's; expect %s to %s",
		 setting_name(range->id), format_quantity(value, range->unit).text,
		 format_quantity(range->low, range->unit).text,
		 format_quantity(range->high, range->unit).text);
	warn_at(warner, layer->lines[range->id], text.text);
}

/* A flow never rises above the entry ccti_min, even on an idle fabric. */
static void warn_of_plan(const struct warner *warner, const struct config *config,
			 const struct settings *layer)
{
	struct message problem, text;
	struct ca_plan plan;
	double share = 1;

	if (!fit_line(layer) || !may_select_ca(layer, 0))
		return;
	if (plan_with(config, layer, layer, 0, &plan, &problem)) {
		complain(&text, "%s, unless another override applies", problem.text);
		warn_at(warner, fit_line(layer), text.text);
		return;
	}

	for (int sl = 0; sl < SL_COUNT && GIVEN(layer, ccti_min); sl++) {
		u16 entry = table_at(&plan.table, plan.setting.entry_list[sl].ccti_min);

		if (entry_share(entry) < share)
			share = entry_share(entry);
	}
	if (share < 0.5)
		warn_at(warner, layer->lines[SETTING_ccti_min],
			"ccti_min keeps flows below half of their link even without congestion");
}

/* From 64 on it may be meant in bytes, and as credits it exempts all but the largest packets. */
static void warn_of_packet_size(const struct warner *warner, const struct settings *layer)
{
	struct message text;

	if (layer->packet_size < CREDIT_BYTES)
		return;
	complain(&text, "packet_size counts 64 bytes, %s; for %llu bytes, write %lluB",
		 layer->packet_size > PACKET_CREDITS_MAX ?
			 "and no packet is that large, so a switch never marks" :
			 "so a switch marks only packets of about 4096 bytes",
		 layer->packet_size, layer->packet_size);
	warn_at(warner, layer->lines[SETTING_packet_size], text.text);
}

static void warn_of_timer(const struct warner *warner, const struct settings *layer)
{
	for (int sl = 0; sl < SL_COUNT; sl++) {
		if (layer->ccti_timer.given >> sl & 1 && !layer->ccti_timer.values[sl]) {
			warn_at(warner, layer->lines[SETTING_ccti_timer],
				"ccti_timer = SL:0 sets no timer, so a flow that was slowed may stay slow; a plain 0 derives one");
			return;
		}
	}
}

static void warn_of_layer(const struct warner *warner, const struct config *config,
			  const struct settings *layer)
{
	for (size_t i = 0; i < ARRAY_SIZE(usual_ranges); i++)
		warn_of_range(warner, layer, &usual_ranges[i]);
	if (GIVEN(layer, threshold) && !layer->threshold)
		warn_at(warner, layer->lines[SETTING_threshold],
			"with threshold = 0, a switch never marks");
	warn_of_packet_size(warner, layer);
	warn_of_timer(warner, layer);
	if (GIVEN(layer, ccti_increase) && layer->ccti_increase.given == ALL_SLS &&
	    !setting_highest(layer, SETTING_ccti_increase))
		warn_at(warner, layer->lines[SETTING_ccti_increase],
			"with ccti_increase = 0, a CA never slows down");
	warn_of_plan(warner, config, layer);
}

void config_warnings(const struct config *config, void (*warn)(void *context, const char *text),
		     void *context)
{
	const struct warner warner = { warn, context };

	warn_of_layer(&warner, config, &config->top);
	for (size_t i = 0; i < config->override_count; i++)
		warn_of_layer(&warner, config, &config->overrides[i]);
}
