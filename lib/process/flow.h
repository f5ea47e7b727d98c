/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A flow, as the command shows it. The library sends this very structure, and the command fills it
 * from the module's netlink messages.
 */
#ifndef POWERCC_PROCESS_FLOW_H
#define POWERCC_PROCESS_FLOW_H

#include <settings/counters.h>
#include <settings/edits.h>

#include "job.h"
#include "rtts.h"

#define COMMAND_BYTES 16
#define ULP_BYTES 32
#define LIMIT_COUNT (POWERCC_LIMIT_LOSS + 1)

/* X(its name here and in JSON, the end of its netlink attribute's name) */
#define FLOW_NUMBERS(X)                   \
	X(rate_bps, RATE_BPS)             \
	X(power_permille, POWER_PERMILLE) \
	X(window_bytes, WINDOW_BYTES)     \
	X(inflight_bytes, INFLIGHT_BYTES) \
	X(held_packets, HELD_PACKETS)     \
	X(sent_bytes, SENT_BYTES)         \
	X(naks, NAKS)                     \
	X(rewinds, REWINDS)

#define FLOW_NUMBER_FIELD(name, attribute) u64 name;

/* What a QP was connected for. Only the connection manager knows it. */
struct service {
	u16 port; /* on which the server listens */
	char ulp[ULP_BYTES]; /* the kernel module that uses the connection */
};

struct totals {
	bool known; /* not if the device's driver does the pacing */
	bool lacks_retransmissions; /* under the library, as the NIC repairs losses silently */
	u64 by_id[POWERCC_TOTAL_COUNT];
};

/* What is not known yet is 0, or empty. */
struct flow {
	char device[POWERCC_DEVICE_NAME_MAX];
	u32 device_id;
	bool in_library; /* a program under "powercc run" has it, and not the module */
	u64 id;
	u32 qpn;
	u32 remote_qpn;
	u8 local[POWERCC_ADDRESS_BYTES];
	u8 remote[POWERCC_ADDRESS_BYTES];
	u8 dscp;
	u32 pid;
	char command[COMMAND_BYTES];
	struct job job;
	struct service service;

	struct powercc_qp_choices choices;
	u64 profile;
	bool paced;
	bool whole_reads;

	FLOW_NUMBERS(FLOW_NUMBER_FIELD)
	u64 rtt_ns;
	u64 base_rtt_ns;
	u64 limit;
	u64 limited_ns[LIMIT_COUNT];
	u64 percentiles_ns[PERCENTILE_COUNT];
	struct totals totals;

	/* Only the library has these. */
	u8 port;
	u64 uncut_requests;
	u64 uncut_bytes;
	u64 stalls;
	u64 stalled_ns; /* how long the present stall has lasted, or 0 */
};

#endif
