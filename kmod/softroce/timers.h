/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_TIMERS_H
#define SOFTROCE_TIMERS_H

#include "flow.h"

void softroce_timers_init(struct softroce_flow *flow, const struct softroce_flow *predecessor);

/* This runs under RCU. */
void softroce_flow_take_turn(struct powercc_sender *sender);

/* These need the flow's lock too. */
void softroce_flow_run(struct softroce_flow *flow, u64 now_ns);
void softroce_flow_stop_pacing(struct softroce_flow *flow, bool sender_retransmits,
			       enum powercc_counter_id cause);
void softroce_flow_stop(struct softroce_flow *flow);
void softroce_timers_request(struct softroce_flow *flow, bool goes_back, u64 now_ns);
void softroce_timers_check_silence(struct softroce_flow *flow, u64 now_ns);

/* The sender gets a packet. That restarts its timer only if it then still @waits for another. */
static inline void softroce_timers_response(struct softroce_flow *flow, bool waits, u64 now_ns)
{
	if (waits)
		flow->restarted_ns = now_ns;
	flow->silent_since_ns = now_ns;
	flow->delayed = false;
}

#endif
