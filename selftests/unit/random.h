/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Seeded, so that a failure repeats. */
#ifndef POWERCC_TEST_RANDOM_H
#define POWERCC_TEST_RANDOM_H

#include <stdlib.h>

#include <util/types.h>

static inline u64 random_bits(void)
{
	return (u64)(u32)mrand48() << 32 | (u32)mrand48();
}

static inline u64 random_between(u64 low, u64 high)
{
	return low + random_bits() % (high - low + 1);
}

/* Every order of magnitude about equally often, and the two ends often. */
static inline u64 random_extreme(u64 low, u64 high)
{
	u64 value;

	if (drand48() < 0.25)
		return drand48() < 0.5 ? low : high;
	do {
		value = random_bits() >> random_between(0, 63);
	} while (value > high - low);
	return low + value;
}

#endif
