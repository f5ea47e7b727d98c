// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Brings responses to their flows. A request names only the remote QP, and a response only the
 * local one. So a flow's first response waits here while a work item asks the RDMA core whom that
 * local QP is connected to.
 */
#include <net/inet_ecn.h>

#include "pairing.h"
#include "qp.h"
#include "watch.h"

static enum softroce_response_kind response_kind(enum powercc_roce_kind kind)
{
	switch (kind) {
	case POWERCC_ROCE_READ_DATA:
		return SOFTROCE_RESPONSE_DATA;
	case POWERCC_ROCE_NAK:
		return SOFTROCE_RESPONSE_NAK;
	case POWERCC_ROCE_RNR_NAK:
		return SOFTROCE_RESPONSE_NOT_READY;
	default:
		return SOFTROCE_RESPONSE_ACK;
	}
}

static bool deliver_paired(struct softroce_port *port, const struct softroce_packet *packet,
			   u64 time_ns)
{
	struct softroce_qp *qp = softroce_qp_addressed(port, packet);
	const struct softroce_response response = {
		.kind = response_kind(packet->roce.kind),
		.psn = packet->roce.psn,
		.time_ns = time_ns,
		.marked = packet->roce.kind == POWERCC_ROCE_READ_DATA &&
			  INET_ECN_is_ce(packet->roce.traffic_class),
	};

	if (!qp)
		return false;

	softroce_flow_receive(&qp->flow, &response);
	if (softroce_flow_holds_packets(&qp->flow))
		softroce_watch(port, packet->roce.qpn);
	return true;
}

/* Runs under RCU. */
void softroce_deliver(struct softroce_port *port, const struct softroce_packet *packet)
{
	u64 time_ns = ktime_get_ns();
	struct softroce_waiting_response waiting;
	bool queued;

	if (likely(deliver_paired(port, packet, time_ns)) ||
	    !READ_ONCE(*softroce_unpaired_to(port, &packet->remote)))
		return;

	waiting = (struct softroce_waiting_response){ .packet = *packet, .time_ns = time_ns };
	spin_lock_bh(&port->lock);
	queued = kfifo_put(&port->waiting, waiting);
	spin_unlock_bh(&port->lock);
	if (queued)
		queue_work(system_highpri_wq, &port->pairing);
	else
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
}

static void pair_and_deliver(struct softroce_port *port,
			     const struct softroce_waiting_response *waiting)
{
	const struct softroce_packet *packet = &waiting->packet;
	struct softroce_qp_facts facts;
	struct powercc_owner owner;
	bool paired;

	/* An earlier response may have paired the QP; pairing again could pick another flow. */
	rcu_read_lock();
	paired = deliver_paired(port, packet, waiting->time_ns);
	rcu_read_unlock();
	if (paired)
		return;

	if (softroce_query(port->ibdev, packet->roce.qpn, &facts, &owner)) {
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
		return;
	}

	if (facts.transport.mtu && ipv6_addr_equal(&facts.remote, &packet->remote)) {
		rcu_read_lock();
		softroce_qp_pair(port, packet, &facts, &owner);
		deliver_paired(port, packet, waiting->time_ns);
		rcu_read_unlock();
	} else {
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
	}
	put_pid(owner.pid);
}

static void pairing_work(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, pairing);
	struct softroce_waiting_response waiting;

	/* A kfifo's only reader needs no lock. */
	while (kfifo_get(&port->waiting, &waiting)) {
		pair_and_deliver(port, &waiting);
		cond_resched();
	}
}

void softroce_pairing_init(struct softroce_port *port)
{
	INIT_KFIFO(port->waiting);
	INIT_WORK(&port->pairing, pairing_work);
}

/* The hooks can no longer find the port. */
void softroce_pairing_stop(struct softroce_port *port)
{
	cancel_work_sync(&port->pairing);
}
