// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Brings responses to their flows. A request names only the remote QP, and a response only the
 * local one. So a flow's first response waits here while a work item asks the RDMA core whom that
 * local QP is connected to.
 */
#include <net/ipv6.h>
#include <rdma/ib_verbs.h>
#include <rdma/restrack.h>

#include "pairing.h"
#include "qp.h"

/* IBA: a QP's timeout is 4.096 us * 2^timeout, and 0 is none. */
#define TIMEOUT_UNIT_NS 4096ULL

static bool deliver_paired(struct softroce_port *port,
			   const struct softroce_waiting_response *packet)
{
	struct softroce_qp *qp = xa_load(&port->by_qpn, packet->address.qpn);

	if (!qp || !softroce_same_hosts(&qp->address, &packet->address))
		return false;

	powercc_flow_receive(&qp->flow, &packet->response);
	return true;
}

/* Runs under RCU. */
void softroce_deliver(struct softroce_port *port, const struct softroce_waiting_response *packet)
{
	bool queued;

	if (likely(deliver_paired(port, packet)) || !READ_ONCE(port->unpaired_qps))
		return;

	spin_lock_bh(&port->lock);
	queued = kfifo_put(&port->waiting, *packet);
	spin_unlock_bh(&port->lock);
	if (queued)
		queue_work(system_highpri_wq, &port->pairing);
	else
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
}

static int query_qp(struct ib_device *ibdev, u32 qpn, struct ib_qp_attr *attr)
{
	struct rdma_restrack_entry *res = rdma_restrack_get_byid(ibdev, RDMA_RESTRACK_QP, qpn);
	struct ib_qp_init_attr init_attr;
	struct ib_qp *qp;
	int err = -EINVAL;

	if (IS_ERR(res))
		return (int)PTR_ERR(res);

	qp = container_of(res, struct ib_qp, res);
	if (qp->qp_type == IB_QPT_RC)
		err = ib_query_qp(qp, attr, IB_QP_AV | IB_QP_DEST_QPN | IB_QP_TIMEOUT, &init_attr);
	/* At once: the reference keeps the QP from being destroyed. */
	rdma_restrack_put(res);
	return err;
}

static bool is_connected_to(const struct ib_qp_attr *attr, __be32 remote)
{
	struct in6_addr gid;

	ipv6_addr_set_v4mapped(remote, &gid);
	return !memcmp(&rdma_ah_read_grh(&attr->ah_attr)->dgid, &gid, sizeof(gid));
}

/* rxe's timer counts whole ticks, and at least one. */
static u64 timeout_ns(const struct ib_qp_attr *attr)
{
	return attr->timeout ? max_t(u64, TIMEOUT_UNIT_NS << attr->timeout, TICK_NSEC) : 0;
}

static void pair_and_deliver(struct softroce_port *port,
			     const struct softroce_waiting_response *packet)
{
	struct softroce_address address = packet->address;
	struct ib_qp_attr attr;

	if (query_qp(port->ibdev, address.qpn, &attr) || !is_connected_to(&attr, address.remote)) {
		powercc_count(port->dev, POWERCC_COUNTER_acks_ignored);
		return;
	}

	address.qpn = attr.dest_qp_num;
	rcu_read_lock();
	softroce_qp_pair(port, &address, packet->response.psn, packet->address.qpn,
			 timeout_ns(&attr));
	deliver_paired(port, packet);
	rcu_read_unlock();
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
