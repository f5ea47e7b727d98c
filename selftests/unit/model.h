/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A closed loop around the real sender: endless flows, one drop-tail queue, a fixed delay, and a
 * go-back-N receiver whose host may stall.
 */
#ifndef POWERCC_TEST_MODEL_H
#define POWERCC_TEST_MODEL_H

#include <powercc/sender.h>

#define MODEL_PACKET_BYTES 1082
#define MODEL_FLOWS_MAX 256

struct model {
	int flows;
	u64 link_bps;
	u64 line_rate_bps; /* what the flows are told; 0 for the link's */
	bool hardware; /* the flows are not told of Soft-RoCE's floor under the RTT */
	u64 delay_ns;
	u64 buffer_packets;
	u64 join_gap_ns; /* between one flow's start and the next one's */

	u64 noise_ns; /* each response is late by up to this much */
	double stalled_share; /* of the time, in stalls of up to stall_max_ns */
	u64 stall_max_ns;

	u64 change_ns; /* from then on the delay is changed_delay_ns, if that is set */
	u64 changed_delay_ns;

	u64 rival_from_ns; /* a flow that fills the buffer, as TCP does, if rival_to_ns is set */
	u64 rival_to_ns;

	u64 measure_from_ns;
	u64 end_ns;
};

struct model_result {
	double use; /* of the link, 0 to 1 */
	double rival_use;
	double dropped; /* share of all packets, from the start */
	double mean_queue; /* packets, as arrivals find it */
	double jain;
};

struct model_result model_run(const struct model *model);

#endif
