// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The packet path. Neither hook ever answers NF_DROP: rxe would take that for a failed transmit,
 * and from Linux 6.10 on fail the QP.
 *
 * Every packet of the host passes here. So each hook only tells RoCE from the rest, and leaves the
 * work, and the stack frame for it, to a function that is not inlined.
 */
#include <linux/netfilter.h>
#include <linux/udp.h>
#include <net/dsfield.h>
#include <net/dst.h>
#include <net/inet_ecn.h>
#include <net/inet_sock.h>

#include "cnp.h"
#include "hooks.h"
#include "pairing.h"
#include "qp.h"

static bool uses_ecn(const struct softroce_port *port)
{
	const struct powercc_params *params = &powercc_device_config(port->dev)->params;

	return params->ecn && params->enable && !params->observe_only;
}

/* Starts a flow. If the QP had one, @old, it has been connected anew or that is being closed. */
static enum powercc_verdict send_first(struct softroce_port *port, struct softroce_qp *old,
				       struct sk_buff *skb, const struct softroce_packet *packet,
				       const struct powercc_request *request)
{
	enum powercc_verdict verdict = POWERCC_REFUSED;
	struct softroce_qp *qp;

	if (old) {
		powercc_flow_abandon(&old->flow, powercc_flow_requests(&old->flow), false);
		softroce_qp_remove(port, old);
	}
	if (!powercc_device_config(port->dev)->params.enable || READ_ONCE(port->closing))
		return POWERCC_PASSED;

	qp = softroce_qp_add(port, skb->sk, packet, old);
	if (qp)
		verdict = powercc_flow_send(&qp->flow, skb, request);
	if (verdict == POWERCC_REFUSED)
		powercc_count(port->dev, POWERCC_COUNTER_packets_unpaced);
	return verdict;
}

static enum powercc_verdict send_request(struct softroce_port *port, struct sk_buff *skb,
					 const struct softroce_packet *packet)
{
	const struct powercc_roce *roce = &packet->roce;
	bool reads = roce->kind == POWERCC_ROCE_READ;
	const struct powercc_request request = {
		.psn = roce->psn,
		.bytes = ETH_HLEN + roce->length - (reads ? POWERCC_RETH_BYTES : 0),
		.read_bytes = roce->read_bytes,
		.asks_ack = roce->asks_ack || roce->kind != POWERCC_ROCE_DATA,
		.needs_answer = roce->kind != POWERCC_ROCE_DATA,
	};
	struct softroce_qp *qp = softroce_qp_find(port, skb->sk);
	enum powercc_verdict verdict = POWERCC_REFUSED;

	if (likely(qp && qp->flow.path.remote_qpn == roce->qpn &&
		   softroce_on_path(packet, &qp->flow.path)))
		verdict = powercc_flow_send(&qp->flow, skb, &request);
	if (unlikely(verdict == POWERCC_REFUSED))
		verdict = send_first(port, qp, skb, packet, &request);
	return verdict;
}

/* A packet's opcode, if it is RoCE and that is in the linear part. Else -1, or any value. */
static int peek_opcode(const struct sk_buff *skb, size_t ip_bytes)
{
	size_t offset = ip_bytes + sizeof(struct udphdr);

	return skb_headlen(skb) > offset ? skb->data[offset] : -1;
}

static noinline unsigned int outgoing_roce(struct sk_buff *skb, const struct net_device *netdev)
{
	struct softroce_packet packet;
	struct softroce_port *port;

	if (!softroce_parse(skb, false, &packet))
		return NF_ACCEPT;

	port = softroce_port_find(netdev);
	if (!port)
		return NF_ACCEPT;

	if (powercc_roce_is_request(packet.roce.kind)) {
		/* Unused in a packet of this host's. It keeps the way out for softroce_transmit(). */
		skb->skb_iif = netdev->ifindex;
		if (send_request(port, skb, &packet) == POWERCC_TAKEN)
			return NF_STOLEN;
		skb->skb_iif = 0;
	} else if (packet.roce.kind == POWERCC_ROCE_READ_DATA && uses_ecn(port)) {
		softroce_set_ect(skb);
	} else if (packet.roce.kind == POWERCC_ROCE_UNRELIABLE) {
		powercc_count(port->dev, POWERCC_COUNTER_packets_unreliable);
	}
	return NF_ACCEPT;
}

/*
 * rxe sends from an unbound kernel socket of the QP's own. A packet that has a link header has
 * been through a device already, and is only passing again on a stacked one.
 */
static unsigned int outgoing_hook(void *priv, struct sk_buff *skb,
				  const struct nf_hook_state *state)
{
	const struct sock *sk = skb->sk;

	if (!sk || !sk_fullsock(sk) || !sk->sk_kern_sock || sk->sk_num ||
	    skb_mac_header_was_set(skb) ||
	    peek_opcode(skb, state->pf == NFPROTO_IPV4 ? POWERCC_IPV4_BYTES : POWERCC_IPV6_BYTES) ==
		    POWERCC_OPCODE_ACK)
		return NF_ACCEPT;
	return outgoing_roce(skb, state->out);
}

/* rxe has no use for a CNP, so it ends here. */
static unsigned int take_cnp(struct softroce_port *port, struct sk_buff *skb,
			     const struct softroce_packet *packet)
{
	struct softroce_qp *qp = softroce_qp_addressed(port, packet);

	if (qp && softroce_icrc_is_right(skb, &packet->roce))
		powercc_flow_notify(&qp->flow);
	else
		powercc_count(port->dev, POWERCC_COUNTER_cnps_ignored);
	consume_skb(skb);
	return NF_STOLEN;
}

static noinline unsigned int incoming_roce(struct sk_buff *skb, const struct net_device *netdev)
{
	struct softroce_port *port = softroce_port_find(netdev);
	struct softroce_packet packet;
	bool marked;

	if (!port || !softroce_parse(skb, true, &packet))
		return NF_ACCEPT;

	marked = INET_ECN_is_ce(packet.roce.traffic_class);
	if (unlikely(marked))
		powercc_count(port->dev, POWERCC_COUNTER_ce_received);

	switch (packet.roce.kind) {
	case POWERCC_ROCE_NAK:
	case POWERCC_ROCE_RNR_NAK:
		/* It has us drop packets, so rxe has to believe it too. */
		if (!softroce_icrc_is_right(skb, &packet.roce)) {
			powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
			break;
		}
		fallthrough;
	case POWERCC_ROCE_ACK:
	case POWERCC_ROCE_READ_DATA:
		softroce_deliver(port, &packet);
		break;
	case POWERCC_ROCE_CNP:
		return take_cnp(port, skb, &packet);
	default:
		if (marked && powercc_roce_is_request(packet.roce.kind) && uses_ecn(port))
			softroce_cnp_request(port, &packet, netdev->ifindex);
	}
	return NF_ACCEPT;
}

/* What is not in the linear part is left to the parser. */
static bool may_concern_us(const struct sk_buff *skb, size_t ip_bytes, u8 traffic_class)
{
	const struct udphdr *udp = (struct udphdr *)(skb->data + ip_bytes);

	if (skb_headlen(skb) <= ip_bytes + sizeof(*udp))
		return true;
	return udp->dest == htons(POWERCC_ROCE_PORT) &&
	       (peek_opcode(skb, ip_bytes) > POWERCC_OPCODE_READ || INET_ECN_is_ce(traffic_class));
}

static unsigned int incoming_ipv4_hook(void *priv, struct sk_buff *skb,
				       const struct nf_hook_state *state)
{
	const struct iphdr *ip = ip_hdr(skb);

	if (ip->protocol != IPPROTO_UDP || !may_concern_us(skb, sizeof(*ip), ipv4_get_dsfield(ip)))
		return NF_ACCEPT;
	return incoming_roce(skb, state->in);
}

static unsigned int incoming_ipv6_hook(void *priv, struct sk_buff *skb,
				       const struct nf_hook_state *state)
{
	const struct ipv6hdr *ip = ipv6_hdr(skb);

	if (ip->nexthdr != IPPROTO_UDP || !may_concern_us(skb, sizeof(*ip), ipv6_get_dsfield(ip)))
		return NF_ACCEPT;
	return incoming_roce(skb, state->in);
}

/* Goes on from where outgoing_hook() took the packet: POST_ROUTING and the qdisc still see it. */
bool softroce_transmit(struct sk_buff *skb, bool ect)
{
	int err;

	/* A route that has been replaced meanwhile would discard the packet. */
	if (unlikely(skb_dst(skb)->obsolete == DST_OBSOLETE_DEAD) &&
	    !softroce_route(skb, skb->skb_iif)) {
		kfree_skb(skb);
		return false;
	}
	skb->skb_iif = 0;
	if (ect)
		softroce_set_ect(skb);
	/* The netdev that rxe chose, such as a VLAN, may be gone. The route's is not. */
	skb->dev = READ_ONCE(skb_dst(skb)->dev);
	err = dst_output(&init_net, skb->sk, skb);
	return !net_xmit_eval(err);
}

/* All run last, after the firewall: a packet that it refuses is neither held nor believed. */
#define HOOK(function, family, point)                                                       \
	{                                                                                   \
		.hook = (function), .pf = (family), .hooknum = (point), .priority = INT_MAX \
	}

static const struct nf_hook_ops hooks[] = {
	HOOK(outgoing_hook, NFPROTO_IPV4, NF_INET_LOCAL_OUT),
	HOOK(outgoing_hook, NFPROTO_IPV6, NF_INET_LOCAL_OUT),
	HOOK(incoming_ipv4_hook, NFPROTO_IPV4, NF_INET_LOCAL_IN),
	HOOK(incoming_ipv6_hook, NFPROTO_IPV6, NF_INET_LOCAL_IN),
};

/* Only devices in the first network namespace are paced. */
int softroce_hooks_register(void)
{
	return nf_register_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
}

void softroce_hooks_unregister(void)
{
	nf_unregister_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
	synchronize_net();
}
