/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PACKET_H
#define SOFTROCE_PACKET_H

#include <linux/skbuff.h>

#include "flow.h"

/* The addresses of a connection as its local end sees them, and the QPN that a packet names. */
struct softroce_address {
	__be32 local;
	__be32 remote;
	u32 qpn;
};

static inline bool softroce_same_hosts(const struct softroce_address *a,
				       const struct softroce_address *b)
{
	return a->local == b->local && a->remote == b->remote;
}

static inline bool softroce_same_address(const struct softroce_address *a,
					 const struct softroce_address *b)
{
	return softroce_same_hosts(a, b) && a->qpn == b->qpn;
}

bool softroce_parse_request(const struct sk_buff *skb, struct softroce_address *address,
			    struct powercc_request *request);
void softroce_parse_path(const struct sk_buff *skb, const struct softroce_address *address,
			 struct powercc_path *path);
bool softroce_parse_response(const struct sk_buff *skb, struct softroce_address *address,
			     struct powercc_response *response);
bool softroce_request_ack(struct sk_buff *skb);

#endif
