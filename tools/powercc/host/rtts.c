// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "rtts.h"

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
