/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_QUERY_H
#define SOFTROCE_QUERY_H

#include "flow.h"

struct ib_device;

struct softroce_qp_facts {
	bool sends; /* it is connected, and has not failed */
	bool receives; /* the same, or it is about to be */
	struct in6_addr remote;
	u32 remote_qpn;
	struct softroce_transport transport;
};

int softroce_query(struct ib_device *ibdev, u32 qpn, struct softroce_qp_facts *facts,
		   struct powercc_owner *owner);

#endif
