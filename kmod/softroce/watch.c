// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Notices QPs that end while their packets are held. No callback tells of that, and the peer goes
 * on acknowledging. The packets would delay the QP's destruction, or carry out work that the
 * application has seen flushed. If the peer is silent, the flow lets go by itself.
 */
#include "qp.h"
#include "query.h"
#include "watch.h"

#define WATCHED XA_MARK_1

/* Has the QP looked at soon. This takes the table's lock once a period, not for each packet. */
void softroce_watch(struct softroce_port *port, u32 qpn)
{
	if (xa_get_mark(&port->by_qpn, qpn, WATCHED))
		return;

	xa_lock_bh(&port->by_qpn);
	__xa_set_mark(&port->by_qpn, qpn, WATCHED);
	xa_unlock_bh(&port->by_qpn);
	queue_delayed_work(system_dfl_wq, &port->watch, msecs_to_jiffies(POWERCC_WATCH_PERIOD_MS));
}

/* Between two looks a QP can be reset, and connected to another peer. */
static bool still_sends(const struct softroce_qp_facts *facts, const struct powercc_path *path)
{
	return facts->sends && facts->remote_qpn == path->remote_qpn &&
	       ipv6_addr_equal(&facts->remote, &path->remote);
}

static void look_at(struct softroce_port *port, u32 qpn)
{
	struct softroce_qp_facts facts;
	struct softroce_qp *qp;
	u32 requests;
	int err;

	rcu_read_lock();
	qp = xa_load(&port->by_qpn, qpn);
	requests = qp ? powercc_flow_requests(&qp->flow) : 0;
	rcu_read_unlock();
	if (!qp)
		return;

	err = softroce_query(port->ibdev, qpn, &facts, NULL);

	rcu_read_lock();
	/* It may have been freed meanwhile, and is only compared until it is found again. */
	if (xa_load(&port->by_qpn, qpn) == qp) {
		if (err || !still_sends(&facts, &qp->flow.path))
			powercc_flow_abandon(&qp->flow, requests, err == -ENOENT);
		else
			powercc_flow_set_transport(&qp->flow, &facts.transport);
	}
	rcu_read_unlock();
}

static void watch_work(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, watch.work);
	unsigned long qpn;
	void *entry;

	xa_for_each_marked(&port->by_qpn, qpn, entry, WATCHED) {
		xa_lock_bh(&port->by_qpn);
		__xa_clear_mark(&port->by_qpn, qpn, WATCHED);
		xa_unlock_bh(&port->by_qpn);
		look_at(port, qpn);
		cond_resched();
	}
}

void softroce_watch_init(struct softroce_port *port)
{
	INIT_DELAYED_WORK(&port->watch, watch_work);
}

/* The port is out of the hooks' reach, and its pairing has stopped. */
void softroce_watch_stop(struct softroce_port *port)
{
	cancel_delayed_work_sync(&port->watch);
}
