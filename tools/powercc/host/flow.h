/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A flow, and the module's flows as netlink gives them. */
#ifndef POWERCC_TOOL_FLOW_H
#define POWERCC_TOOL_FLOW_H

#include "device.h"

#define QP_OPTION                                  \
	{                                          \
		"qp", required_argument, NULL, 'q' \
	}

#define COMMAND_BYTES 16
#define ULP_BYTES 32

/* What a QP was connected for. The module does not know it; see services.h. */
struct service {
	u16 port; /* on which the server listens */
	char ulp[ULP_BYTES]; /* the kernel module that uses the connection */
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
	struct service service;

	struct powercc_qp_choices choices;
	u64 profile;
	bool paced;
	bool whole_reads;

	u64 rate_bps;
	u64 rtt_ns;
	u64 base_rtt_ns;
	u64 power_permille;
	u64 window_bytes;
	u64 inflight_bytes;
	u64 held_packets;
	u64 sent_bytes;
	u64 naks;
	u64 rewinds;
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

struct flow_list {
	struct flow *flows; /* the list's holder frees them */
	size_t count;
};

/* Those of all devices if @device is NULL, or one if @qpn is not 0; sorted. Exits on failure. */
struct flow_list flows_get(const char *device, u32 qpn);

/* Moves the flows of @more into @list, and sorts that. */
void flows_merge(struct flow_list *list, struct flow_list *more);
int compare_flows(const void *left, const void *right);

void flow_from_message(struct flow *flow, const struct nlmsghdr *message);
struct nlmsghdr *flow_request(u8 cmd, const char *device, u32 qpn);

/* Decimal, or hexadecimal after 0x. Exits if it is neither. */
u32 parse_qpn(const char *text);

#endif
