// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The two packets that the module makes itself: a CNP for the peer, and a keepalive for rxe. */
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <rdma/ib_hdrs.h>
#include <rdma/ib_verbs.h>

#include "build.h"
#include "icrc.h"

/* The only partition that rxe has. */
#define DEFAULT_PKEY 0xffff

/* A packet whose BTH is followed by @zero_bytes. */
struct blueprint {
	const struct in6_addr *source;
	const struct in6_addr *destination;
	u8 traffic_class;
	u16 source_port;
	u32 bth[3];
	unsigned int zero_bytes;
};

static void push_ipv4(struct sk_buff *skb, const struct blueprint *blueprint)
{
	struct iphdr *ip = skb_push(skb, sizeof(*ip));

	*ip = (struct iphdr){
		.version = IPVERSION,
		.ihl = sizeof(*ip) / sizeof(u32),
		.tos = blueprint->traffic_class,
		.tot_len = htons(skb->len),
		.frag_off = htons(IP_DF),
		.ttl = IPDEFTTL,
		.protocol = IPPROTO_UDP,
		.saddr = blueprint->source->s6_addr32[3],
		.daddr = blueprint->destination->s6_addr32[3],
	};
	ip_send_check(ip);
	skb->protocol = htons(ETH_P_IP);
}

static void push_ipv6(struct sk_buff *skb, const struct blueprint *blueprint)
{
	__be16 payload_len = htons(skb->len);
	struct ipv6hdr *ip = skb_push(skb, sizeof(*ip));

	ip6_flow_hdr(ip, blueprint->traffic_class, 0);
	ip->payload_len = payload_len;
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = IPV6_DEFAULT_HOPLIMIT;
	ip->saddr = *blueprint->source;
	ip->daddr = *blueprint->destination;
	skb->protocol = htons(ETH_P_IPV6);
}

static struct sk_buff *build(const struct blueprint *blueprint, gfp_t gfp)
{
	const unsigned int headroom = LL_MAX_HEADER + sizeof(struct ipv6hdr);
	unsigned int bytes =
		sizeof(struct softroce_headers) + blueprint->zero_bytes + POWERCC_ICRC_BYTES;
	struct sk_buff *skb = alloc_skb(headroom + bytes, gfp);
	struct softroce_headers *headers;

	if (!skb)
		return NULL;

	skb_reserve(skb, headroom);
	skb_reset_transport_header(skb);
	headers = skb_put_zero(skb, bytes);
	headers->udp.source = htons(blueprint->source_port);
	headers->udp.dest = htons(POWERCC_ROCE_PORT);
	headers->udp.len = htons(bytes);
	cpu_to_be32_array(headers->bth, blueprint->bth, ARRAY_SIZE(headers->bth));

	if (ipv6_addr_v4mapped(blueprint->source))
		push_ipv4(skb, blueprint);
	else
		push_ipv6(skb, blueprint);
	skb_reset_network_header(skb);
	softroce_set_icrc(skb);
	return skb;
}

/* IBA annex A17.9.3. Its class is the request's, so that both get the same queue, but not ECT. */
bool softroce_send_cnp(struct net *net, int ifindex, const struct softroce_packet *marked,
		       u32 remote_qpn)
{
	const struct blueprint cnp = {
		.source = &marked->local,
		.destination = &marked->remote,
		.traffic_class = marked->roce.traffic_class & ~INET_ECN_MASK,
		.source_port = rdma_get_udp_sport(0, marked->roce.qpn, remote_qpn),
		.bth = { (u32)POWERCC_OPCODE_CNP << IB_BTH_OPCODE_SHIFT | marked->roce.pkey,
			 IB_BECN_SMASK | remote_qpn },
		.zero_bytes = POWERCC_CNP_BYTES,
	};
	struct sk_buff *skb = build(&cnp, GFP_KERNEL);
	int err;

	if (!skb)
		return false;

	if (!softroce_route(net, skb, ifindex)) {
		kfree_skb(skb);
		return false;
	}
	err = IS_ENABLED(CONFIG_IPV6) && softroce_is_ipv6(skb->data) ?
		      ip6_local_out(net, NULL, skb) :
		      ip_local_out(net, NULL, skb);
	return !net_xmit_eval(err);
}

/* A READ response with no data, for a @psn that QP @qpn has completed. rxe ignores it in any state. */
struct sk_buff *softroce_build_keepalive(const struct powercc_path *path, u32 qpn, u32 psn)
{
	const struct blueprint keepalive = {
		.source = &path->remote,
		.destination = &path->local,
		.bth = { POWERCC_OPCODE_DATA_MIDDLE << IB_BTH_OPCODE_SHIFT | DEFAULT_PKEY, qpn,
			 psn },
	};

	return build(&keepalive, GFP_ATOMIC | __GFP_NOWARN);
}
