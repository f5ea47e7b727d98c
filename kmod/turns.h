/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Spreads a device's READs over time. Each is answered by a burst, and bursts that each keep their
 * own flow's pace still collide. So the flows that wait to send one take turns, at the sum of their
 * rates.
 */
#ifndef POWERCC_TURNS_H
#define POWERCC_TURNS_H

#include <linux/atomic.h>
#include <linux/units.h>

#include <powercc/fixed.h>
#include <powercc/limits.h>

/* Needs no lock. All zeroes is a start. */
struct powercc_turns {
	atomic64_t waiting_kbps;
	atomic64_t next_ns;
};

/* A flow waits at @rate_bps from now on, or with 0 no longer. @share_kbps is its own record. */
static inline void powercc_turns_wait(struct powercc_turns *turns, u32 *share_kbps, u64 rate_bps)
{
	u32 kbps = div_u64(rate_bps, KILO);

	if (kbps != *share_kbps)
		atomic64_add((s64)kbps - *share_kbps, &turns->waiting_kbps);
	*share_kbps = kbps;
}

/* For a flow that waits: when it may ask for @bytes, which is @latest_ns at the latest. */
static inline u64 powercc_turns_take(struct powercc_turns *turns, u64 bytes, u64 now_ns,
				     u64 latest_ns)
{
	u64 length_ns = powercc_send_time_ns(bytes, atomic64_read(&turns->waiting_kbps) * KILO);
	s64 next_ns = atomic64_read(&turns->next_ns);
	u64 turn_ns;

	length_ns = min(length_ns, POWERCC_GAP_MAX_NS);
	do {
		turn_ns = min(max((u64)next_ns, now_ns), latest_ns);
	} while (!atomic64_try_cmpxchg(&turns->next_ns, &next_ns,
				       max((u64)next_ns, turn_ns + length_ns)));
	return turn_ns;
}

#endif
