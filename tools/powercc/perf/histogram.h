/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Percentiles of any number of times, in fixed memory and to within 0.4%. */
#ifndef POWERCC_PERF_HISTOGRAM_H
#define POWERCC_PERF_HISTOGRAM_H

#include <util/buckets.h>

/* Each power of two has 2^this buckets. */
#define HISTOGRAM_BITS 8

struct histogram {
	u64 count;
	u64 min;
	u64 max;
	u64 buckets[POWERCC_BUCKETS_BELOW(64, HISTOGRAM_BITS)];
};

void histogram_add(struct histogram *histogram, u64 value);

/* The value that @permille of the samples do not exceed, rounded up; 0 if there are none. */
u64 histogram_percentile(const struct histogram *histogram, u32 permille);

#endif
