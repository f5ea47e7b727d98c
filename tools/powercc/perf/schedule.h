/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* When each bulk QP sends. Times count from the start of the run. */
#ifndef POWERCC_PERF_SCHEDULE_H
#define POWERCC_PERF_SCHEDULE_H

#include <util/text.h>
#include "protocol.h"

struct span {
	u64 from_ns;
	u64 to_ns;
};

struct schedule {
	u32 qps;
	struct span spans[POWERCC_PERF_QPS_MAX];
};

/* Adds the QPs of "N", "N@FROM" or "N@FROM-TO". Returns 0, or -1 with the @problem. */
int schedule_add(struct schedule *schedule, const char *text, struct message *problem);

/* Ends the open spans with the run. Returns 0, or -1 if a span does not fit in it. */
int schedule_close(struct schedule *schedule, u64 duration_ns, struct message *problem);

/* The first time after @now_ns at which a QP joins or leaves, or U64_MAX. */
u64 schedule_next_change(const struct schedule *schedule, u64 now_ns);

static inline bool span_holds(struct span span, u64 time_ns)
{
	return span.from_ns <= time_ns && time_ns < span.to_ns;
}

static inline bool span_covers(struct span outer, struct span inner)
{
	return outer.from_ns <= inner.from_ns && inner.to_ns <= outer.to_ns;
}

#endif
