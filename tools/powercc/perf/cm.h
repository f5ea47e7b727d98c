/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Addresses, and the events of the RDMA connection manager. */
#ifndef POWERCC_PERF_CM_H
#define POWERCC_PERF_CM_H

#include <rdma/rdma_cma.h>

#include <util/text.h>

#define DEFAULT_PORT 18600

/* The reasons for a rejection in InfiniBand's connection manager, which RoCE shares. */
#define CM_REJECT_NO_LISTENER 8
#define CM_REJECT_BY_PEER 28

/* A copy that needs no acknowledging, so its id can be destroyed. */
struct cm_event {
	enum rdma_cm_event_type type;
	int status;
	struct rdma_cm_id *id;
	size_t length;
	char data[UINT8_MAX + 1]; /* terminated */
};

/* These exit with a message if they fail. The caller owns the channel. */
struct rdma_event_channel *cm_open(void);
struct sockaddr_storage cm_lookup(const char *host, u16 port, int family);

/* Returns 1, 0 if none is waiting, or -1 with the @problem. */
int cm_next_event(struct rdma_event_channel *channel, struct cm_event *event,
		  struct message *problem);

/* Without the port. */
struct message cm_address_text(const struct sockaddr *address);

/* Says why @address could not be bound. Returns -1. */
int cm_bind_problem(const struct sockaddr *address, int error, struct message *problem);

#endif
