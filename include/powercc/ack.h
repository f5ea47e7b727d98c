/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_ACK_H
#define POWERCC_ACK_H

#include <powercc/types.h>

/* An ACK or a NAK. Sequence numbers may count bytes or packets, but do not wrap. */
struct powercc_ack {
	u64 now_ns;
	u64 rtt_ns; /* 0 for no sample */
	u64 ack_seq; /* the first number not acknowledged */
	u64 snd_nxt;
	u64 step_ns; /* how long a new rate takes to act, if more than a packet's time; else 0 */
	bool ecn;
	bool app_limited; /* the flow has not been using its rate */
};

/* What the adaptive profile judges an ACK's RTT against. */
struct powercc_rtt_scale {
	u64 base_rtt_ns;
	u64 last_rtt_ns;
	u64 span_ns;
	u64 interval_ns; /* between two packets */
	u64 allowance_ns; /* the queue at which the flow would rest */
};

#endif
