// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "rtts.h"

static const u64 percents[PERCENTILE_COUNT] = { [P50] = 50, [P90] = 90, [P99] = 99 };

static struct rtt_bucket bucket_from_nest(const struct nlattr *nest)
{
	const struct nlattr *attrs[POWERCC_A_BUCKET_MAX + 1] = {};

	index_nest(nest, attrs, POWERCC_A_BUCKET_MAX);
	return (struct rtt_bucket){
		.low_ns = attr_number(attrs[POWERCC_A_BUCKET_LOW_NS]),
		.high_ns = attr_number(attrs[POWERCC_A_BUCKET_HIGH_NS]),
		.weight = attr_number(attrs[POWERCC_A_BUCKET_SAMPLES] ?:
					      attrs[POWERCC_A_BUCKET_WEIGHT]),
	};
}

void rtts_from_message(struct rtts *rtts, const struct nlmsghdr *message, u16 type)
{
	const struct nlattr *attr;

	rtts->count = 0;
	mnl_attr_for_each(attr, message, NETLINK_ATTRS) {
		if (mnl_attr_get_type(attr) == type && rtts->count < RTT_BUCKETS_MAX)
			rtts->buckets[rtts->count++] = bucket_from_nest(attr);
	}
}

void rtts_subtract(struct rtts *rtts, const struct rtts *earlier)
{
	for (size_t i = 0; i < rtts->count && i < earlier->count; i++)
		rtts->buckets[i].weight =
			powercc_excess(rtts->buckets[i].weight, earlier->buckets[i].weight);
}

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
