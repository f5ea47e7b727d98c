/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The RTT histograms of flows and devices, and their percentiles. */
#ifndef POWERCC_TOOL_RTTS_H
#define POWERCC_TOOL_RTTS_H

#include "netlink.h"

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

/* From each of the message's attributes of @type. */
void rtts_from_message(struct rtts *rtts, const struct nlmsghdr *message, u16 type);

/* Leaves what a device has measured since @earlier. */
void rtts_subtract(struct rtts *rtts, const struct rtts *earlier);

/* They are 0 if there is no sample. */
void rtts_percentiles(const struct rtts *rtts, u64 percentiles_ns[PERCENTILE_COUNT]);

#endif
