// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RoCEv2 packets as skbs: their addresses, their route and their way out. */
#include <net/dsfield.h>
#include <net/dst.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/route.h>

#include "packet.h"

/* Returns whether it is RoCE of a kind that concerns us. */
bool softroce_parse(const struct sk_buff *skb, bool incoming, struct softroce_packet *packet)
{
	struct in6_addr *source = incoming ? &packet->remote : &packet->local;
	struct in6_addr *destination = incoming ? &packet->local : &packet->remote;
	u8 buffer[POWERCC_ROCE_HEADERS_MAX] __aligned(4);
	const void *ip = skb_header_pointer(skb, 0, min_t(int, skb->len, sizeof(buffer)), buffer);

	if (!ip)
		return false;
	packet->roce = powercc_roce_parse(ip, skb->len);
	if (packet->roce.kind == POWERCC_ROCE_OTHER)
		return false;

	if (softroce_is_ipv6(ip)) {
		*source = ((const struct ipv6hdr *)ip)->saddr;
		*destination = ((const struct ipv6hdr *)ip)->daddr;
	} else {
		ipv6_addr_set_v4mapped(((const struct iphdr *)ip)->saddr, source);
		ipv6_addr_set_v4mapped(((const struct iphdr *)ip)->daddr, destination);
	}
	return true;
}

static struct dst_entry *route_ipv4(struct net *net, const struct iphdr *ip, int ifindex)
{
	struct flowi4 flow = { .flowi4_oif = ifindex,
			       .flowi4_proto = IPPROTO_UDP,
			       .saddr = ip->saddr,
			       .daddr = ip->daddr };
	struct rtable *route = ip_route_output_key(net, &flow);

	return IS_ERR(route) ? NULL : &route->dst;
}

static struct dst_entry *route_ipv6(struct net *net, const struct ipv6hdr *ip, int ifindex)
{
	struct flowi6 flow = { .flowi6_oif = ifindex,
			       .flowi6_proto = IPPROTO_UDP,
			       .saddr = ip->saddr,
			       .daddr = ip->daddr };
	struct dst_entry *route = ip6_dst_lookup_flow(net, NULL, &flow, NULL);

	return IS_ERR(route) ? NULL : route;
}

/* Gives an outgoing packet its route as rxe does, IPsec included. Returns false if there is none. */
bool softroce_route(struct net *net, struct sk_buff *skb, int ifindex)
{
	struct dst_entry *route = IS_ENABLED(CONFIG_IPV6) && softroce_is_ipv6(skb->data) ?
					  route_ipv6(net, ipv6_hdr(skb), ifindex) :
					  route_ipv4(net, ip_hdr(skb), ifindex);

	if (!route)
		return false;

	skb_dst_drop(skb);
	skb_dst_set(skb, route);
	return true;
}

/* With the same socket, a qdisc keeps the two in order. */
static struct sk_buff *share_socket(struct sk_buff *twin, const struct sk_buff *skb)
{
	if (twin)
		skb_set_owner_w(twin, skb->sk);
	return twin;
}

/* A linear copy, or NULL. */
struct sk_buff *softroce_copy(const struct sk_buff *skb)
{
	return share_socket(skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN), skb);
}

/* One that shares the data, or NULL. */
struct sk_buff *softroce_clone(struct sk_buff *skb)
{
	return share_socket(skb_clone(skb, GFP_ATOMIC | __GFP_NOWARN), skb);
}

/* The ICRC does not cover these bits. A packet whose application has set them stays as it is. */
void softroce_set_ect(struct sk_buff *skb)
{
	if (skb_ensure_writable(skb, softroce_ip_bytes(skb->data)))
		return;

	if (!softroce_is_ipv6(skb->data)) {
		if (INET_ECN_is_not_ect(ipv4_get_dsfield(ip_hdr(skb))))
			ipv4_change_dsfield(ip_hdr(skb), U8_MAX, INET_ECN_ECT_0);
	} else if (INET_ECN_is_not_ect(ipv6_get_dsfield(ipv6_hdr(skb)))) {
		ipv6_change_dsfield(ipv6_hdr(skb), U8_MAX, INET_ECN_ECT_0);
	}
}

/*
 * Goes on from where the outgoing hook took the packet: POST_ROUTING and the qdisc still see it.
 * Returns 0, NET_XMIT_DROP if the qdisc is full, or an error.
 */
int softroce_transmit(struct net *net, struct sk_buff *skb, bool ect)
{
	int err;

	/* A route that has been replaced meanwhile would discard the packet. */
	if (unlikely(skb_dst(skb)->obsolete == DST_OBSOLETE_DEAD) &&
	    !softroce_route(net, skb, skb->skb_iif)) {
		kfree_skb(skb);
		return -EHOSTUNREACH;
	}
	skb->skb_iif = 0;
	if (ect)
		softroce_set_ect(skb);
	/* The netdev that rxe chose, such as a VLAN, may be gone. The route's is not. */
	skb->dev = READ_ONCE(skb_dst(skb)->dev);
	err = dst_output(net, skb->sk, skb);
	return net_xmit_eval(err);
}
