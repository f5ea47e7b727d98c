// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A flow's beginning, settings and end. */
#include <transport/psn.h>

#include "flow.h"
#include "port.h"
#include "timers.h"

static struct kmem_cache *flow_cache;

static void note_states(const struct softroce_flow *flow, struct softroce_peer *peer)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		softroce_pacer_note_state(&flow->pacer, peer, way);
}

/* Returns NULL if there is no room. See powercc_flow_init() for @predecessor. */
struct softroce_flow *softroce_flow_create(struct softroce_port *port,
					   const struct softroce_packet *first,
					   const struct softroce_transport *transport,
					   bool connection_is_new,
					   struct softroce_flow *predecessor)
{
	const struct powercc_path path = {
		.local = first->local,
		.remote = first->remote,
		.remote_qpn = first->roce.qpn,
		.dscp = first->roce.traffic_class >> SOFTROCE_DSCP_SHIFT,
	};
	u64 seq = powercc_psn_first_seq(first->roce.psn);
	struct softroce_flow *flow;
	struct softroce_peer *peer;

	if (!powercc_flow_has_room(port->dev))
		return NULL;

	flow = kmem_cache_zalloc(flow_cache, GFP_ATOMIC | __GFP_NOWARN);
	if (!flow)
		return NULL;

	powercc_flow_init(&flow->core, port->dev, &path, predecessor ? &predecessor->core : NULL);
	peer = softroce_peer_get(&port->peers, &flow->core);
	if (!peer)
		goto free_flow;

	flow->core.control = &peer->controls[POWERCC_OUTBOUND];
	flow->next_seq = seq;
	flow->new_seq = seq;
	flow->totals.delivered_seq = seq;
	softroce_pacer_init(&flow->pacer, &flow->core, transport, seq, connection_is_new);
	softroce_timers_init(flow, predecessor);

	/* A peer that had no flow has missed any change of the settings. */
	spin_lock_bh(&peer->lock);
	if (softroce_peer_configure(peer, &flow->core))
		note_states(flow, peer);
	spin_unlock_bh(&peer->lock);

	if (!powercc_flow_add(&flow->core))
		return flow;

	softroce_peer_put(peer);
free_flow:
	kmem_cache_free(flow_cache, flow);
	return NULL;
}

static void free_flow(struct rcu_head *rcu)
{
	struct softroce_flow *flow = container_of(rcu, struct softroce_flow, rcu);

	kfree(flow->pacer.reads.pieces);
	kmem_cache_free(flow_cache, flow);
}

/* Called once, after softroce_flow_close(). */
void softroce_flow_destroy(struct softroce_flow *flow)
{
	powercc_flow_remove(&flow->core);
	softroce_peer_put(softroce_peer_of(&flow->core));
	call_rcu(&flow->rcu, free_flow);
}

/*
 * Without memory this returns false, and the flow stays with its peer. Its QP may have READs that
 * only this flow can complete.
 */
static bool change_peer(struct softroce_flow *flow)
{
	struct softroce_peer *old = softroce_peer_of(&flow->core);
	struct softroce_peer *peer = softroce_peer_get(old->table, &flow->core);

	if (!peer)
		return false;

	softroce_pacer_move(&flow->pacer, &flow->core, peer);
	powercc_flow_set_control(&flow->core,
				 &peer->controls[softroce_shown_direction(&flow->core)]);
	softroce_peer_put(old);
	return true;
}

void softroce_flow_configured(struct powercc_flow *core, bool restart)
{
	struct softroce_flow *flow = container_of(core, struct softroce_flow, core);
	struct softroce_peer *peer = softroce_peer_of(core);

	if (flow->state == SOFTROCE_FLOW_CLOSED)
		return;

	if (!softroce_peer_suits(peer, core)) {
		if (!change_peer(flow))
			return;
	} else if (restart) {
		softroce_pacer_move(&flow->pacer, core, peer);
	}

	peer = softroce_peer_of(core);
	softroce_peer_lock(peer);
	flow->pacer.sender.cap = (struct powercc_cap){ .rate_bps = core->params.line_rate_bps };
	softroce_peer_configure(peer, core);
	note_states(flow, peer);
	softroce_peer_unlock(peer);

	if (core->params.observe_only && flow->state == SOFTROCE_FLOW_DROPPING)
		flow->state = SOFTROCE_FLOW_PASSING;
	/* It may have lost its place among the flows that wait for a turn. */
	if (!skb_queue_empty(&flow->pacer.queue))
		hrtimer_start(&flow->timer, 0, HRTIMER_MODE_ABS_SOFT);
}

struct powercc_progress softroce_flow_progress(const struct powercc_flow *core)
{
	return softroce_pacer_progress(&container_of(core, struct softroce_flow, core)->pacer,
				       softroce_shown_direction(core));
}

/* The QP has ended, or has a new timeout or retry count. */
void softroce_flow_update(struct softroce_flow *flow, const struct softroce_transport *transport)
{
	powercc_flow_lock(&flow->core);
	flow->pacer.transport = *transport;
	softroce_flow_run(flow, ktime_get_ns());
	powercc_flow_unlock(&flow->core);
}

/* Sends what can leave at once and drops the rest, as the QP's way out is going away. */
static void let_go(struct softroce_flow *flow)
{
	flow->state = SOFTROCE_FLOW_PASSING;
	softroce_flow_run(flow, ktime_get_ns());
	softroce_pacer_drop(&flow->pacer, &flow->core, POWERCC_COUNTER_dropped_on_qp_end);
}

/* Held packets pin their netdev, so let go of them if it is @netdev, which is going away. */
void softroce_flow_leave(struct softroce_flow *flow, const struct net_device *netdev)
{
	powercc_flow_lock(&flow->core);
	if (flow->state != SOFTROCE_FLOW_CLOSED && flow->ifindex == netdev->ifindex)
		let_go(flow);
	powercc_flow_unlock(&flow->core);
}

/* Closes the flow if its device is disabled and the QP can do without it, and says so. */
bool softroce_flow_retire(struct softroce_flow *flow)
{
	const struct softroce_pacer *pacer = &flow->pacer;
	bool closed;

	powercc_flow_lock(&flow->core);
	softroce_flow_run(flow, ktime_get_ns());
	if (!softroce_is_enabled(&flow->core) && skb_queue_empty(&pacer->queue) &&
	    !powercc_reads_has_cuts(&pacer->reads))
		softroce_flow_stop(flow);
	closed = flow->state == SOFTROCE_FLOW_CLOSED;
	powercc_flow_unlock(&flow->core);
	return closed;
}

/* Afterwards the flow holds and takes no packet, and its timer is off. Does not sleep. */
void softroce_flow_close(struct softroce_flow *flow)
{
	spin_lock_bh(&flow->core.lock);
	if (flow->state != SOFTROCE_FLOW_CLOSED) {
		let_go(flow);
		softroce_flow_stop(flow);
	}
	spin_unlock_bh(&flow->core.lock);
	hrtimer_cancel(&flow->timer);
}

int softroce_flow_cache_init(void)
{
	flow_cache = kmem_cache_create("powercc_qp", sizeof(struct softroce_flow), 0, 0, NULL);
	return flow_cache ? 0 : -ENOMEM;
}

void softroce_flow_cache_exit(void)
{
	/* For the callbacks that free flows and QPs. */
	rcu_barrier();
	kmem_cache_destroy(flow_cache);
}
