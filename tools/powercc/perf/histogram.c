// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/param.h>

#include "histogram.h"

void histogram_add(struct histogram *histogram, u64 value)
{
	histogram->min = histogram->count ? MIN(histogram->min, value) : value;
	histogram->max = MAX(histogram->max, value);
	histogram->buckets[powercc_bucket_of(value, HISTOGRAM_BITS)]++;
	histogram->count++;
}

u64 histogram_percentile(const struct histogram *histogram, u32 permille)
{
	u64 rank = howmany(histogram->count * permille, 1000);
	u64 seen = histogram->buckets[0];
	unsigned int bucket = 0;

	while (seen < rank)
		seen += histogram->buckets[++bucket];
	return MIN(powercc_bucket_start(bucket + 1, HISTOGRAM_BITS) - 1, histogram->max);
}
