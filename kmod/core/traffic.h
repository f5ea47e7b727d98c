/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sums of a device's traffic, which outlive its flows. */
#ifndef POWERCC_TRAFFIC_H
#define POWERCC_TRAFFIC_H

#include <linux/percpu.h>
#include <linux/u64_stats_sync.h>

#include <settings/counters.h>

/* Four buckets for each doubling, from about 1 us to about 1 s. More would not fit a message. */
#define POWERCC_RTT_STEP_BITS 2
#define POWERCC_RTT_LOW_SHIFT 10
#define POWERCC_RTT_HIGH_SHIFT 30
#define POWERCC_RTT_BUCKETS \
	((POWERCC_RTT_HIGH_SHIFT - POWERCC_RTT_LOW_SHIFT) << POWERCC_RTT_STEP_BITS)

/* The sums begin with those of enum powercc_total_id. */
#define POWERCC_SUM_RTT_NS POWERCC_TOTAL_COUNT
#define POWERCC_SUM_BUCKET(bucket) (POWERCC_SUM_RTT_NS + 1 + (bucket))

/**
 * struct powercc_traffic - one CPU's part of a device's sums
 * @sync: For 32-bit readers. Writers hold a flow's lock, and so have bottom halves off.
 * @sums: The totals, the sum of all RTT samples, and the number of samples in each bucket.
 *
 * Unlike a flow's histogram, this one has fixed buckets and never fades. So the CPUs' parts can be
 * added up, and the difference of two readings is the histogram of the time between them.
 */
struct powercc_traffic {
	struct u64_stats_sync sync;
	u64_stats_t sums[POWERCC_SUM_BUCKET(POWERCC_RTT_BUCKETS)];
};

/* Returns NULL, or zeroed sums for free_percpu(). */
struct powercc_traffic __percpu *powercc_traffic_alloc(void);

void powercc_traffic_add_rtt(struct powercc_traffic __percpu *traffic, u64 rtt_ns);
u64 powercc_traffic_sum(const struct powercc_traffic __percpu *traffic, unsigned int id);

/* Where @bucket begins, and the one before it ends. The two outer ones take all that lies beyond. */
u32 powercc_traffic_bound_ns(unsigned int bucket);

static inline void powercc_traffic_add(struct powercc_traffic __percpu *traffic, unsigned int id,
				       u64 amount)
{
	struct powercc_traffic *part = this_cpu_ptr(traffic);

	u64_stats_update_begin(&part->sync);
	u64_stats_add(&part->sums[id], amount);
	u64_stats_update_end(&part->sync);
}

#endif
