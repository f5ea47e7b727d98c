/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_STATS_H
#define POWERCC_STATS_H

#include <settings/counters.h>
#include <transport/histogram.h>
#include <uapi/powercc_netlink.h>

#define POWERCC_LIMIT_COUNT (POWERCC_LIMIT_LOSS + 1)

/**
 * struct powercc_stats - what a flow keeps only for operators
 * @totals: Of its traffic.
 * @limited_ns: The time spent under each limit, up to @since_ns.
 * @since_ns: When that was last brought up to date.
 * @window_ns: When the rate would let the next packet go but the window will not, or U64_MAX.
 * @limit: What holds the flow back from @since_ns until then.
 * @naks: NAKs for a missing packet.
 * @rewinds: Go-back-N retransmissions, whatever their cause.
 * @rtts: The samples as they were measured.
 *
 * Part of a flow, and guarded by its lock.
 */
struct powercc_stats {
	u64 totals[POWERCC_TOTAL_COUNT];
	u64 limited_ns[POWERCC_LIMIT_COUNT];
	u64 since_ns;
	u64 window_ns;
	enum powercc_limit limit;
	u32 naks;
	u32 rewinds;
	struct powercc_histogram rtts;
};

static inline void powercc_stats_init(struct powercc_stats *stats, u64 now_ns)
{
	*stats = (struct powercc_stats){ .since_ns = now_ns, .window_ns = U64_MAX };
}

/* Adds the time from @stats->since_ns to @now_ns to @limited_ns, and returns the limit now. */
static inline enum powercc_limit powercc_stats_charge(const struct powercc_stats *stats, u64 now_ns,
						      u64 *limited_ns)
{
	u64 turn_ns = clamp(stats->window_ns, stats->since_ns, now_ns);

	limited_ns[stats->limit] += turn_ns - stats->since_ns;
	limited_ns[POWERCC_LIMIT_WINDOW] += now_ns - turn_ns;
	return now_ns < stats->window_ns ? stats->limit : POWERCC_LIMIT_WINDOW;
}

/* @now_ns was read under the flow's lock, and so never goes back. */
static inline void powercc_stats_set_limit(struct powercc_stats *stats, u64 now_ns,
					   enum powercc_limit limit, u64 window_ns)
{
	powercc_stats_charge(stats, now_ns, stats->limited_ns);
	stats->since_ns = now_ns;
	stats->limit = limit;
	stats->window_ns = window_ns;
}

#endif
