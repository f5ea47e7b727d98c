// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A port's table of QPs, and when each has a flow.
 *
 * The probes report a QP's attributes before its first packet, and the end of each connection. A QP
 * that is older than the port passes unpaced until a work item has asked the RDMA core about it. The
 * same work item does what a probe cannot, as it may not take a flow's lock.
 */
#include <linux/rcupdate_wait.h>
#include <linux/slab.h>

#include "qp.h"
#include "requests.h"

/* How often a disabled device looks for flows that their QPs no longer need. */
#define RETIRE_PERIOD (HZ / 10)

#define NEEDS_WORK XA_MARK_1

/* The functions up to the next such comment need the table's lock. */

static struct softroce_qp *find_or_add(struct softroce_port *port, u32 qpn)
{
	struct softroce_qp *qp = xa_load(&port->qps, qpn);

	if (qp)
		return qp;

	qp = kzalloc(sizeof(*qp), GFP_ATOMIC | __GFP_NOWARN);
	if (!qp)
		return NULL;

	qp->qpn = qpn;
	if (__xa_insert(&port->qps, qpn, qp, GFP_ATOMIC | __GFP_NOWARN)) {
		kfree(qp);
		return NULL;
	}
	return qp;
}

static void ask_for_work(struct softroce_port *port, const struct softroce_qp *qp)
{
	__xa_set_mark(&port->qps, qp->qpn, NEEDS_WORK);
	queue_work(system_highpri_wq, &port->tend);
}

static void note_change(struct softroce_port *port, struct softroce_qp *qp)
{
	qp->changes++;
	if (rcu_access_pointer(qp->flow) || qp->state == SOFTROCE_QP_GONE)
		ask_for_work(port, qp);
}

/* From now on the flow sends nothing. The work item drops what it holds. */
static void end_connection(struct softroce_port *port, struct softroce_qp *qp)
{
	struct softroce_flow *flow = rcu_dereference(qp->flow);

	if (flow)
		WRITE_ONCE(flow->ended, true);
	note_change(port, qp);
}

static void apply_attributes(struct softroce_port *port, struct softroce_qp *qp,
			     const struct ib_qp_attr *attr, int mask)
{
	bool stops = (mask & IB_QP_STATE) && !softroce_state_sends(attr->qp_state);

	softroce_read_attributes(&qp->transport, attr, mask);
	if (stops)
		qp->state = SOFTROCE_QP_STOPPED;
	/* Only the step from RTR to RTS sets it. The step before, with the MTU, may be older than we. */
	if (mask & IB_QP_SQ_PSN) {
		qp->state = qp->transport.mtu ? SOFTROCE_QP_SENDING : SOFTROCE_QP_UNKNOWN;
		qp->unused = true;
	}
	/* A connected QP may get another path once it has been drained. */
	if (stops || mask & (IB_QP_AV | IB_QP_DEST_QPN | IB_QP_PATH_MTU))
		end_connection(port, qp);
	else if (mask & SOFTROCE_TRANSPORT_ATTRIBUTES)
		note_change(port, qp);
}

/* The following take the lock. */

void softroce_qp_modified(struct softroce_port *port, const struct ib_qp *ibqp,
			  const struct ib_qp_attr *attr, int mask)
{
	struct powercc_owner owner;
	struct softroce_qp *qp;
	unsigned long flags;

	softroce_find_owner(ibqp, &owner);
	xa_lock_irqsave(&port->qps, flags);
	qp = find_or_add(port, ibqp->qp_num);
	if (qp) {
		swap(qp->owner, owner);
		apply_attributes(port, qp, attr, mask);
	}
	xa_unlock_irqrestore(&port->qps, flags);
	put_pid(owner.pid);
}

void softroce_qp_ended(struct softroce_port *port, u32 qpn, enum softroce_qp_state state)
{
	struct softroce_qp *qp;
	unsigned long flags;

	xa_lock_irqsave(&port->qps, flags);
	/* A QP that is being destroyed goes on sending, and must not be looked up and held. */
	qp = state == SOFTROCE_QP_DESTROYING ? find_or_add(port, qpn) : xa_load(&port->qps, qpn);
	if (qp) {
		qp->state = max(qp->state, state);
		end_connection(port, qp);
	}
	xa_unlock_irqrestore(&port->qps, flags);
}

/* Several callers may race to remove one flow. Needs RCU. */
static void remove_flow(struct softroce_port *port, struct softroce_qp *qp,
			struct softroce_flow *flow)
{
	bool removed;

	/* Close before unlinking, so that a new packet cannot overtake the held ones. */
	softroce_flow_close(flow);

	xa_lock_irq(&port->qps);
	removed = rcu_access_pointer(qp->flow) == flow;
	if (removed)
		RCU_INIT_POINTER(qp->flow, NULL);
	xa_unlock_irq(&port->qps);
	if (removed)
		softroce_flow_destroy(flow);
}

/* Returns the QP, or NULL, and sets @copy. The caller puts the pid of its owner. */
static struct softroce_qp *note_request(struct softroce_port *port, u32 qpn, bool takes_flows,
					struct softroce_qp *copy)
{
	struct softroce_qp *qp;

	xa_lock_irq(&port->qps);
	qp = takes_flows ? find_or_add(port, qpn) : xa_load(&port->qps, qpn);
	if (qp) {
		*copy = *qp;
		get_pid(copy->owner.pid);
		qp->unused = false;
		if (takes_flows && qp->state == SOFTROCE_QP_UNKNOWN)
			ask_for_work(port, qp);
	}
	xa_unlock_irq(&port->qps);
	return qp;
}

/* Returns NULL if there is no room. rxe sends for a QP from one task, so two starts cannot race. */
static struct softroce_flow *start_flow(struct softroce_port *port, struct softroce_qp *qp,
					const struct softroce_qp *copy,
					const struct softroce_packet *packet,
					struct softroce_flow *predecessor)
{
	struct softroce_flow *flow =
		softroce_flow_create(port, packet, &copy->transport, copy->unused, predecessor);
	bool unchanged;

	if (!flow)
		return NULL;

	powercc_flow_pair(&flow->core, qp->qpn, &copy->owner);
	xa_lock_irq(&port->qps);
	unchanged = qp->changes == copy->changes;
	if (unchanged)
		rcu_assign_pointer(qp->flow, flow);
	xa_unlock_irq(&port->qps);
	if (unchanged)
		return flow;

	softroce_flow_close(flow);
	softroce_flow_destroy(flow);
	return NULL;
}

/* For a request of a QP that has no flow, or whose flow has refused it. */
enum softroce_verdict softroce_qp_send_first(struct softroce_port *port, u32 qpn,
					     struct sk_buff *skb,
					     const struct softroce_packet *packet)
{
	bool takes_flows =
		powercc_device_config(port->dev)->params.enable && !READ_ONCE(port->closing);
	struct softroce_flow *old = softroce_qp_flow(port, qpn), *flow = NULL;
	enum softroce_verdict verdict = SOFTROCE_REFUSED;
	struct softroce_qp copy = {};
	struct softroce_qp *qp = note_request(port, qpn, takes_flows, &copy);

	if (old && copy.state >= SOFTROCE_QP_DESTROYING) {
		powercc_count(port->dev, POWERCC_COUNTER_dropped_on_qp_end);
		kfree_skb(skb);
		verdict = SOFTROCE_TAKEN;
	} else if (copy.state == SOFTROCE_QP_SENDING) {
		if (old)
			remove_flow(port, qp, old);
		if (takes_flows)
			flow = start_flow(port, qp, &copy, packet, old);
		if (flow)
			verdict = softroce_flow_send(flow, skb, &packet->roce);
	}
	put_pid(copy.owner.pid);

	if (verdict == SOFTROCE_REFUSED && takes_flows)
		powercc_count(port->dev, POWERCC_COUNTER_packets_unpaced);
	return verdict;
}

static void look_up(struct softroce_port *port, struct softroce_qp *qp, u32 changes)
{
	struct softroce_qp_facts facts;
	struct powercc_owner owner;

	if (softroce_query(port->ibdev, qp->qpn, &facts, &owner))
		return;

	xa_lock_irq(&port->qps);
	if (qp->changes == changes) {
		qp->state = softroce_state_sends(facts.state) ? SOFTROCE_QP_SENDING :
								SOFTROCE_QP_STOPPED;
		qp->transport = facts.transport;
		swap(qp->owner, owner);
	}
	xa_unlock_irq(&port->qps);
	put_pid(owner.pid);
}

static void free_qp(struct rcu_head *rcu)
{
	struct softroce_qp *qp = container_of(rcu, struct softroce_qp, rcu);

	put_pid(qp->owner.pid);
	kfree(qp);
}

/* The flow of a connection that has ended stays, for the QP's next to inherit its settings. */
static void tend_qp(struct softroce_port *port, struct softroce_qp *qp)
{
	struct softroce_flow *flow;
	struct softroce_qp copy;

	rcu_read_lock();
	xa_lock_irq(&port->qps);
	__xa_clear_mark(&port->qps, qp->qpn, NEEDS_WORK);
	copy = *qp;
	if (copy.state == SOFTROCE_QP_GONE)
		__xa_erase(&port->qps, qp->qpn);
	xa_unlock_irq(&port->qps);

	flow = rcu_dereference(copy.flow);
	if (flow && copy.state == SOFTROCE_QP_GONE)
		remove_flow(port, qp, flow);
	else if (flow)
		softroce_flow_update(flow, &copy.transport);
	rcu_read_unlock();

	if (copy.state == SOFTROCE_QP_GONE)
		call_rcu(&qp->rcu, free_qp);
	else if (copy.state == SOFTROCE_QP_UNKNOWN)
		look_up(port, qp, copy.changes);
}

static void tend_qps(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, tend);
	struct softroce_qp *qp;
	unsigned long qpn;

	xa_for_each_marked(&port->qps, qpn, qp, NEEDS_WORK) {
		tend_qp(port, qp);
		cond_resched();
	}
}

/* Returns the number of a QP whose flow has stayed, or 0. */
static u32 remove_flows(struct softroce_port *port, bool needed_too)
{
	struct softroce_qp *qp;
	unsigned long qpn;
	u32 stayed = 0;

	rcu_read_lock();
	xa_for_each(&port->qps, qpn, qp) {
		struct softroce_flow *flow = rcu_dereference(qp->flow);

		if (flow && (needed_too || softroce_flow_retire(flow)))
			remove_flow(port, qp, flow);
		else if (flow)
			stayed = qp->qpn;
		cond_resched_rcu();
	}
	rcu_read_unlock();
	return stayed;
}

/*
 * For a port that has been disabled or is closing, once the hooks have seen that. A QP that still needs
 * its flow passes unpaced, and the flow is removed later. Returns the number of such a QP, or 0.
 */
u32 softroce_qps_retire(struct softroce_port *port)
{
	bool enabled;
	u32 stayed;

	rcu_read_lock();
	enabled = powercc_device_config(port->dev)->params.enable && !READ_ONCE(port->closing);
	rcu_read_unlock();
	if (enabled)
		return 0;

	stayed = remove_flows(port, false);
	if (stayed)
		queue_delayed_work(system_dfl_wq, &port->retire, RETIRE_PERIOD);
	softroce_peers_forget(&port->peers);
	return stayed;
}

static void retire_later(struct work_struct *work)
{
	softroce_qps_retire(container_of(work, struct softroce_port, retire.work));
}

/* Removes every flow of a port that is closing. */
void softroce_qps_close(struct softroce_port *port)
{
	synchronize_net();
	remove_flows(port, true);
	softroce_peers_forget(&port->peers);
}

void softroce_qps_init(struct softroce_port *port)
{
	xa_init_flags(&port->qps, XA_FLAGS_LOCK_IRQ);
	INIT_WORK(&port->tend, tend_qps);
	INIT_DELAYED_WORK(&port->retire, retire_later);
}

/* No flow is left, and neither the hooks nor the probes can find the port. */
void softroce_qps_destroy(struct softroce_port *port)
{
	struct softroce_qp *qp;
	unsigned long qpn;

	cancel_work_sync(&port->tend);
	cancel_delayed_work_sync(&port->retire);
	xa_for_each(&port->qps, qpn, qp) {
		xa_erase_irq(&port->qps, qpn);
		call_rcu(&qp->rcu, free_qp);
	}
	xa_destroy(&port->qps);
}
