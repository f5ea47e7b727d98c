// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include <ibcc/wire.h>

#include "mellanox.h"

#define ENTRIES 128
#define MARKING_RATE 10
#define PACKET_SIZE (512 / CREDIT_BYTES)

const char *const mellanox_table_names[] = { "linear", "quadratic", "geometric", NULL };

/* The timers to try, in units of the time in which each flow gets one mark from a full link. */
static const double timer_factors[] = { 0.25, 0.5, 1, 1.5, 2, 3, 4, 8 };

/* In packet times. The first two tables end at 1/128 of the link, and the last at 1/1,000. */
static double entry_delay(unsigned int table, unsigned int index)
{
	const double delays[MELLANOX_TABLES] = {
		index,
		(double)index * index / (ENTRIES - 1),
		pow(1000, (double)index / (ENTRIES - 1)) - 1,
	};

	return delays[table];
}

static struct per_sl on_every_sl(unsigned int value)
{
	struct per_sl per_sl = { .given = ALL_SLS };

	for (int sl = 0; sl < SL_COUNT; sl++)
		per_sl.values[sl] = value;
	return per_sl;
}

static unsigned int timer_for(const struct options *options, double factor)
{
	double packets = factor * (double)options->fan_in * (MARKING_RATE + 1);
	double timer = round(packets * PACKET_TICKS * tick_ns(options) / CC_TICK_NS);

	return options->mellanox_timer ?: (unsigned int)fmin(fmax(timer, 1), UINT16_MAX);
}

/* The pair goes through the plugin's plan, as a config that leaves nothing to derive. */
static void run_pair(const struct options *options, unsigned int table, unsigned int timer,
		     struct trial *trials)
{
	u64 entries[ENTRIES];
	const struct config config = {
		.top.given = SETTING_BIT(threshold) | SETTING_BIT(marking_rate) |
			     SETTING_BIT(packet_size) | SETTING_BIT(ccti_increase) |
			     SETTING_BIT(ccti_timer) | SETTING_BIT(table),
		.top.threshold = THRESHOLD_MAX,
		.top.marking_rate = MARKING_RATE,
		.top.packet_size = PACKET_SIZE,
		.top.ccti_increase = on_every_sl(1),
		.top.ccti_timer = on_every_sl(timer),
		.top.table = { entries, ENTRIES },
	};

	for (unsigned int i = 0; i < ENTRIES; i++)
		entries[i] =
			table_entry(SHIFT_MAX, lround(ldexp(entry_delay(table, i), SHIFT_MAX)));
	for (int i = 0; i < SCENARIO_COUNT; i++) {
		if (chosen(options->scenarios, i))
			trials[i] = run_trial(options, &scenarios[i], &config);
	}
}

struct mellanox run_mellanox(const struct options *options, struct trial *trials)
{
	size_t timers = options->mellanox_timer ? 1 : ARRAY_SIZE(timer_factors);
	struct mellanox mellanox = {};
	double best_product = 0;

	for (size_t pair = 0; pair < MELLANOX_TABLES * timers; pair++) {
		struct trial tried[SCENARIO_COUNT] = {};
		unsigned int table = pair / timers;
		double product = 1;

		if (!chosen(options->mellanox_tables, table))
			continue;
		run_pair(options, table, timer_for(options, timer_factors[pair % timers]), tried);
		for (int i = 0; i < SCENARIO_COUNT; i++) {
			double score = tried[i].figures.score;

			if (chosen(options->scenarios, i) && !isnan(score))
				product *= score;
			mellanox.best_scores[i] = fmax(mellanox.best_scores[i], score);
		}
		if (mellanox.table && product <= best_product)
			continue;
		best_product = product;
		mellanox.table = mellanox_table_names[table];
		memcpy(trials, tried, sizeof(tried));
	}
	return mellanox;
}
