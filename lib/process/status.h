/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What a program under "powercc run" tells the command. It listens on a Unix stream socket with an
 * abstract name. A connection carries one request, and one reply that is followed by its devices
 * and then its flows. Both ends are on one host, so the structures travel as they are. This is no
 * public interface: any change to it raises the version.
 */
#ifndef POWERCC_PROCESS_STATUS_H
#define POWERCC_PROCESS_STATUS_H

#include <sys/socket.h>
#include <sys/un.h>

#include "flow.h"

#define PROCESS_SOCKET_PREFIX "powercc-verbs/"
#define PROCESS_VERSION 4

/* Why a QP is not paced. X(name, description) */
#define PROCESS_REASONS(X)                                                                   \
	X(not_rc, "only reliable connections are paced")                                     \
	X(direct_verbs, "the program drives them through the vendor's direct verbs")         \
	X(module, "the kernel module paces this device")                                     \
	X(disabled, "enable is 0")                                                           \
	X(unsupported, "they use an operation or a completion field that the library lacks") \
	X(single_threaded, "the program has turned the provider's locks off")                \
	X(resources, "there was no memory, CQ or thread left for the library")               \
	X(provider, "the library has not been tested with this device's provider")           \
	X(iwarp, "TCP controls congestion on iWARP")

#define PROCESS_REASON_ID(name, description) PROCESS_REASON_##name,

enum process_reason {
	PROCESS_REASONS(PROCESS_REASON_ID) PROCESS_REASON_COUNT
};

struct process_reason_text {
	const char *name;
	const char *description;
};

extern const struct process_reason_text process_reasons[PROCESS_REASON_COUNT];

/* With a @qpn it changes that QP, and the reply has no devices or flows. */
struct process_request {
	u32 version;
	u32 qpn;
	char device[POWERCC_DEVICE_NAME_MAX];
	struct edits edits; /* of qp_table */
};

struct process_reply {
	u32 version;
	u32 error; /* an errno */
	u32 device_count;
	u32 flow_count;
	char command[COMMAND_BYTES];
};

struct process_traffic {
	u64 totals[POWERCC_TOTAL_COUNT];
	u64 segments; /* work requests that went to the NIC */
	u64 cut_requests;
	u64 uncut_requests; /* long messages that had to leave whole, at line rate */
	u64 uncut_bytes;
	u64 stalls; /* times that a QP had requests at the NIC, and no completion, for many RTTs */
	u64 stalled_ns; /* their length, with those that still last */
};

/* Since the process began, with the QPs that have ended. */
struct process_device {
	char name[POWERCC_DEVICE_NAME_MAX];
	u64 observes;
	u64 paced_qps;
	u64 unpaced_qps[PROCESS_REASON_COUNT];
	struct process_traffic traffic;

	/* Of all QPs together. */
	u64 first_post_ns; /* by CLOCK_MONOTONIC, or 0 */
	u64 last_completion_ns;
	u64 limited_ns[LIMIT_COUNT];
	struct powercc_histogram rtts;
};

/* Makes the abstract address @name, and returns its length. */
socklen_t process_address(struct sockaddr_un *address, const char *name);

#endif
