// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's flow table. */
#include <linux/jhash.h>
#include <linux/rhashtable.h>
#include <net/sock.h>

#include "qp.h"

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
	unsigned int *count = softroce_unpaired_to(port, &qp->flow.path.remote);

	hash_add(port->unpaired, &qp->unpaired,
		 unpaired_key(&qp->flow.path.remote, qp->flow.path.remote_qpn));
	WRITE_ONCE(*count, *count + 1);
}

static void leave_unpaired(struct softroce_port *port, struct softroce_qp *qp)
{
	unsigned int *count = softroce_unpaired_to(port, &qp->flow.path.remote);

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

	return qp && softroce_on_path(packet, &qp->flow.path) ? qp : NULL;
}

static void qp_free(struct rcu_head *rcu)
{
	struct softroce_qp *qp = container_of(rcu, struct softroce_qp, rcu);

	sock_put(qp->socket);
	kmem_cache_free(qp_cache, qp);
}

/* Returns NULL if there is no room. rxe sends for a QP from one task, so no twin can race us. */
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

	qp = kmem_cache_alloc(qp_cache, GFP_ATOMIC | __GFP_NOWARN);
	if (!qp)
		return NULL;

	if (powercc_flow_add(&qp->flow, port->dev, &path, packet->roce.psn,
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
		powercc_flow_remove(&qp->flow);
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
		if (qp->flow.path.remote_qpn != facts->remote_qpn ||
		    !softroce_on_path(response, &qp->flow.path) ||
		    sock_flag(qp->socket, SOCK_DEAD) ||
		    !powercc_flow_is_near(&qp->flow, response->roce.psn))
			continue;

		if (!xa_is_err(xa_store_bh(&port->by_qpn, qpn, qp, GFP_ATOMIC | __GFP_NOWARN))) {
			leave_unpaired(port, qp);
			powercc_flow_set_transport(&qp->flow, &facts->transport);
			powercc_flow_pair(&qp->flow, qpn, owner);
		}
		break;
	}
	spin_unlock_bh(&port->lock);
}

/* Several callers may race to remove one QP. */
void softroce_qp_remove(struct softroce_port *port, struct softroce_qp *qp)
{
	bool removed;

	/* While it can still be found: a new packet must wait for the held ones, not overtake. */
	powercc_flow_close(&qp->flow);

	spin_lock_bh(&port->lock);
	removed = !rhashtable_remove_fast(&port->by_socket, &qp->by_socket, by_socket_params);
	if (removed) {
		if (hash_hashed(&qp->unpaired))
			leave_unpaired(port, qp);
		else
			xa_cmpxchg_bh(&port->by_qpn, qp->flow.qpn, qp, NULL, 0);
		WRITE_ONCE(port->qps, port->qps - 1);
	}
	spin_unlock_bh(&port->lock);
	if (!removed)
		return;

	powercc_flow_remove(&qp->flow);
	call_rcu(&qp->rcu, qp_free);
}

static void remove_qps(struct softroce_port *port, bool live_too)
{
	struct rhashtable_iter iter;
	struct softroce_qp *qp;

	rhashtable_walk_enter(&port->by_socket, &iter);
	rhashtable_walk_start(&iter);
	while ((qp = rhashtable_walk_next(&iter))) {
		/* rxe releases the socket when it destroys the QP. */
		if (!IS_ERR(qp) && (live_too || sock_flag(qp->socket, SOCK_DEAD)))
			softroce_qp_remove(port, qp);

		if (need_resched()) {
			rhashtable_walk_stop(&iter);
			cond_resched();
			rhashtable_walk_start(&iter);
		}
	}
	rhashtable_walk_stop(&iter);
	rhashtable_walk_exit(&iter);
}

static void sweep(struct work_struct *work)
{
	struct softroce_port *port = container_of(work, struct softroce_port, sweep.work);

	remove_qps(port, false);
	if (READ_ONCE(port->qps))
		schedule_sweep(port);
}

/* Removes every QP. The caller has seen to it that the hook adds no more. */
void softroce_qps_close(struct softroce_port *port)
{
	synchronize_net();
	/* A walk that pauses may miss entries. */
	while (READ_ONCE(port->qps))
		remove_qps(port, true);
}

int softroce_qps_init(struct softroce_port *port)
{
	spin_lock_init(&port->lock);
	xa_init_flags(&port->by_qpn, XA_FLAGS_LOCK_BH);
	hash_init(port->unpaired);
	INIT_DELAYED_WORK(&port->sweep, sweep);
	return rhashtable_init(&port->by_socket, &by_socket_params);
}

/* The table is empty, and out of the hooks' reach. */
void softroce_qps_stop(struct softroce_port *port)
{
	cancel_delayed_work_sync(&port->sweep);
}

void softroce_qps_destroy(struct softroce_port *port)
{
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
