// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The packet path. The outgoing hook never answers NF_DROP: rxe would take that for a failed
 * transmit, and from Linux 6.10 on fail the QP.
 *
 * Every packet of a port's network namespace passes here. So each hook only tells RoCE from the rest,
 * and leaves the work, and the stack frame for it, to a function that is not inlined.
 */
#include <linux/if_vlan.h>
#include <linux/netfilter.h>
#include <linux/rtnetlink.h>
#include <linux/udp.h>
#include <net/dsfield.h>
#include <net/inet_ecn.h>
#include <net/inet_sock.h>

#include "cnp.h"
#include "hooks.h"
#include "icrc.h"
#include "qp.h"
#include "requests.h"
#include "responses.h"

/* Buckets, as a power of two, for the ports. A host with containers may have hundreds. */
#define PORT_HASH_BITS 8

/* The attached ports, by netdev. Read under RCU or the RTNL, changed under the RTNL. */
static DEFINE_HASHTABLE(ports, PORT_HASH_BITS);

/* A VLAN's packets belong to the rxe device of the netdev under it, if they share a namespace. */
struct softroce_port *softroce_hooks_find(const struct net_device *netdev)
{
	const struct net *net = dev_net(netdev);
	struct softroce_port *port;

	if (is_vlan_dev(netdev))
		netdev = vlan_dev_real_dev(netdev);

	hash_for_each_possible_rcu(ports, port, by_netdev, (unsigned long)netdev,
				   lockdep_rtnl_is_held()) {
		if (port->netdev == netdev && net_eq(port->net, net))
			return port;
	}
	return NULL;
}

/* Needs RCU. */
struct softroce_port *softroce_hooks_find_device(const struct ib_device *ibdev)
{
	struct softroce_port *port;
	unsigned int bucket;

	hash_for_each_rcu(ports, bucket, port, by_netdev) {
		if (port->ibdev == ibdev)
			return port;
	}
	return NULL;
}

static bool uses_ecn(const struct softroce_port *port)
{
	const struct powercc_params *params = &powercc_device_config(port->dev)->params;

	return params->ecn && params->enable && !params->observe_only;
}

static enum softroce_verdict send_request(struct softroce_port *port, struct sk_buff *skb,
					  const struct softroce_packet *packet)
{
	u32 qpn = softroce_socket_qpn(skb->sk, port->ibdev);
	struct softroce_flow *flow = softroce_qp_flow(port, qpn);
	enum softroce_verdict verdict = SOFTROCE_REFUSED;

	if (likely(flow))
		verdict = softroce_flow_send(flow, skb, &packet->roce);
	if (unlikely(verdict == SOFTROCE_REFUSED) && qpn)
		verdict = softroce_qp_send_first(port, qpn, skb, packet);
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

	port = softroce_hooks_find(netdev);
	if (!port)
		return NF_ACCEPT;

	if (powercc_roce_is_request(packet.roce.kind)) {
		/* skb_iif is unused on output, so it saves the netdev for softroce_transmit(). */
		skb->skb_iif = netdev->ifindex;
		if (send_request(port, skb, &packet) == SOFTROCE_TAKEN)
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

/* The flow that an incoming packet is for, if the packet comes from its peer. */
static struct softroce_flow *addressed_flow(struct softroce_port *port,
					    const struct softroce_packet *packet)
{
	struct softroce_flow *flow = softroce_qp_flow(port, packet->roce.qpn);

	return flow && softroce_on_path(packet, &flow->core.path) ? flow : NULL;
}

/* rxe has no use for a CNP, so it ends here. */
static unsigned int take_cnp(struct softroce_port *port, struct sk_buff *skb,
			     const struct softroce_packet *packet)
{
	struct softroce_flow *flow = addressed_flow(port, packet);

	if (flow && softroce_icrc_is_right(skb))
		softroce_flow_notify(flow);
	else
		powercc_count(port->dev, POWERCC_COUNTER_cnps_ignored);
	consume_skb(skb);
	return NF_STOLEN;
}

static unsigned int take_response(struct softroce_port *port, struct sk_buff *skb,
				  const struct softroce_packet *packet)
{
	struct softroce_flow *flow = addressed_flow(port, packet);

	return !flow || softroce_flow_receive(flow, skb, &packet->roce) ? NF_ACCEPT : NF_DROP;
}

static noinline unsigned int incoming_roce(struct sk_buff *skb, const struct net_device *netdev)
{
	struct softroce_port *port = softroce_hooks_find(netdev);
	struct softroce_packet packet;
	bool marked;

	if (!port || !softroce_parse(skb, true, &packet))
		return NF_ACCEPT;

	marked = INET_ECN_is_ce(packet.roce.traffic_class);
	if (unlikely(marked))
		powercc_count(port->dev, POWERCC_COUNTER_ce_received);

	if (packet.roce.kind == POWERCC_ROCE_CNP)
		return take_cnp(port, skb, &packet);
	if (powercc_roce_is_response(packet.roce.kind))
		return take_response(port, skb, &packet);
	if (marked && powercc_roce_is_request(packet.roce.kind) && uses_ecn(port))
		softroce_cnp_request(port, &packet, netdev->ifindex);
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

/* All run last, after the firewall, so that a packet that it drops is never held or acted on. */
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

static bool has_ports(const struct net *net)
{
	struct softroce_port *port;
	unsigned int bucket;

	hash_for_each(ports, bucket, port, by_netdev) {
		if (net_eq(port->net, net))
			return true;
	}
	return false;
}

/* Lets the port see its packets. Only a namespace with a port has the hooks. Needs the RTNL. */
int softroce_hooks_attach(struct softroce_port *port)
{
	if (!has_ports(port->net)) {
		int err = nf_register_net_hooks(port->net, hooks, ARRAY_SIZE(hooks));

		if (err) {
			/* Some of the hooks may be running. */
			synchronize_net();
			return err;
		}
	}
	hash_add_rcu(ports, &port->by_netdev, (unsigned long)port->netdev);
	return 0;
}

/* When this returns, no hook uses the port. Needs the RTNL. */
void softroce_hooks_detach(struct softroce_port *port)
{
	hash_del_rcu(&port->by_netdev);
	if (!has_ports(port->net))
		nf_unregister_net_hooks(port->net, hooks, ARRAY_SIZE(hooks));
	synchronize_net();
}

/* From now on no port paces. Returns whether a QP still needs its flow, and may @log it. */
bool softroce_hooks_close_ports(bool log)
{
	struct softroce_port *port;
	unsigned int bucket;
	bool needed = false;

	rtnl_lock();
	hash_for_each(ports, bucket, port, by_netdev)
		WRITE_ONCE(port->closing, true);
	synchronize_net();
	hash_for_each(ports, bucket, port, by_netdev) {
		u32 qpn = softroce_qps_retire(port);

		if (qpn && log)
			ibdev_info(port->ibdev,
				   KBUILD_MODNAME ": unloading waits for the requests of QP %u\n",
				   qpn);
		needed |= qpn;
	}
	rtnl_unlock();
	return needed;
}
