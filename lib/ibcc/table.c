// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>

#include "table.h"

double entry_share(u16 entry)
{
	return 1 / (1 + ldexp(entry_multiplier(entry), -(int)entry_shift(entry)));
}

static double step_between(double first, double last, unsigned int entries)
{
	return entries > 1 ? pow(last / first, 1.0 / (entries - 1)) : 1;
}

struct table table_generate(unsigned int entries, double lowest_share)
{
	double last = fmax(lowest_share, entry_share(table_entry(0, MULTIPLIER_MAX)));

	return (struct table){ entries, step_between(1, last, entries), NULL };
}

struct table table_literal(const u64 *entries, unsigned int count)
{
	double step = step_between(entry_share(entries[0]), entry_share(entries[count - 1]), count);

	return (struct table){ count, step, entries };
}

/* The entry whose rate is nearest to @share, as a ratio. */
static u16 nearest_entry(double share)
{
	double delay = 1 / share - 1;
	unsigned int multiplier;
	int shift = SHIFT_MAX;

	/* The highest shift gives the finest steps. */
	while (shift && ldexp(delay, shift) > MULTIPLIER_MAX)
		shift--;
	multiplier = (unsigned int)fmin(ldexp(delay, shift), MULTIPLIER_MAX - 1);

	if (entry_share(table_entry(shift, multiplier)) *
		    entry_share(table_entry(shift, multiplier + 1)) >
	    share * share)
		multiplier++;
	return multiplier ? table_entry(shift, multiplier) : 0;
}

u16 table_at(const struct table *table, unsigned int index)
{
	return table->literal ? table->literal[index] : nearest_entry(pow(table->step, index));
}
