// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Brings responses to their flows. A request names only the remote QP, and a response only the
 * local one. So a flow's first response waits here while a work item asks the RDMA core whom that
 * local QP is connected to.
 */
#include "pairing.h"
#include "qp.h"
#include "query.h"
#include "watch.h"

static bool deliver_paired(struct softroce_port *port,
			   const struct softroce_waiting_response *packet)
{
	struct softroce_qp *qp = xa_load(&port->by_qpn, packet->address.qpn);

	if (!qp || !softroce_same_hosts(&qp->address, &packet->address))
		return false;

	powercc_flow_receive(&qp->flow, &packet->response);
	if (powercc_flow_holds_packets(&qp->flow))
		softroce_watch(port, packet->address.qpn);
	return true;
}

/* Runs under RCU. */
void softroce_deliver(struct softroce_port *port, const struct softroce_waiting_response *packet)
{
	bool queued;

	if (likely(deliver_paired(port, packet)) ||
	    !READ_ONCE(*softroce_unpaired_to(port, packet->address.remote)))
		return;

	spin_lock_bh(&port->lock);
	queued = kfifo_put(&port->waiting, *packet);
	spin_unlock_bh(&port->lock);
	if (queued)
		queue_work(system_highpri_wq, &port->pairing);
	else
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
}

static void pair_and_deliver(struct softroce_port *port,
			     const struct softroce_waiting_response *packet)
{
	struct softroce_address address = packet->address;
	struct softroce_qp_facts facts;
	struct powercc_owner owner;

	if (softroce_query(port->ibdev, address.qpn, &facts, &owner)) {
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
		return;
	}

	if (facts.remote == address.remote) {
		address.qpn = facts.remote_qpn;
		rcu_read_lock();
		softroce_qp_pair(port, &address, packet->response.psn, packet->address.qpn,
				 facts.timeout_ns, &owner);
		deliver_paired(port, packet);
		rcu_read_unlock();
	} else {
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
	}
	put_pid(owner.pid);
}

static void pairing_work(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, pairing);
	struct softroce_waiting_response packet;

	/* A kfifo's only reader needs no lock. */
	while (kfifo_get(&port->waiting, &packet)) {
		pair_and_deliver(port, &packet);
		cond_resched();
	}
}

void softroce_pairing_init(struct softroce_port *port)
{
	INIT_KFIFO(port->waiting);
	INIT_WORK(&port->pairing, pairing_work);
}

/* The port is out of the hooks' reach. */
void softroce_pairing_stop(struct softroce_port *port)
{
	cancel_work_sync(&port->pairing);
}
