/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What client and server tell each other. A run has a control connection, then one for each bulk
 * QP, then one for the ring. Each opens with a hello in rdma_cm's private data, which the server
 * answers with a hello of its own, or rejects with a line of text.
 */
#ifndef POWERCC_PERF_PROTOCOL_H
#define POWERCC_PERF_PROTOCOL_H

#include <util/text.h>

/* Bulk QPs in a run of powercc perf. They connect one by one, at a round trip or two each. */
#define POWERCC_PERF_QPS_MAX 1024

/* Messages under way on one bulk QP. Each has a buffer at both ends. */
#define POWERCC_PERF_DEPTH_MAX 1024

/* Bytes in a bulk message. A QP's worth is filled in one go, during which no ping leaves. */
#define POWERCC_PERF_BULK_BYTES_MAX (16 << 20)

/* Bytes in a small message: about the largest MTU. */
#define POWERCC_PERF_SMALL_BYTES_MAX 4096

/* The default and the limit of --max-duration. During a run the server refuses other clients. */
#define POWERCC_PERF_SERVER_DURATION_NS (3600ULL * NSEC_PER_SEC)
#define POWERCC_PERF_DURATION_MAX_NS (86400ULL * NSEC_PER_SEC)

/* A client's time beyond its run: to connect its QPs, and to finish the messages under way. */
#define POWERCC_PERF_SETUP_NS (60ULL * NSEC_PER_SEC)
#define POWERCC_PERF_DRAIN_NS (60ULL * NSEC_PER_SEC)

/* The shortest interval and the shortest run: ten times POWERCC_PERF_BATCH_NS. */
#define POWERCC_PERF_INTERVAL_MIN_NS (10ULL * NSEC_PER_MSEC)

/* The range of --peer-timeout: above a scheduling delay, and no long wait for the next client. */
#define POWERCC_PERF_PEER_TIMEOUT_MIN_NS (100ULL * NSEC_PER_MSEC)
#define POWERCC_PERF_PEER_TIMEOUT_MAX_NS (60ULL * NSEC_PER_SEC)

/* The longest QP timeout. A retry still has to fit in the time to drain. */
#define POWERCC_PERF_QP_TIMEOUT_MAX_NS (30ULL * NSEC_PER_SEC)

/* Numbers of connections. Those of the bulk QPs count from 0. */
#define CONNECTION_CONTROL 0xffff
#define CONNECTION_RING 0xfffe

/* What InfiniBand's connection manager has room for in a rejection. */
#define REJECTION_BYTES 148

/* A QP's two retry counts have three bits. */
#define RETRIES_MAX 7
#define RNR_RETRIES_ENDLESS 7

/* What a client asks for. */
struct run_plan {
	u64 token; /* random: ties a run's connections together, and seeds its pattern */
	u64 duration_ns;
	u64 peer_timeout_ns;
	u32 qps;
	u32 depth;
	u32 bulk_bytes;
	u32 small_bytes; /* 0 for no ring */
	u32 ack_timeout; /* as in a QP: 4.096 us * 2^this */
};

struct remote_memory {
	u64 address;
	u32 rkey;
};

struct hello {
	struct run_plan plan;
	u32 connection;
	struct remote_memory inbox; /* of the ring, or of a bulk QP */
};

/* Big-endian. A request to connect has room for 56 bytes. */
struct wire_hello {
	u32 magic;
	u8 version;
	u8 ack_timeout;
	u16 connection;
	u64 token;
	u64 inbox_address;
	u32 inbox_rkey;
	u32 duration_ms;
	u32 peer_timeout_ms;
	u32 bulk_bytes;
	u16 small_bytes;
	u16 qps;
	u16 depth;
	u16 reserved;
};

enum note_type {
	NOTE_PING = 1,
	NOTE_DONE, /* the run is complete, with this many bulk messages */
	NOTE_INTERRUPTED,
	NOTE_FAILED, /* for the reason in the text */
};

/* On the control connection, big-endian. Only NOTE_FAILED has text, which has no terminator. */
struct wire_note {
	u64 messages;
	u8 type;
	char text[247];
};

struct wire_hello hello_encode(const struct hello *hello);

/* Returns 0 if @data is a hello with all its numbers in range, or -1 with the @problem. */
int hello_decode(const void *data, size_t length, struct hello *hello, struct message *problem);

bool plan_has(const struct run_plan *plan, u32 connection);

/* The memory that each end registers for the messages of @plan. */
u64 plan_memory_bytes(const struct run_plan *plan);

/* The shortest of a QP's timeouts that is at least @time_ns. */
u32 ack_timeout_of(u64 time_ns);
u64 ack_timeout_ns(u32 ack_timeout);

/* The timeout of the QPs of @connection. */
u32 plan_ack_timeout(const struct run_plan *plan, u32 connection);

#endif
