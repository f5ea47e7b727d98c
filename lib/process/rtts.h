/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Percentiles of RTTs, from the buckets of a histogram. */
#ifndef POWERCC_PROCESS_RTTS_H
#define POWERCC_PROCESS_RTTS_H

#include <transport/histogram.h>

/* A flow has up to 68 buckets, and a device 80. */
#define RTT_BUCKETS_MAX 128

enum percentile {
	P50,
	P90,
	P99,
	PERCENTILE_COUNT,
};

struct rtt_bucket {
	u64 low_ns;
	u64 high_ns;
	u64 weight; /* for a device, the number of samples */
};

struct rtts {
	size_t count;
	struct rtt_bucket buckets[RTT_BUCKETS_MAX];
};

/* They are 0 if there is no sample. */
void rtts_percentiles(const struct rtts *rtts, u64 percentiles_ns[PERCENTILE_COUNT]);
void histogram_percentiles(const struct powercc_histogram *histogram,
			   u64 percentiles_ns[PERCENTILE_COUNT]);

#endif
