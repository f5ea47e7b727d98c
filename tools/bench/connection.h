/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Reliable connections between the VM's hosts, with both ends in this process. Errors are fatal. */
#ifndef BENCH_CONNECTION_H
#define BENCH_CONNECTION_H

#include <infiniband/verbs.h>

#include <util/types.h>

#define MTU_BYTES 1024

/* The same for all connections. */
struct connection_setup {
	long count, bytes, depth, timeout, retries, rd_atomic;
	bool reads;
};

struct connection {
	struct host *requester, *responder;
	struct ibv_qp *qp, *peer;
	u32 counted_psn;
};

void connections_init(const struct connection_setup *setup);
/* The data flows from the first host to the second. A READ is asked for by the second. */
void connection_open(struct connection *connection, long from, long to);
void connection_stop(const struct connection *connection);
void connection_close(struct connection *connection);
void connection_post(const struct connection *connection, u64 id);
/* How many packets the responder has accepted, or agreed to send, since the last call. */
u32 connection_accepted(struct connection *connection);

/* Both return the number of completions, of any host. The second sleeps if there is none. */
int completions_poll(struct ibv_wc *done, int most);
int completions_wait(struct ibv_wc *done, int most, u64 timeout_ns);

#endif
