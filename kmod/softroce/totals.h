/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_TOTALS_H
#define SOFTROCE_TOTALS_H

#include "pacer.h"

/**
 * struct softroce_totals - how far a flow's totals have been counted
 * @delivered_seq: All before this has been counted as delivered.
 * @held_ns: The time of holding has been counted up to this, or 0 while nothing is held.
 * @message_bytes: Of the message that the sender is in the middle of.
 *
 * Part of a flow, and guarded by its lock.
 */
struct softroce_totals {
	u64 delivered_seq;
	u64 held_ns;
	u64 message_bytes;
};

void softroce_totals_request(struct softroce_totals *totals, struct powercc_flow *flow,
			     const struct powercc_roce *request);
void softroce_totals_deliver(struct softroce_totals *totals, struct powercc_flow *flow, u64 ack_seq,
			     u64 built_seq);

/* After each event that may change whether the flow @holds packets. */
static inline void softroce_totals_hold(struct softroce_totals *totals, struct powercc_flow *flow,
					bool holds, u64 now_ns)
{
	if (totals->held_ns)
		powercc_flow_count(flow, POWERCC_TOTAL_held_ns, now_ns - totals->held_ns);
	totals->held_ns = holds ? now_ns : 0;
}

#endif
