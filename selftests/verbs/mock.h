/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A hardware NIC, "mock0", in place of libibverbs. It has a clock of its own, which moves only when
 * it is told to, so each run is the same. All QPs send through one bottleneck, and move no data.
 */
#ifndef SELFTESTS_MOCK_H
#define SELFTESTS_MOCK_H

#include <infiniband/verbs.h>

#include <util/types.h>

#pragma GCC visibility push(default)

struct mock {
	/* Set before the device is opened. */
	u64 bottleneck_bps;
	u64 rtt_ns;
	bool stamps;
	s64 drift_ppm;
	int raises; /* this signal, in the middle of a post */
	bool refuses_in_error; /* any receive for a QP in that state */
	u32 stuck_qpn; /* whose requests never complete */
	enum ibv_wr_opcode refused_opcode; /* if not 0 */

	u64 now_ns; /* CLOCK_MONOTONIC, far ahead of any real timer */

	/* What it has seen. */
	u64 qps_created;
	u64 posts;
	u64 longest_bytes;
	u64 longest_queue_ns;
	u64 fenced_posts;
	u64 solicited_posts;
	u64 most_reads; /* in flight on one QP */
};

extern struct mock mock;
extern struct ibv_device mock_device;

struct ibv_qp *mock_create_qp_directly(struct ibv_cq *cq);

#pragma GCC visibility pop

#endif
