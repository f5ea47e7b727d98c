// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <settings/settings.h>
#include <util/buckets.h>

#include "histogram.h"

u64 powercc_histogram_bound_ns(const struct powercc_histogram *histogram, unsigned int bucket)
{
	return powercc_bucket_start(histogram->first_step + bucket, POWERCC_BUCKET_BITS);
}

static void lower(struct powercc_histogram *histogram, unsigned int step)
{
	const unsigned int last = POWERCC_HISTOGRAM_BUCKETS - 1;
	unsigned int by = histogram->first_step - step;

	for (unsigned int bucket = last; bucket--;) {
		histogram->weights[powercc_min(bucket + by, last)] += histogram->weights[bucket];
		histogram->weights[bucket] = 0;
	}
	histogram->first_step = step;
}

/* The first bucket moves up to the lowest RTT that is left. */
static void halve(struct powercc_histogram *histogram)
{
	unsigned int by = 0;

	while (histogram->weights[by] < 2)
		by++;

	histogram->first_step += by;
	histogram->total = 0;
	for (unsigned int from = by; from < by + POWERCC_HISTOGRAM_BUCKETS; from++) {
		u16 weight = from < POWERCC_HISTOGRAM_BUCKETS ? histogram->weights[from] / 2 : 0;

		histogram->weights[from - by] = weight;
		histogram->total += weight;
	}
}

static void add_weight(struct powercc_histogram *histogram, unsigned int step, u16 weight)
{
	if (!histogram->total)
		histogram->first_step = step;
	else if (step < histogram->first_step)
		lower(histogram, step);

	histogram->weights[powercc_min(step - histogram->first_step,
				       POWERCC_HISTOGRAM_BUCKETS - 1)] += weight;
	histogram->total += weight;
	if (histogram->total >= POWERCC_HISTOGRAM_SAMPLES * POWERCC_SAMPLE_WEIGHT)
		halve(histogram);
}

void powercc_histogram_add(struct powercc_histogram *histogram, u64 rtt_ns)
{
	rtt_ns = powercc_clamp(rtt_ns, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS);
	add_weight(histogram, powercc_bucket_of(rtt_ns, POWERCC_BUCKET_BITS),
		   POWERCC_SAMPLE_WEIGHT);
}

/* It scales both down first, as halving in between would favour the buckets that come last. */
void powercc_histogram_merge(struct powercc_histogram *sum, const struct powercc_histogram *part)
{
	bool halves = sum->total + part->total >= POWERCC_HISTOGRAM_SAMPLES * POWERCC_SAMPLE_WEIGHT;

	if (halves && sum->total > POWERCC_HISTOGRAM_BUCKETS)
		halve(sum);
	for (unsigned int bucket = 0; bucket < POWERCC_HISTOGRAM_BUCKETS; bucket++) {
		if (part->weights[bucket] >> halves)
			add_weight(sum, part->first_step + bucket, part->weights[bucket] >> halves);
	}
}
