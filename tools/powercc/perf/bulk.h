/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One end of a bulk QP. The client WRITEs each message and announces it with an empty SEND, as MPI
 * does with a long one. The server verifies each, and sends back how many it has verified.
 * The client stays within the plan's depth of that count, so every message
 * finds a buffer, and only verified bytes count as goodput.
 */
#ifndef POWERCC_PERF_BULK_H
#define POWERCC_PERF_BULK_H

#include "connection.h"

struct bulk {
	struct connection connection;
	const struct run_plan *plan; /* borrowed */
	bool is_client;
	bool sending;
	u64 verified; /* messages */
	u64 sent; /* messages by the client, and counts by the server */
	u64 received; /* the other way round */
	struct remote_memory peers_inbox; /* the server's first slot */
	u64 reported; /* the server's last count */
};

struct remote_memory bulk_inbox(const struct bulk *bulk);

/* These fail with -1 and the @problem. */
int bulk_equip(struct bulk *bulk, struct ibv_pd *pd, struct ibv_cq *cq, struct message *problem);
int bulk_set_sending(struct bulk *bulk, bool sending, struct message *problem);
int bulk_completed(struct bulk *bulk, const struct ibv_wc *wc, struct message *problem);

#endif
