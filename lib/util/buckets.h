/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The buckets of all histograms. Each doubling of the value has 2^@bits buckets of one width, so a
 * bucket's error is a fixed share of its values. The lowest values have a bucket each.
 */
#ifndef POWERCC_BUCKETS_H
#define POWERCC_BUCKETS_H

#include "types.h"

/* The buckets below the value 2^@shift. */
#define POWERCC_BUCKETS_BELOW(shift, bits) (((shift) - (bits) + 1) << (bits))

static inline unsigned int powercc_bucket_of(u64 value, unsigned int bits)
{
	unsigned int shift = 63 - __builtin_clzll(value | 1ULL << bits) - bits;

	return (shift << bits) + (value >> shift);
}

/* The lowest value of @bucket. Past the last bucket it wraps to 0. */
static inline u64 powercc_bucket_start(unsigned int bucket, unsigned int bits)
{
	unsigned int shift = bucket >> bits ? (bucket >> bits) - 1 : 0;

	return (u64)(bucket - (shift << bits)) << shift;
}

#endif
