// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Counts a flow's traffic for operators. */
#include "totals.h"

/*
 * For a packet that the sender has built for the first time. A message's bytes count with its last
 * packet, so that bytes over requests is their mean size in any interval.
 */
void softroce_totals_request(struct softroce_totals *totals, struct powercc_flow *flow,
			     const struct powercc_roce *request)
{
	enum powercc_total_id count, bytes;

	switch (request->kind) {
	case POWERCC_ROCE_SEND:
		count = POWERCC_TOTAL_sends;
		bytes = POWERCC_TOTAL_send_bytes;
		break;
	case POWERCC_ROCE_WRITE:
		count = POWERCC_TOTAL_writes;
		bytes = POWERCC_TOTAL_write_bytes;
		break;
	case POWERCC_ROCE_READ:
		count = POWERCC_TOTAL_reads;
		bytes = POWERCC_TOTAL_read_bytes;
		break;
	default:
		return;
	}

	totals->message_bytes += request->payload_bytes;
	if (!request->ends_message)
		return;

	powercc_flow_count(flow, count, 1);
	powercc_flow_count(flow, bytes, totals->message_bytes);
	totals->message_bytes = 0;
}

/*
 * All before @ack_seq has arrived, of the packets up to @built_seq. This goes by their mean size,
 * which saves keeping each one's, and is exact whenever all have arrived.
 */
void softroce_totals_deliver(struct softroce_totals *totals, struct powercc_flow *flow, u64 ack_seq,
			     u64 built_seq)
{
	const u64 *by_id = flow->stats.totals;
	u64 open_bytes = by_id[POWERCC_TOTAL_send_bytes] + by_id[POWERCC_TOTAL_write_bytes] +
			 by_id[POWERCC_TOTAL_read_bytes] + totals->message_bytes -
			 by_id[POWERCC_TOTAL_delivered_bytes];

	if (ack_seq <= totals->delivered_seq)
		return;

	powercc_flow_count(flow, POWERCC_TOTAL_delivered_bytes,
			   powercc_mul_div(open_bytes, ack_seq - totals->delivered_seq,
					   built_seq - totals->delivered_seq));
	totals->delivered_seq = ack_seq;
}
