// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The receiver's half of ECN: answers a marked request with a congestion notification packet (IBA
 * annex A17.9.3). A CNP needs the sender's QP number, which the request lacks. So a work item asks
 * the RDMA core each time, and nothing is kept for a QP.
 */
#include <linux/udp.h>
#include <net/inet_ecn.h>
#include <net/ip.h>
#include <rdma/ib_hdrs.h>
#include <rdma/ib_verbs.h>

#include "cnp.h"
#include "query.h"

/* The least time between two CNPs for one QP: DCQCN's, which hardware senders expect. */
#define POWERCC_CNP_INTERVAL_NS (50ULL * NSEC_PER_USEC)

struct cnp {
	struct udphdr udp;
	__be32 bth[3];
	u8 reserved[POWERCC_CNP_BYTES];
	u8 icrc[POWERCC_ICRC_BYTES];
};

static u64 *last_cnp_ns(struct softroce_port *port, u32 qpn)
{
	return &port->cnp_ns[qpn % POWERCC_CNP_CLOCKS];
}

static bool cnp_is_due(struct softroce_port *port, u32 qpn)
{
	return ktime_get_ns() - READ_ONCE(*last_cnp_ns(port, qpn)) >= POWERCC_CNP_INTERVAL_NS;
}

/* For a request that came with CE on the netdev @ifindex. */
void softroce_cnp_request(struct softroce_port *port, const struct softroce_packet *packet,
			  int ifindex)
{
	struct softroce_marked marked = { .packet = *packet, .ifindex = ifindex };

	if (!cnp_is_due(port, packet->roce.qpn))
		return;

	spin_lock_bh(&port->lock);
	kfifo_put(&port->marked, marked);
	spin_unlock_bh(&port->lock);
	queue_work(system_highpri_wq, &port->notify);
}

/* The class is the request's, so that both get the same queue; a CNP itself is not ECT. */
static u8 traffic_class(const struct softroce_marked *marked)
{
	return marked->packet.roce.traffic_class & ~INET_ECN_MASK;
}

static void push_ipv4(struct sk_buff *skb, const struct softroce_marked *marked)
{
	struct iphdr *ip = skb_push(skb, sizeof(*ip));

	*ip = (struct iphdr){
		.version = IPVERSION,
		.ihl = sizeof(*ip) / sizeof(u32),
		.tos = traffic_class(marked),
		.tot_len = htons(skb->len),
		.frag_off = htons(IP_DF),
		.ttl = IPDEFTTL,
		.protocol = IPPROTO_UDP,
		.saddr = marked->packet.local.s6_addr32[3],
		.daddr = marked->packet.remote.s6_addr32[3],
	};
}

static void push_ipv6(struct sk_buff *skb, const struct softroce_marked *marked)
{
	struct ipv6hdr *ip = skb_push(skb, sizeof(*ip));

	ip6_flow_hdr(ip, traffic_class(marked), 0);
	ip->payload_len = htons(sizeof(struct cnp));
	ip->nexthdr = IPPROTO_UDP;
	ip->hop_limit = IPV6_DEFAULT_HOPLIMIT;
	ip->saddr = marked->packet.local;
	ip->daddr = marked->packet.remote;
}

static bool send_cnp(struct net *net, const struct softroce_marked *marked, u32 remote_qpn)
{
	const struct powercc_roce *roce = &marked->packet.roce;
	bool ipv6 = IS_ENABLED(CONFIG_IPV6) && roce->ip_bytes == sizeof(struct ipv6hdr);
	const size_t headroom = LL_MAX_HEADER + sizeof(struct ipv6hdr);
	struct sk_buff *skb = alloc_skb(headroom + sizeof(struct cnp), GFP_KERNEL);
	struct cnp *cnp;
	int err;

	if (!skb)
		return false;

	skb_reserve(skb, headroom);
	skb_reset_transport_header(skb);
	cnp = skb_put_zero(skb, sizeof(*cnp));
	cnp->udp.source = htons(rdma_get_udp_sport(0, roce->qpn, remote_qpn));
	cnp->udp.dest = htons(POWERCC_ROCE_PORT);
	cnp->udp.len = htons(sizeof(*cnp));
	cnp->bth[0] = cpu_to_be32((u32)POWERCC_OPCODE_CNP << IB_BTH_OPCODE_SHIFT | roce->pkey);
	cnp->bth[1] = cpu_to_be32(IB_BECN_SMASK | remote_qpn);

	if (ipv6)
		push_ipv6(skb, marked);
	else
		push_ipv4(skb, marked);
	skb_reset_network_header(skb);
	if (!softroce_route(net, skb, marked->ifindex)) {
		kfree_skb(skb);
		return false;
	}
	softroce_set_icrc(skb);

	err = ipv6 ? ip6_local_out(net, NULL, skb) : ip_local_out(net, NULL, skb);
	return !net_xmit_eval(err);
}

static void notify_sender(struct softroce_port *port, const struct softroce_marked *marked)
{
	u32 qpn = marked->packet.roce.qpn;
	struct softroce_qp_facts facts;

	if (!cnp_is_due(port, qpn) || softroce_query(port->ibdev, qpn, &facts, NULL) ||
	    !facts.receives || !ipv6_addr_equal(&facts.remote, &marked->packet.remote))
		return;

	if (send_cnp(port->net, marked, facts.remote_qpn))
		powercc_count(port->dev, POWERCC_COUNTER_cnps_sent);
	WRITE_ONCE(*last_cnp_ns(port, qpn), ktime_get_ns());
}

static void notify_work(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, notify);
	struct softroce_marked marked;

	/* A kfifo's only reader needs no lock. */
	while (kfifo_get(&port->marked, &marked)) {
		notify_sender(port, &marked);
		cond_resched();
	}
}

void softroce_cnp_init(struct softroce_port *port)
{
	INIT_KFIFO(port->marked);
	INIT_WORK(&port->notify, notify_work);
}

/* The hooks can no longer find the port. */
void softroce_cnp_stop(struct softroce_port *port)
{
	cancel_work_sync(&port->notify);
}
