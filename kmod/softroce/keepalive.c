// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Restarts a QP's retransmit timer with a packet that rxe ignores. The packet goes straight to rxe's
 * UDP socket, because a firewall or an IPsec policy would drop it on the way there.
 */
#include <net/udp.h>

#include "build.h"
#include "compat.h"
#include "keepalive.h"

/* Needs RCU, and bottom halves off. */
static void deliver(struct softroce_port *port, struct sk_buff *skb)
{
	/* rxe has the same function on its sockets for both versions of IP. */
	struct sock *socket =
		udp4_lib_lookup(port->net, 0, 0, 0, htons(POWERCC_ROCE_PORT), skb->skb_iif);
	typeof(udp_sk(socket)->encap_rcv) receive =
		socket ? READ_ONCE(udp_sk(socket)->encap_rcv) : NULL;

	skb->dev = dev_get_by_index_rcu(port->net, skb->skb_iif);
	skb_pull(skb, skb_transport_offset(skb));
	/* A positive result means that the packet was not taken. */
	if (!receive || !skb->dev || receive(socket, skb) > 0)
		kfree_skb(skb);
	else
		powercc_count(port->dev, POWERCC_COUNTER_keepalives);
	if (socket)
		sock_put(socket);
}

/* From a timer, as rxe may send at once, and so needs the flow's lock free. */
static enum hrtimer_restart deliver_queued(struct hrtimer *timer)
{
	struct softroce_port *port = container_of(timer, struct softroce_port, keepalive_timer);
	struct sk_buff *skb;

	rcu_read_lock();
	local_bh_disable();
	while ((skb = skb_dequeue(&port->keepalives)))
		deliver(port, skb);
	local_bh_enable();
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* For QP @qpn, which sends on the netdev @ifindex and has completed @psn. */
void softroce_keep_alive(struct softroce_port *port, int ifindex, const struct powercc_path *path,
			 u32 qpn, u32 psn)
{
	struct sk_buff *skb = softroce_build_keepalive(path, qpn, psn);

	if (!skb)
		return;

	skb->skb_iif = ifindex;
	skb_queue_tail(&port->keepalives, skb);
	hrtimer_start(&port->keepalive_timer, 0, HRTIMER_MODE_ABS_SOFT);
}

void softroce_keepalives_init(struct softroce_port *port)
{
	skb_queue_head_init(&port->keepalives);
	hrtimer_setup(&port->keepalive_timer, deliver_queued, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
}

/* The port has no flow left. */
void softroce_keepalives_stop(struct softroce_port *port)
{
	hrtimer_cancel(&port->keepalive_timer);
	skb_queue_purge(&port->keepalives);
}
