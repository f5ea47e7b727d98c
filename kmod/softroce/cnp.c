// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The receiver's half of ECN: answers a marked request with a congestion notification packet (IBA
 * annex A17.9.3). A CNP needs the sender's QP number, which the request lacks. So a work item asks
 * the RDMA core each time, and nothing is kept for a QP.
 */
#include "build.h"
#include "cnp.h"
#include "query.h"

/* The least time between two CNPs for one QP: DCQCN's, which hardware senders expect. */
#define POWERCC_CNP_INTERVAL_NS (50ULL * NSEC_PER_USEC)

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

	spin_lock_bh(&port->marked_lock);
	kfifo_put(&port->marked, marked);
	spin_unlock_bh(&port->marked_lock);
	queue_work(system_highpri_wq, &port->notify);
}

static void notify_sender(struct softroce_port *port, const struct softroce_marked *marked)
{
	u32 qpn = marked->packet.roce.qpn;
	struct softroce_qp_facts facts;

	if (!cnp_is_due(port, qpn) || softroce_query(port->ibdev, qpn, &facts, NULL) ||
	    !(facts.state == IB_QPS_RTR || softroce_state_sends(facts.state)) ||
	    !ipv6_addr_equal(&facts.remote, &marked->packet.remote))
		return;

	if (softroce_send_cnp(port->net, marked->ifindex, &marked->packet, facts.remote_qpn))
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
	spin_lock_init(&port->marked_lock);
	INIT_KFIFO(port->marked);
	INIT_WORK(&port->notify, notify_work);
}

/* The hooks can no longer find the port. */
void softroce_cnp_stop(struct softroce_port *port)
{
	cancel_work_sync(&port->notify);
}
