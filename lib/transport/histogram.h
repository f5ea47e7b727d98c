/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A flow's recent RTTs. Buckets grow geometrically, and the first follows the lowest RTT, so a few
 * serve any path. Old samples fade: all weights are halved whenever the histogram is full.
 */
#ifndef POWERCC_HISTOGRAM_H
#define POWERCC_HISTOGRAM_H

#include <util/types.h>

/* Enough to reach 360 times the lowest RTT. More would take a QP's state past 1 KB. */
#define POWERCC_HISTOGRAM_BUCKETS 68

/* Samples in a full histogram: enough for a 99th percentile, few enough to follow a change. */
#define POWERCC_HISTOGRAM_SAMPLES 1024

/* Eight buckets for each doubling: none is wider than an eighth of its RTTs. */
#define POWERCC_BUCKET_BITS 3
#define POWERCC_BUCKET_STEPS (1U << POWERCC_BUCKET_BITS)

/* A new sample's weight. At 1, halving would erase the tail's buckets of one sample each. */
#define POWERCC_SAMPLE_WEIGHT 32

/* All zeroes is empty. */
struct powercc_histogram {
	u16 weights[POWERCC_HISTOGRAM_BUCKETS];
	u16 total;
	u16 first_step; /* of weights[0] */
};

/* Where @bucket begins, and the one before it ends. The last one takes all that is higher. */
u64 powercc_histogram_bound_ns(const struct powercc_histogram *histogram, unsigned int bucket);

void powercc_histogram_add(struct powercc_histogram *histogram, u64 rtt_ns);

void powercc_histogram_merge(struct powercc_histogram *sum, const struct powercc_histogram *part);

#endif
