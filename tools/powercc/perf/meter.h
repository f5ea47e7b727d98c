/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Goodput and fairness, interval by interval, from each QP's count of verified bytes. */
#ifndef POWERCC_PERF_METER_H
#define POWERCC_PERF_METER_H

#include "schedule.h"

struct meter_qp {
	u64 bytes; /* up to the end of the last interval */
	u64 interval_bytes; /* in it */
	u64 sending_bytes; /* in the intervals throughout which it was sending */
	u64 sending_ns;
	u64 contested_bytes; /* in those throughout which every QP was sending */
};

struct meter {
	const struct schedule *schedule; /* borrowed */
	struct span interval; /* the last one */
	struct meter_qp qps[POWERCC_PERF_QPS_MAX];
};

/* Ends an interval at @to_ns, by when QP i has delivered @bytes[i] in all. */
void meter_advance(struct meter *meter, u64 to_ns, const u64 *bytes);

/* Whether @qp was to send throughout the last interval. */
bool meter_sending(const struct meter *meter, u32 qp);

/* Jain's index over those QPs in the last interval. NAN if they delivered nothing. */
double meter_interval_jain(const struct meter *meter);

/* The same over all the intervals throughout which every QP was to send. */
double meter_jain(const struct meter *meter);

u64 goodput_bps(u64 bytes, u64 time_ns);

#endif
