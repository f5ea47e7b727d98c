/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A reliable connection, with its registered memory. Functions fail with -1 and the @problem. */
#ifndef POWERCC_PERF_CONNECTION_H
#define POWERCC_PERF_CONNECTION_H

#include "cm.h"
#include "protocol.h"

/* All zero is a closed one. */
struct connection {
	struct rdma_cm_id *id; /* owned, with its QP */
	u8 *memory; /* owned, as is its registration */
	struct ibv_mr *mr;
	u32 number; /* as in a hello; the wr_id of all its work */
	u32 sends; /* posted, and not yet completed */
	u32 depth; /* of each queue */
};

struct connection_shape {
	struct ibv_pd *pd;
	struct ibv_cq *cq;
	u32 depth;
	size_t bytes;
	bool peer_writes;
};

/* Gives a connection that has its id and number a QP and zeroed memory. */
int connection_equip(struct connection *connection, const struct connection_shape *shape,
		     struct message *problem);
void connection_close(struct connection *connection);

/* @bytes lie in the connection's memory. */
int connection_receive(struct connection *connection, void *bytes, u32 length,
		       struct message *problem);
int connection_send(struct connection *connection, void *bytes, u32 length,
		    struct message *problem);
int connection_write(struct connection *connection, void *bytes, u32 length,
		     struct remote_memory target, struct message *problem);

/* A WRITE, and then an empty SEND that says so. Together they have one completion. */
int connection_deliver(struct connection *connection, void *bytes, u32 length,
		       struct remote_memory target, struct message *problem);

/* Takes note of a completion, and fails if that did. */
int connection_completed(struct connection *connection, const struct ibv_wc *wc,
			 struct message *problem);

/* As complain(), after the connection's name. An argument may be the @problem's old text. */
__attribute__((format(printf, 3, 4))) int connection_complain(const struct connection *connection,
							      struct message *problem,
							      const char *format, ...);

static inline bool connection_has_room(const struct connection *connection)
{
	return connection->sends < connection->depth;
}

#endif
