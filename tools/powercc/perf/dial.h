/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The client's side of connecting. */
#ifndef POWERCC_PERF_DIAL_H
#define POWERCC_PERF_DIAL_H

#include "options.h"
#include "session.h"

struct route {
	struct sockaddr_storage source; /* AF_UNSPEC for any */
	struct sockaddr_storage destination;
};

/* Makes all the connections of @session, one after the other. Returns 0, or -1 with its problem. */
int dial(struct session *session, const struct client_options *options, struct route *route);

#endif
