// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/log2.h>
#include <linux/minmax.h>

#include "traffic.h"

#define STEPS BIT(POWERCC_RTT_STEP_BITS)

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
	unsigned int shift = ilog2(ns);

	return (shift - POWERCC_RTT_LOW_SHIFT) * STEPS +
	       (ns >> (shift - POWERCC_RTT_STEP_BITS)) % STEPS;
}

u32 powercc_traffic_bound_ns(unsigned int bucket)
{
	unsigned int shift = POWERCC_RTT_LOW_SHIFT + bucket / STEPS;

	return (STEPS + bucket % STEPS) << (shift - POWERCC_RTT_STEP_BITS);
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
