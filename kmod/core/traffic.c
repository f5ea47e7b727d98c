// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/minmax.h>

#include <util/buckets.h>

#include "traffic.h"

#define FIRST_BUCKET POWERCC_BUCKETS_BELOW(POWERCC_RTT_LOW_SHIFT, POWERCC_RTT_STEP_BITS)

struct powercc_traffic __percpu *powercc_traffic_alloc(void)
{
	struct powercc_traffic __percpu *traffic = alloc_percpu(struct powercc_traffic);
	int cpu;

	if (!traffic)
		return NULL;

	for_each_possible_cpu(cpu)
		u64_stats_init(&per_cpu_ptr(traffic, cpu)->sync);
	return traffic;
}

static unsigned int bucket_of(u64 rtt_ns)
{
	u32 ns = clamp_t(u64, rtt_ns, BIT(POWERCC_RTT_LOW_SHIFT), BIT(POWERCC_RTT_HIGH_SHIFT) - 1);

	return powercc_bucket_of(ns, POWERCC_RTT_STEP_BITS) - FIRST_BUCKET;
}

u32 powercc_traffic_bound_ns(unsigned int bucket)
{
	return powercc_bucket_start(FIRST_BUCKET + bucket, POWERCC_RTT_STEP_BITS);
}

void powercc_traffic_add_rtt(struct powercc_traffic __percpu *traffic, u64 rtt_ns)
{
	/* A driver may report any number, and one absurd RTT would stay in the sum for ever. */
	powercc_traffic_add(traffic, POWERCC_SUM_RTT_NS,
			    min_t(u64, rtt_ns, BIT(POWERCC_RTT_HIGH_SHIFT)));
	powercc_traffic_add(traffic, POWERCC_SUM_BUCKET(bucket_of(rtt_ns)), 1);
}

u64 powercc_traffic_sum(const struct powercc_traffic __percpu *traffic, unsigned int id)
{
	u64 sum = 0;
	int cpu;

	for_each_possible_cpu(cpu) {
		const struct powercc_traffic *part = per_cpu_ptr(traffic, cpu);
		unsigned int start;
		u64 value;

		do {
			start = u64_stats_fetch_begin(&part->sync);
			value = u64_stats_read(&part->sums[id]);
		} while (u64_stats_fetch_retry(&part->sync, start));
		sum += value;
	}
	return sum;
}
