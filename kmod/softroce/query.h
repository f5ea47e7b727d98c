/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_QUERY_H
#define SOFTROCE_QUERY_H

#include "flow.h"

struct ib_device;

struct softroce_qp_facts {
	bool sends; /* it is connected, and has not failed */
	__be32 remote; /* 0 unless the peer has an IPv4 address */
	u32 remote_qpn;
	u64 timeout_ns; /* 0 if it never retransmits by timer */
};

int softroce_query(struct ib_device *ibdev, u32 qpn, struct softroce_qp_facts *facts,
		   struct powercc_owner *owner);

#endif
