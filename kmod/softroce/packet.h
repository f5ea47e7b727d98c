/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PACKET_H
#define SOFTROCE_PACKET_H

#include <linux/ip.h>
#include <linux/skbuff.h>
#include <linux/udp.h>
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

/* What follows the IP header. */
struct softroce_headers {
	struct udphdr udp;
	__be32 bth[3];
};

/* Not by skb->protocol: the ICRC must cover the header that was parsed. */
static inline bool softroce_is_ipv6(const void *ip)
{
	return ((const struct ipv6hdr *)ip)->version == 6;
}

static inline size_t softroce_ip_bytes(const void *ip)
{
	return softroce_is_ipv6(ip) ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
}

static inline bool softroce_on_path(const struct softroce_packet *packet,
				    const struct powercc_path *path)
{
	return ipv6_addr_equal(&packet->local, &path->local) &&
	       ipv6_addr_equal(&packet->remote, &path->remote);
}

/* In all of these, skb->data is the IP header. */
bool softroce_parse(const struct sk_buff *skb, bool incoming, struct softroce_packet *packet);
bool softroce_route(struct net *net, struct sk_buff *skb, int ifindex);
struct sk_buff *softroce_copy(const struct sk_buff *skb);
struct sk_buff *softroce_clone(struct sk_buff *skb);
void softroce_set_ect(struct sk_buff *skb);
int softroce_transmit(struct net *net, struct sk_buff *skb, bool ect);

#endif
