/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reliable connections between the VM's hosts, with both ends in this process. Errors are fatal. */
#ifndef BENCH_CONNECTION_H
#define BENCH_CONNECTION_H

#include <infiniband/verbs.h>

#include <util/types.h>

#define MTU_BYTES 1024

enum operation {
	OPERATION_WRITE,
	OPERATION_READ,
	OPERATION_SEND,
	/* A WRITE with immediate data. */
	OPERATION_IMMEDIATE,
	/* An unsignalled WRITE, and in the same list an empty one with immediate data. */
	OPERATION_WRITE_THEN_IMMEDIATE,
};

/* The same for all connections. */
struct connection_setup {
	long count, bytes, depth, timeout, retries, rd_atomic;
	/* The size of the READs of connection_open_reader(). */
	long reader_bytes;
	enum operation operation;
	/* Each message gets bytes of its own, which connection_finish() checks. */
	bool checks_data;
};

struct connection {
	struct host *requester, *responder;
	struct ibv_qp *qp, *peer;
	enum operation operation;
	u32 bytes, depth, counted_psn;
	/* Counts of messages, and the first of this connection's @depth buffers. */
	u64 posted, offered, finished, first_buffer;
	/* The caller posts the receives, with connection_offer(). */
	bool slow_receiver;
	/* It only competes with those that are measured. */
	bool background;
};

void connections_init(const struct connection_setup *setup);
/* The data flows from the first host to the second. A READ is asked for by the second. */
void connection_open(struct connection *connection, long from, long to);
/* For SENDs of @bytes, at most those of the set-up, which have to wait for connection_offer(). */
void connection_open_slow(struct connection *connection, long from, long to, u32 bytes);
/* For one READ at a time. */
void connection_open_reader(struct connection *connection, long from, long to);
void connection_stop(const struct connection *connection);
void connection_close(struct connection *connection);
void connection_post(struct connection *connection, u64 id);
/* Posts a receive, unless the responder has one for each message that can be under way. */
void connection_offer(struct connection *connection);
/* For each successful completion. Checks what the message has left at the other end. */
void connection_finish(struct connection *connection);
/* How many packets the responder has accepted, or agreed to send, since the last call. */
u32 connection_accepted(struct connection *connection);

/* Both return the number of completions, of any host. The second sleeps if there is none. */
int completions_poll(struct ibv_wc *done, int most);
int completions_wait(struct ibv_wc *done, int most, u64 timeout_ns);

#endif
