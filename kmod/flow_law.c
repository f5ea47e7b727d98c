// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What goes with each run of the law, whoever paces the flow. All of it needs the flow's lock. */
#include "flow.h"
#include "netlink/netlink.h"
#include "trace.h"

/* A CNP tells of no packet and no time, so it waits for the next RTT sample. */
void powercc_flow_mark(struct powercc_flow *flow)
{
	flow->marked = true;
	powercc_count(flow->pacer.dev, POWERCC_COUNTER_cnps_received);
}

/* The law has just been given @ack, which has an RTT, and has @steered by it or not. */
void powercc_flow_note_sample(struct powercc_flow *flow, const struct powercc_ack *ack,
			      bool steered)
{
	if (steered) {
		flow->marked = false;
		trace_powercc_rate(flow, false, ack->ecn);
	}
	powercc_histogram_add(&flow->stats.rtts, ack->rtt_ns);
	if (unlikely(flow->recording))
		powercc_netlink_sample(flow, POWERCC_EVENT_ACK, ack);
}

/* The law has just been told that the packet @seq is lost. */
void powercc_flow_note_loss(struct powercc_flow *flow, enum powercc_event event, u64 seq,
			    u64 now_ns)
{
	const struct powercc_ack ack = { .now_ns = now_ns, .ack_seq = seq, .snd_nxt = seq };

	trace_powercc_rate(flow, true, false);
	if (unlikely(flow->recording))
		powercc_netlink_sample(flow, event, &ack);
}
