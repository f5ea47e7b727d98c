/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_QUERY_H
#define SOFTROCE_QUERY_H

#include <rdma/ib_verbs.h>

#include <powercc/provider.h>

#include "transport.h"

/* The attributes that a softroce_transport comes from. */
#define SOFTROCE_TRANSPORT_ATTRIBUTES                                         \
	(IB_QP_PATH_MTU | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY | \
	 IB_QP_MAX_QP_RD_ATOMIC)

struct softroce_qp_facts {
	enum ib_qp_state state;
	struct in6_addr remote;
	u32 remote_qpn;
	struct softroce_transport transport;
};

static inline bool softroce_state_sends(enum ib_qp_state state)
{
	return state == IB_QPS_RTS || state == IB_QPS_SQD;
}

void softroce_read_attributes(struct softroce_transport *transport, const struct ib_qp_attr *attr,
			      int mask);
void softroce_find_owner(const struct ib_qp *ibqp, struct powercc_owner *owner);
int softroce_query(struct ib_device *ibdev, u32 qpn, struct softroce_qp_facts *facts,
		   struct powercc_owner *owner);
u32 softroce_socket_qpn(const struct sock *socket, const struct ib_device *ibdev);

#endif
