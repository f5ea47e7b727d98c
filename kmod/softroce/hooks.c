// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The packet path. Neither hook ever answers NF_DROP: rxe would take that for a failed transmit,
 * and from Linux 6.10 on fail the QP.
 */
#include <linux/netfilter.h>
#include <linux/netfilter_ipv4.h>
#include <net/dst.h>
#include <net/inet_sock.h>

#include "hooks.h"
#include "pairing.h"
#include "qp.h"

/*
 * rxe sends from an unbound kernel socket of the QP's own. A packet that has a link header has
 * been through a device already, and is only passing again on a stacked one.
 */
static bool is_from_rxe(const struct sk_buff *skb)
{
	const struct sock *sk = skb->sk;

	return sk && sk_fullsock(sk) && sk->sk_kern_sock && !sk->sk_num &&
	       !skb_mac_header_was_set(skb);
}

/* Starts a flow. If the QP had one, @old, it has been connected anew or that is being closed. */
static enum powercc_verdict send_first(struct softroce_port *port, struct softroce_qp *old,
				       struct sk_buff *skb, const struct softroce_address *address,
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

	/* A READ starts no flow, unless that has to carry on the QP's own settings. */
	qp = request->bytes || old ? softroce_qp_add(port, skb, address, request->psn, old) : NULL;
	if (qp)
		verdict = powercc_flow_send(&qp->flow, skb, request);
	if (verdict == POWERCC_REFUSED)
		powercc_count(port->dev, POWERCC_COUNTER_packets_unpaced);
	return verdict;
}

static unsigned int request_hook(void *priv, struct sk_buff *skb, const struct nf_hook_state *state)
{
	enum powercc_verdict verdict = POWERCC_REFUSED;
	struct softroce_address address;
	struct powercc_request request;
	struct softroce_port *port;
	struct softroce_qp *qp;

	if (!is_from_rxe(skb) || !softroce_parse_request(skb, &address, &request))
		return NF_ACCEPT;

	port = softroce_port_find(state->out);
	if (!port)
		return NF_ACCEPT;

	qp = softroce_qp_find(port, skb->sk);
	if (likely(qp && softroce_same_address(&qp->address, &address)))
		verdict = powercc_flow_send(&qp->flow, skb, &request);
	if (unlikely(verdict == POWERCC_REFUSED))
		verdict = send_first(port, qp, skb, &address, &request);
	return verdict == POWERCC_TAKEN ? NF_STOLEN : NF_ACCEPT;
}

static unsigned int response_hook(void *priv, struct sk_buff *skb,
				  const struct nf_hook_state *state)
{
	struct softroce_waiting_response packet;
	struct softroce_port *port;

	if (!softroce_parse_response(skb, &packet.address, &packet.response))
		return NF_ACCEPT;

	port = softroce_port_find(state->in);
	if (port)
		softroce_deliver(port, &packet);
	return NF_ACCEPT;
}

/* Goes on from where request_hook() took the packet: POST_ROUTING and the qdisc still see it. */
bool softroce_transmit(struct sk_buff *skb)
{
	int err = dst_output(&init_net, skb->sk, skb);

	return !net_xmit_eval(err);
}

/* Both run last, after the firewall: a packet that it refuses is neither held nor believed. */
static const struct nf_hook_ops hooks[] = {
	{
		.hook = request_hook,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_OUT,
		.priority = NF_IP_PRI_LAST,
	},
	{
		.hook = response_hook,
		.pf = NFPROTO_IPV4,
		.hooknum = NF_INET_LOCAL_IN,
		.priority = NF_IP_PRI_LAST,
	},
};

/* rxe works in the first network namespace only. */
int softroce_hooks_register(void)
{
	return nf_register_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
}

void softroce_hooks_unregister(void)
{
	nf_unregister_net_hooks(&init_net, hooks, ARRAY_SIZE(hooks));
	synchronize_net();
}
