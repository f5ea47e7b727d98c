// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's flow table. */
#include <linux/delay.h>
#include <linux/jhash.h>
#include <linux/rcupdate_wait.h>
#include <linux/rhashtable.h>
#include <net/sock.h>
#include <rdma/ib_verbs.h>

#include "qp.h"

/* How often destroyed QPs are looked for. Until then each costs only its memory. */
#define POWERCC_SWEEP_PERIOD_MS 1000

/* How long unloading waits for READs that were cut: over three of the longest timeout. */
#define POWERCC_SETTLE_MAX (15 * HZ)
#define SETTLE_POLL_MS 10

static const struct rhashtable_params by_socket_params = {
	.key_offset = offsetof(struct softroce_qp, socket),
	.key_len = sizeof(struct sock *),
	.head_offset = offsetof(struct softroce_qp, by_socket),
	.automatic_shrinking = true,
};

static struct kmem_cache *qp_cache;

static u32 unpaired_key(const struct in6_addr *remote, u32 remote_qpn)
{
	return jhash_2words(ipv6_addr_hash(remote), remote_qpn, 0);
}

static void enter_unpaired(struct softroce_port *port, struct softroce_qp *qp)
{
	unsigned int *count = softroce_unpaired_to(port, &qp->flow.core.path.remote);

	hash_add(port->unpaired, &qp->unpaired,
		 unpaired_key(&qp->flow.core.path.remote, qp->flow.core.path.remote_qpn));
	WRITE_ONCE(*count, *count + 1);
}

static void leave_unpaired(struct softroce_port *port, struct softroce_qp *qp)
{
	unsigned int *count = softroce_unpaired_to(port, &qp->flow.core.path.remote);

	hash_del(&qp->unpaired);
	WRITE_ONCE(*count, *count - 1);
}

static void schedule_sweep(struct softroce_port *port)
{
	queue_delayed_work(system_dfl_wq, &port->sweep, msecs_to_jiffies(POWERCC_SWEEP_PERIOD_MS));
}

struct softroce_qp *softroce_qp_find(struct softroce_port *port, struct sock *socket)
{
	return rhashtable_lookup(&port->by_socket, &socket, by_socket_params);
}

/* The paired QP that an incoming packet is for, if the packet comes from its peer. */
struct softroce_qp *softroce_qp_addressed(struct softroce_port *port,
					  const struct softroce_packet *packet)
{
	struct softroce_qp *qp = xa_load(&port->by_qpn, packet->roce.qpn);

	return qp && softroce_on_path(packet, &qp->flow.core.path) ? qp : NULL;
}

static void qp_free(struct rcu_head *rcu)
{
	struct softroce_qp *qp = container_of(rcu, struct softroce_qp, rcu);

	sock_put(qp->socket);
	kmem_cache_free(qp_cache, qp);
}

/* Returns NULL if there is no room. rxe sends for a QP from one task, so two adds cannot race. */
struct softroce_qp *softroce_qp_add(struct softroce_port *port, struct sock *socket,
				    const struct softroce_packet *packet,
				    struct softroce_qp *predecessor)
{
	const struct powercc_path path = {
		.local = packet->local,
		.remote = packet->remote,
		.remote_qpn = packet->roce.qpn,
		.dscp = packet->roce.traffic_class >> SOFTROCE_DSCP_SHIFT,
	};
	struct softroce_qp *qp;
	int err;

	if (!powercc_flow_has_room(port->dev))
		return NULL;

	qp = kmem_cache_zalloc(qp_cache, GFP_ATOMIC | __GFP_NOWARN);
	if (!qp)
		return NULL;

	if (softroce_flow_add(&qp->flow, port, &path, packet->roce.psn,
			      predecessor ? &predecessor->flow : NULL)) {
		kmem_cache_free(qp_cache, qp);
		return NULL;
	}
	qp->socket = socket;
	sock_hold(qp->socket);

	spin_lock_bh(&port->lock);
	err = rhashtable_insert_fast(&port->by_socket, &qp->by_socket, by_socket_params);
	if (!err) {
		enter_unpaired(port, qp);
		WRITE_ONCE(port->qps, port->qps + 1);
	}
	spin_unlock_bh(&port->lock);
	if (err) {
		softroce_flow_close(&qp->flow);
		softroce_flow_remove(&qp->flow);
		call_rcu(&qp->rcu, qp_free);
		return NULL;
	}

	schedule_sweep(port);
	return qp;
}

/*
 * Gives the QPN that @response names to the unpaired flow that sends to that QP's peer. A QP whose
 * peer has restarted may share that peer with its successor; the PSN tells them apart.
 */
void softroce_qp_pair(struct softroce_port *port, const struct softroce_packet *response,
		      const struct softroce_qp_facts *facts, const struct powercc_owner *owner)
{
	u32 key = unpaired_key(&facts->remote, facts->remote_qpn);
	u32 qpn = response->roce.qpn;
	struct softroce_qp *qp;

	spin_lock_bh(&port->lock);
	hash_for_each_possible(port->unpaired, qp, unpaired, key) {
		if (qp->flow.core.path.remote_qpn != facts->remote_qpn ||
		    !softroce_on_path(response, &qp->flow.core.path) ||
		    sock_flag(qp->socket, SOCK_DEAD) ||
		    !softroce_flow_is_near(&qp->flow, response->roce.psn))
			continue;

		if (!xa_is_err(xa_store_bh(&port->by_qpn, qpn, qp, GFP_ATOMIC | __GFP_NOWARN))) {
			leave_unpaired(port, qp);
			softroce_flow_set_transport(&qp->flow, &facts->transport);
			powercc_flow_pair(&qp->flow.core, qpn, owner);
		}
		break;
	}
	spin_unlock_bh(&port->lock);
}

/* Several callers may race to remove one QP. */
void softroce_qp_remove(struct softroce_port *port, struct softroce_qp *qp)
{
	bool removed;

	/* Close before unlinking, so that a new packet cannot overtake the held ones. */
	softroce_flow_close(&qp->flow);

	spin_lock_bh(&port->lock);
	removed = !rhashtable_remove_fast(&port->by_socket, &qp->by_socket, by_socket_params);
	if (removed) {
		if (hash_hashed(&qp->unpaired))
			leave_unpaired(port, qp);
		else
			xa_cmpxchg_bh(&port->by_qpn, qp->flow.core.qpn, qp, NULL, 0);
		WRITE_ONCE(port->qps, port->qps - 1);
	}
	spin_unlock_bh(&port->lock);
	if (!removed)
		return;

	softroce_flow_remove(&qp->flow);
	call_rcu(&qp->rcu, qp_free);
}

static bool has_ended(struct softroce_port *port, struct softroce_qp *qp)
{
	/* rxe releases the socket when it destroys the QP. What is still held must not arrive. */
	if (sock_flag(qp->socket, SOCK_DEAD)) {
		softroce_flow_abandon(&qp->flow, softroce_flow_requests(&qp->flow), false);
		return true;
	}
	return !powercc_device_config(port->dev)->params.enable && softroce_flow_retire(&qp->flow);
}

/* Returns whether it removed any. A walk that pauses may miss entries. */
static bool remove_qps(struct softroce_port *port, bool live_too)
{
	struct rhashtable_iter iter;
	struct softroce_qp *qp;
	bool removed = false;

	rhashtable_walk_enter(&port->by_socket, &iter);
	rhashtable_walk_start(&iter);
	while ((qp = rhashtable_walk_next(&iter))) {
		if (!IS_ERR(qp) && (has_ended(port, qp) || live_too)) {
			softroce_qp_remove(port, qp);
			removed = true;
		}

		if (need_resched()) {
			rhashtable_walk_stop(&iter);
			cond_resched();
			rhashtable_walk_start(&iter);
		}
	}
	rhashtable_walk_stop(&iter);
	rhashtable_walk_exit(&iter);
	return removed;
}

static void sweep(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, sweep.work);

	remove_qps(port, false);
	if (READ_ONCE(port->qps))
		schedule_sweep(port);
}

static bool any_flow_is_needed(struct softroce_port *port)
{
	struct powercc_flow *flow;
	unsigned long index;
	bool needed = false;

	rcu_read_lock();
	xa_for_each(&port->dev->flows, index, flow) {
		struct softroce_qp *qp = container_of(flow, struct softroce_qp, flow.core);

		needed = !sock_flag(qp->socket, SOCK_DEAD) && softroce_flow_is_needed(&qp->flow);
		if (needed)
			break;
		cond_resched_rcu();
	}
	rcu_read_unlock();
	return needed;
}

/* Waits until the QPs can do without their flows. The caller has seen to it that they cut no more. */
void softroce_qps_settle(struct softroce_port *port)
{
	unsigned long deadline = jiffies + POWERCC_SETTLE_MAX;

	synchronize_net();
	while (any_flow_is_needed(port)) {
		if (time_after(jiffies, deadline)) {
			ibdev_warn(
				port->ibdev, KBUILD_MODNAME
				": a QP's READs are still unanswered, and it may fail or hang\n");
			return;
		}
		msleep(SETTLE_POLL_MS);
	}
}

/* For a device that has been disabled. A QP that needs its flow passes unpaced until a later sweep. */
void softroce_qps_retire(struct softroce_port *port)
{
	synchronize_net();
	while (remove_qps(port, false))
		;
	softroce_peers_forget(&port->peers);
}

/* Removes every QP. The caller has seen to it that the hook adds no more. */
void softroce_qps_close(struct softroce_port *port)
{
	synchronize_net();
	while (READ_ONCE(port->qps))
		remove_qps(port, true);
	softroce_peers_forget(&port->peers);
}

int softroce_qps_init(struct softroce_port *port)
{
	int err;

	spin_lock_init(&port->lock);
	xa_init_flags(&port->by_qpn, XA_FLAGS_LOCK_BH);
	hash_init(port->unpaired);
	INIT_DELAYED_WORK(&port->sweep, sweep);
	err = rhashtable_init(&port->by_socket, &by_socket_params);
	if (err)
		return err;

	err = softroce_peers_init(&port->peers, softroce_flow_take_turn);
	if (err)
		rhashtable_destroy(&port->by_socket);
	return err;
}

/* The table is empty, and the hooks can no longer find the port. */
void softroce_qps_stop(struct softroce_port *port)
{
	cancel_delayed_work_sync(&port->sweep);
}

void softroce_qps_destroy(struct softroce_port *port)
{
	softroce_peers_destroy(&port->peers);
	rhashtable_destroy(&port->by_socket);
	xa_destroy(&port->by_qpn);
}

int softroce_qp_cache_init(void)
{
	qp_cache = kmem_cache_create("powercc_qp", sizeof(struct softroce_qp), 0, 0, NULL);
	return qp_cache ? 0 : -ENOMEM;
}

void softroce_qp_cache_exit(void)
{
	/* For the callbacks that free QPs. */
	rcu_barrier();
	kmem_cache_destroy(qp_cache);
}
