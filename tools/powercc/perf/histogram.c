// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/param.h>

#include "histogram.h"

#define BUCKETS_PER_OCTAVE (1ULL << HISTOGRAM_BITS)

static size_t bucket_of(u64 value)
{
	u32 shift = 63 - __builtin_clzll(value | BUCKETS_PER_OCTAVE) - HISTOGRAM_BITS;

	return shift * BUCKETS_PER_OCTAVE + (value >> shift);
}

static u64 top_of(size_t bucket)
{
	u32 shift = MAX(bucket / BUCKETS_PER_OCTAVE, 1) - 1;

	return ((bucket - shift * BUCKETS_PER_OCTAVE + 1) << shift) - 1;
}

void histogram_add(struct histogram *histogram, u64 value)
{
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->buckets[bucket_of(value)]++;
	histogram->count++;
}

u64 histogram_percentile(const struct histogram *histogram, u32 permille)
{
	u64 rank = howmany(histogram->count * permille, 1000);
	u64 seen = histogram->buckets[0];
	size_t bucket = 0;

	while (seen < rank)
		seen += histogram->buckets[++bucket];
	return MIN(top_of(bucket), histogram->max);
}
