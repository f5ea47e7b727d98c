/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A congestion control table. An entry delays the next packet by (packet time >> shift) times
 * the multiplier, so a flow at that entry sends at 1 / (1 + multiplier / 2^shift) of its link.
 */
#ifndef POWERCC_IBCC_TABLE_H
#define POWERCC_IBCC_TABLE_H

#include <util/types.h>

#define TABLE_BLOCK_ENTRIES 64
#define SHIFT_MAX 3
#define MULTIPLIER_BITS 14
#define MULTIPLIER_MAX ((1U << MULTIPLIER_BITS) - 1)

struct table {
	unsigned int entries;
	double step; /* each entry's rate over the last one's; of a literal table, their mean */
	const u64 *literal; /* borrowed from the settings; NULL if the table is generated */
};

static inline u16 table_entry(unsigned int shift, unsigned int multiplier)
{
	return shift << MULTIPLIER_BITS | (multiplier & MULTIPLIER_MAX);
}

static inline unsigned int entry_shift(u16 entry)
{
	return entry >> MULTIPLIER_BITS;
}

static inline unsigned int entry_multiplier(u16 entry)
{
	return entry & MULTIPLIER_MAX;
}

/* The share of the link's rate that @entry leaves. */
double entry_share(u16 entry);

/* From the whole link down to @lowest_share of it, or as far as an entry goes. */
struct table table_generate(unsigned int entries, double lowest_share);
struct table table_literal(const u64 *entries, unsigned int count);
u16 table_at(const struct table *table, unsigned int index);

#endif
