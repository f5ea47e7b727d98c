/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PACKET_H
#define SOFTROCE_PACKET_H

#include <linux/skbuff.h>
#include <net/ipv6.h>

#include <powercc/provider.h>
#include <transport/roce.h>

#define SOFTROCE_DSCP_SHIFT 2

/* A packet's headers, with its addresses as the local end sees them. IPv4 ones are mapped. */
struct softroce_packet {
	struct powercc_roce roce;
	struct in6_addr local;
	struct in6_addr remote;
};

static inline bool softroce_on_path(const struct softroce_packet *packet,
				    const struct powercc_path *path)
{
	return ipv6_addr_equal(&packet->local, &path->local) &&
	       ipv6_addr_equal(&packet->remote, &path->remote);
}

/* In all of these, skb->data is the IP header. */
bool softroce_parse(const struct sk_buff *skb, bool incoming, struct softroce_packet *packet);
bool softroce_route(struct net *net, struct sk_buff *skb, int ifindex);
bool softroce_icrc_is_right(const struct sk_buff *skb, const struct powercc_roce *roce);
void softroce_set_icrc(struct sk_buff *skb);
bool softroce_request_ack(struct sk_buff *skb);
struct sk_buff *softroce_copy(const struct sk_buff *skb);
struct sk_buff *softroce_clone(struct sk_buff *skb);
void softroce_narrow_read(struct sk_buff *skb, u32 psn, u32 rest_bytes, u32 bytes);
void softroce_set_ect(struct sk_buff *skb);
bool softroce_transmit(struct net *net, struct sk_buff *skb, bool ect);

#endif
