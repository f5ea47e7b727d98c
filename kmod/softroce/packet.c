// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* RoCEv2 packets as skbs: their addresses and route, their invariant CRC, and what we change in them. */
#include <linux/bitfield.h>
#include <linux/crc32.h>
#include <linux/udp.h>
#include <net/dsfield.h>
#include <net/dst.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <net/ipv6.h>
#include <net/route.h>
#include <rdma/ib_hdrs.h>

#include "packet.h"

struct transport_headers {
	struct udphdr udp;
	__be32 bth[3];
};

/* Not by skb->protocol: the ICRC must cover the header that was parsed. */
static bool is_ipv6(const void *ip)
{
	return ((const struct ipv6hdr *)ip)->version == 6;
}

static size_t ip_bytes(const void *ip)
{
	return is_ipv6(ip) ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
}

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

	if (is_ipv6(ip)) {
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
	struct dst_entry *route = IS_ENABLED(CONFIG_IPV6) && is_ipv6(skb->data) ?
					  route_ipv6(net, ipv6_hdr(skb), ifindex) :
					  route_ipv4(net, ip_hdr(skb), ifindex);

	if (!route)
		return false;

	skb_dst_drop(skb);
	skb_dst_set(skb, route);
	return true;
}

/* Of a packet's first @length bytes, with ones for a link header and for what routers change. */
static __le32 icrc(const u8 *packet, size_t length)
{
	u8 masked[sizeof(struct ipv6hdr) + sizeof(struct transport_headers)] __aligned(4);
	struct transport_headers *transport = (void *)(masked + ip_bytes(packet));
	const size_t masked_length = ip_bytes(packet) + sizeof(*transport);
	const u64 link_header = U64_MAX;
	u32 crc;

	memcpy(masked, packet, masked_length);
	if (is_ipv6(packet)) {
		struct ipv6hdr *ip = (struct ipv6hdr *)masked;

		ip6_flow_hdr(ip, U8_MAX, IPV6_FLOWLABEL_MASK);
		ip->hop_limit = U8_MAX;
	} else {
		struct iphdr *ip = (struct iphdr *)masked;

		ip->tos = U8_MAX;
		ip->ttl = U8_MAX;
		ip->check = CSUM_MANGLED_0;
	}
	transport->udp.check = CSUM_MANGLED_0;
	transport->bth[1] |= cpu_to_be32(~IB_QPN_MASK);

	crc = crc32_le(U32_MAX, (const u8 *)&link_header, sizeof(link_header));
	crc = crc32_le(crc, masked, masked_length);
	crc = crc32_le(crc, packet + masked_length, length - masked_length);
	return cpu_to_le32(~crc);
}

/* For a NAK or a CNP. A longer packet is neither. */
bool softroce_icrc_is_right(const struct sk_buff *skb, const struct powercc_roce *roce)
{
	u8 packet[POWERCC_ROCE_HEADERS_MAX + POWERCC_ICRC_BYTES] __aligned(4);
	size_t length = roce->length - POWERCC_ICRC_BYTES;
	__le32 crc;

	if (roce->length > sizeof(packet) || skb_copy_bits(skb, 0, packet, roce->length))
		return false;

	crc = icrc(packet, length);
	return !memcmp(packet + length, &crc, sizeof(crc));
}

/* For a linear packet. */
void softroce_set_icrc(struct sk_buff *skb)
{
	size_t length = skb->len - POWERCC_ICRC_BYTES;
	__le32 crc = icrc(skb->data, length);

	memcpy(skb->data + length, &crc, sizeof(crc));
}

/* For one of rxe's requests, which have no UDP checksum to update. */
bool softroce_request_ack(struct sk_buff *skb)
{
	struct transport_headers *transport;

	if (skb_ensure_writable(skb, skb->len))
		return false;

	transport = (void *)(skb->data + ip_bytes(skb->data));
	transport->bth[2] |= cpu_to_be32(IB_BTH_REQ_ACK);
	softroce_set_icrc(skb);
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

/* Makes a copy of a READ ask for @bytes, from @rest_bytes before its end, where its PSN is @psn. */
void softroce_narrow_read(struct sk_buff *skb, u32 psn, u32 rest_bytes, u32 bytes)
{
	struct transport_headers *transport = (void *)(skb->data + ip_bytes(skb->data));
	struct ib_reth *reth = (void *)(transport + 1);

	be32p_replace_bits(&transport->bth[2], psn, POWERCC_PSN_MASK);
	put_ib_reth_vaddr(get_ib_reth_vaddr(reth) + be32_to_cpu(reth->length) - rest_bytes, reth);
	reth->length = cpu_to_be32(bytes);
	softroce_set_icrc(skb);
}

/* The ICRC does not cover these bits. A packet whose application has set them stays as it is. */
void softroce_set_ect(struct sk_buff *skb)
{
	if (skb_ensure_writable(skb, ip_bytes(skb->data)))
		return;

	if (!is_ipv6(skb->data)) {
		if (INET_ECN_is_not_ect(ipv4_get_dsfield(ip_hdr(skb))))
			ipv4_change_dsfield(ip_hdr(skb), U8_MAX, INET_ECN_ECT_0);
	} else if (INET_ECN_is_not_ect(ipv6_get_dsfield(ipv6_hdr(skb)))) {
		ipv6_change_dsfield(ipv6_hdr(skb), U8_MAX, INET_ECN_ECT_0);
	}
}

/* Goes on from where the outgoing hook took the packet: POST_ROUTING and the qdisc still see it. */
bool softroce_transmit(struct net *net, struct sk_buff *skb, bool ect)
{
	int err;

	/* A route that has been replaced meanwhile would discard the packet. */
	if (unlikely(skb_dst(skb)->obsolete == DST_OBSOLETE_DEAD) &&
	    !softroce_route(net, skb, skb->skb_iif)) {
		kfree_skb(skb);
		return false;
	}
	skb->skb_iif = 0;
	if (ect)
		softroce_set_ect(skb);
	/* The netdev that rxe chose, such as a VLAN, may be gone. The route's is not. */
	skb->dev = READ_ONCE(skb_dst(skb)->dev);
	err = dst_output(net, skb->sk, skb);
	return !net_xmit_eval(err);
}
