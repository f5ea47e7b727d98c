// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Notices QPs that end while their packets are held. The kernel has no callback for that, and the
 * peer goes on acknowledging. The packets would delay the QP's destruction, or carry out work that
 * the application has seen flushed. If the peer is silent, the flow stops pacing by itself.
 *
 * The same check tells a flow that is about to cut a READ that its QP's MTU is still the same.
 */
#include "qp.h"
#include "query.h"
#include "watch.h"

/* How soon a QP with held packets is checked again. Destroying it takes about as long. */
#define POWERCC_WATCH_PERIOD_MS 12

#define WATCHED XA_MARK_1

/* Schedules a check of the QP. This takes the table's lock once per period, not for each packet. */
void softroce_watch(struct softroce_port *port, u32 qpn)
{
	if (xa_get_mark(&port->by_qpn, qpn, WATCHED))
		return;

	xa_lock_bh(&port->by_qpn);
	__xa_set_mark(&port->by_qpn, qpn, WATCHED);
	xa_unlock_bh(&port->by_qpn);
	queue_delayed_work(system_dfl_wq, &port->watch, msecs_to_jiffies(POWERCC_WATCH_PERIOD_MS));
}

/* For a QP whose packets wait for the check. */
void softroce_watch_now(struct softroce_port *port, u32 qpn)
{
	softroce_watch(port, qpn);
	mod_delayed_work(system_dfl_wq, &port->watch, 0);
}

/* Between two checks a QP can be reset, and connected to another peer. */
static bool still_sends(const struct softroce_qp_facts *facts, const struct powercc_path *path)
{
	return facts->sends && facts->remote_qpn == path->remote_qpn &&
	       ipv6_addr_equal(&facts->remote, &path->remote);
}

static void check_qp(struct softroce_port *port, u32 qpn)
{
	struct softroce_qp_facts facts;
	struct softroce_qp *qp;
	u32 requests;
	int err;

	rcu_read_lock();
	qp = xa_load(&port->by_qpn, qpn);
	requests = qp ? softroce_flow_requests(&qp->flow) : 0;
	rcu_read_unlock();
	if (!qp)
		return;

	err = softroce_query(port->ibdev, qpn, &facts, NULL);

	rcu_read_lock();
	/* It may have been freed meanwhile, and is only compared until it is found again. */
	if (xa_load(&port->by_qpn, qpn) == qp) {
		if (err || !still_sends(&facts, &qp->flow.core.path))
			softroce_flow_abandon(&qp->flow, requests, err == -ENOENT);
		else
			softroce_flow_confirm(&qp->flow, requests, &facts.transport);
		/* A request has come meanwhile. */
		if (softroce_flow_awaits_lookup(&qp->flow))
			softroce_watch_now(port, qpn);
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
		check_qp(port, qpn);
		cond_resched();
	}
}

void softroce_watch_init(struct softroce_port *port)
{
	INIT_DELAYED_WORK(&port->watch, watch_work);
}

/* The hooks can no longer find the port, and its pairing has stopped. */
void softroce_watch_stop(struct softroce_port *port)
{
	cancel_delayed_work_sync(&port->watch);
}
