// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "rtts.h"

static const u64 percents[PERCENTILE_COUNT] = { [P50] = 50, [P90] = 90, [P99] = 99 };

/* Samples are taken to lie evenly within their bucket. */
void rtts_percentiles(const struct rtts *rtts, u64 percentiles_ns[PERCENTILE_COUNT])
{
	const struct rtt_bucket *bucket, *end = rtts->buckets + rtts->count;
	u64 total = 0, below = 0;
	int next = 0;

	memset(percentiles_ns, 0, PERCENTILE_COUNT * sizeof(*percentiles_ns));
	for (bucket = rtts->buckets; bucket < end; bucket++)
		total += bucket->weight;

	for (bucket = rtts->buckets; bucket < end; bucket++) {
		for (; bucket->weight && next < PERCENTILE_COUNT &&
		       percents[next] * total <= 100 * (below + bucket->weight);
		     next++)
			percentiles_ns[next] = powercc_blend(bucket->low_ns, bucket->high_ns,
							     percents[next] * total - 100 * below,
							     100 * bucket->weight);
		below += bucket->weight;
	}
}

void histogram_percentiles(const struct powercc_histogram *histogram,
			   u64 percentiles_ns[PERCENTILE_COUNT])
{
	struct rtts rtts = {};

	/* It may come from another process, and beyond this the bounds would overflow. */
	if (histogram->first_step <= 32 * POWERCC_BUCKET_STEPS)
		rtts.count = POWERCC_HISTOGRAM_BUCKETS;
	for (unsigned int i = 0; i < rtts.count; i++)
		rtts.buckets[i] = (struct rtt_bucket){ powercc_histogram_bound_ns(histogram, i),
						       powercc_histogram_bound_ns(histogram, i + 1),
						       histogram->weights[i] };
	rtts_percentiles(&rtts, percentiles_ns);
}
