// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <endian.h>
#include <sys/param.h>

#include "protocol.h"
#include "ring.h"

#define MAGIC 0x70636370 /* "pccp" */
#define VERSION 2

#define ACK_TIMEOUT_UNIT_NS 4096ULL

struct wire_hello hello_encode(const struct hello *hello)
{
	const struct run_plan *plan = &hello->plan;

	return (struct wire_hello){
		.magic = htobe32(MAGIC),
		.version = VERSION,
		.ack_timeout = plan->ack_timeout,
		.connection = htobe16(hello->connection),
		.token = htobe64(plan->token),
		.inbox_address = htobe64(hello->inbox.address),
		.inbox_rkey = htobe32(hello->inbox.rkey),
		.duration_ms = htobe32(howmany(plan->duration_ns, NSEC_PER_MSEC)),
		.peer_timeout_ms = htobe32(howmany(plan->peer_timeout_ns, NSEC_PER_MSEC)),
		.bulk_bytes = htobe32(plan->bulk_bytes),
		.small_bytes = htobe16(plan->small_bytes),
		.qps = htobe16(plan->qps),
		.depth = htobe16(plan->depth),
	};
}

static int check_plan(const struct run_plan *plan, struct message *problem)
{
	const struct {
		const char *name;
		u64 value, min, max;
	} ranges[] = {
		{ "duration", plan->duration_ns, POWERCC_PERF_INTERVAL_MIN_NS,
		  POWERCC_PERF_DURATION_MAX_NS },
		{ "peer timeout", plan->peer_timeout_ns, POWERCC_PERF_PEER_TIMEOUT_MIN_NS,
		  POWERCC_PERF_PEER_TIMEOUT_MAX_NS },
		{ "number of QPs", plan->qps, !plan->small_bytes, POWERCC_PERF_QPS_MAX },
		{ "depth", plan->depth, 1, POWERCC_PERF_DEPTH_MAX },
		{ "bulk size", plan->bulk_bytes, 1, POWERCC_PERF_BULK_BYTES_MAX },
		{ "small size", plan->small_bytes, 0, POWERCC_PERF_SMALL_BYTES_MAX },
		{ "QP timeout", plan->ack_timeout, 1,
		  ack_timeout_of(POWERCC_PERF_QP_TIMEOUT_MAX_NS) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		if (ranges[i].value < ranges[i].min || ranges[i].value > ranges[i].max)
			return complain(problem, "the %s is %llu, not between %llu and %llu",
					ranges[i].name, ranges[i].value, ranges[i].min,
					ranges[i].max);
	}
	return 0;
}

bool plan_has(const struct run_plan *plan, u32 connection)
{
	return connection == CONNECTION_CONTROL || connection < plan->qps ||
	       (connection == CONNECTION_RING && plan->small_bytes);
}

int hello_decode(const void *data, size_t length, struct hello *hello, struct message *problem)
{
	struct wire_hello wire = {};

	memcpy(&wire, data, MIN(length, sizeof(wire)));
	if (be32toh(wire.magic) != MAGIC)
		return complain(problem, "the peer is not powercc perf");
	if (wire.version != VERSION)
		return complain(problem, "protocol version %u is not %d", wire.version, VERSION);
	if (length < sizeof(wire))
		return complain(problem, "the hello is cut short");

	*hello = (struct hello){
		.plan.token = be64toh(wire.token),
		.plan.duration_ns = be32toh(wire.duration_ms) * NSEC_PER_MSEC,
		.plan.peer_timeout_ns = be32toh(wire.peer_timeout_ms) * NSEC_PER_MSEC,
		.plan.qps = be16toh(wire.qps),
		.plan.depth = be16toh(wire.depth),
		.plan.bulk_bytes = be32toh(wire.bulk_bytes),
		.plan.small_bytes = be16toh(wire.small_bytes),
		.plan.ack_timeout = wire.ack_timeout,
		.connection = be16toh(wire.connection),
		.inbox = { be64toh(wire.inbox_address), be32toh(wire.inbox_rkey) },
	};
	if (!plan_has(&hello->plan, hello->connection))
		return complain(problem, "the run has no connection %u", hello->connection);
	return check_plan(&hello->plan, problem);
}

u64 plan_memory_bytes(const struct run_plan *plan)
{
	return (u64)plan->qps * plan->depth * plan->bulk_bytes +
	       (plan->small_bytes ? 2 * ring_bytes(plan->small_bytes) : 0);
}

u64 ack_timeout_ns(u32 ack_timeout)
{
	return ACK_TIMEOUT_UNIT_NS << ack_timeout;
}

u32 ack_timeout_of(u64 time_ns)
{
	u32 ack_timeout = 1; /* 0 would be none */

	while (ack_timeout_ns(ack_timeout) < time_ns)
		ack_timeout++;
	return ack_timeout;
}

u32 plan_ack_timeout(const struct run_plan *plan, u32 connection)
{
	/* The control QP outlasts the peer timeout, so that the pings say when a peer is dead. */
	if (connection == CONNECTION_CONTROL)
		return ack_timeout_of(plan->peer_timeout_ns / (1 + RETRIES_MAX));
	return plan->ack_timeout;
}
