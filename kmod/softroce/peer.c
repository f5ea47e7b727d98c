// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A port's table of peers, and each peer's timer. */
#include <linux/rhashtable.h>
#include <linux/slab.h>

#include "peer.h"

/* How much of its timer's lateness a peer may make up. Bounds the burst that follows. */
#define POWERCC_CATCH_UP_NS (500 * NSEC_PER_USEC)

/* How long a peer outlives its last flow, so that a new QP finds the path measured. */
#define POWERCC_PEER_MEMORY (10 * HZ)

/* Peers that are kept without a flow. The oldest are forgotten early, within a period. */
#define POWERCC_UNUSED_PEERS_MAX 4096
#define POWERCC_FORGET_PERIOD HZ

static const struct rhashtable_params by_key_params = {
	.key_offset = offsetof(struct softroce_peer, key),
	.key_len = sizeof(struct softroce_peer_key),
	.head_offset = offsetof(struct softroce_peer, by_key),
	.automatic_shrinking = true,
};

/* A timer that fires too early costs less than moving it after every ACK. */
static void arm_timer(struct softroce_peer *peer)
{
	u64 wake_ns = min(powercc_pacer_wake_ns(&peer->pacers[POWERCC_OUTBOUND]),
			  powercc_pacer_wake_ns(&peer->pacers[POWERCC_INBOUND]));

	if (wake_ns < peer->timer_ns) {
		peer->timer_ns = wake_ns;
		hrtimer_start(&peer->timer, ns_to_ktime((s64)wake_ns), HRTIMER_MODE_ABS_SOFT);
	}
}

/* Whatever was done under the lock may have brought a waiting flow's turn forward. */
void softroce_peer_unlock(struct softroce_peer *peer) __releases(&peer->lock)
{
	arm_timer(peer);
	spin_unlock(&peer->lock);
}

static struct powercc_sender *due_sender(const struct softroce_peer *peer, u64 now_ns)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		const struct powercc_pacer *pacer = &peer->pacers[way];

		if (pacer->first && powercc_pacer_due_ns(pacer) <= now_ns)
			return powercc_first_sender(pacer);
	}
	return NULL;
}

/* A flow's lock nests outside the peer's. RCU keeps the flow while neither is held. */
static enum hrtimer_restart give_turns(struct hrtimer *timer)
{
	struct softroce_peer *peer = container_of(timer, struct softroce_peer, timer);
	u64 now_ns = ktime_get_ns();
	struct powercc_sender *first;

	rcu_read_lock();
	spin_lock_bh(&peer->lock);
	peer->timer_ns = 0;
	while ((first = due_sender(peer, now_ns))) {
		spin_unlock_bh(&peer->lock);
		peer->table->give_turn(first);
		spin_lock_bh(&peer->lock);
	}
	peer->timer_ns = U64_MAX;
	arm_timer(peer);
	spin_unlock_bh(&peer->lock);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* Whether a flow can stay with @peer after its settings have changed. */
bool softroce_peer_suits(const struct softroce_peer *peer, const struct powercc_flow *flow)
{
	if (!powercc_may_share(&flow->params))
		return !peer->listed;
	return peer->listed && peer->key.weight == flow->params.weight;
}

/* A flow's cap is kept by the flow itself, and does not bind a law that others share. */
static void law_settings(struct powercc_params *params, const struct powercc_flow *flow,
			 const struct powercc_config *config)
{
	const struct powercc_qp_choices shared = {
		.values[POWERCC_QP_profile] = POWERCC_PROFILE_ADAPTIVE,
		.given[POWERCC_QP_profile] = true,
		.values[POWERCC_QP_weight] = flow->params.weight,
		.given[POWERCC_QP_weight] = true,
	};

	if (powercc_may_share(&flow->params))
		powercc_config_for_qp(config, &shared, params);
	else
		*params = flow->params;
}

/*
 * Brings the laws in line with the settings of one of their flows, and returns whether those were
 * new to them. Needs the peer's lock.
 */
bool softroce_peer_configure(struct softroce_peer *peer, const struct powercc_flow *flow)
{
	const struct powercc_config *config = powercc_device_config(flow->dev);
	struct powercc_params params;
	bool restart;

	/* Another flow has brought this config, or a newer one. */
	if (peer->listed && (s32)(config->generation - peer->generation) <= 0)
		return false;

	law_settings(&params, flow, config);
	restart = config->path_changes != peer->path_changes ||
		  powercc_needs_restart(&peer->pacers->params, &params);
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		powercc_pacer_configure(&peer->pacers[way], &params, restart);
	peer->generation = config->generation;
	peer->path_changes = config->path_changes;
	return true;
}

static struct softroce_peer *create_peer(struct softroce_peers *peers,
					 const struct powercc_flow *flow,
					 const struct softroce_peer_key *key)
{
	const struct powercc_config *config = powercc_device_config(flow->dev);
	struct softroce_peer *peer = kzalloc(sizeof(*peer), GFP_ATOMIC | __GFP_NOWARN);
	struct powercc_params params;

	if (!peer)
		return NULL;

	law_settings(&params, flow, config);
	spin_lock_init(&peer->lock);
	powercc_packet_pacers_init(peer->pacers, &params, POWERCC_CATCH_UP_NS);
	for (int way = 0; way < POWERCC_DIRECTIONS; way++)
		powercc_control_init(&peer->controls[way], &peer->lock, &peer->pacers[way].law,
				     &peer->pacers[way].params);
	hrtimer_setup(&peer->timer, give_turns, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	peer->timer_ns = U64_MAX;
	peer->generation = config->generation;
	peer->path_changes = config->path_changes;
	peer->table = peers;
	peer->key = *key;
	peer->listed = powercc_may_share(&flow->params);
	INIT_LIST_HEAD(&peer->unused);

	if (peer->listed && rhashtable_insert_fast(&peers->by_key, &peer->by_key, by_key_params)) {
		kfree(peer);
		return NULL;
	}
	return peer;
}

/* Finds or makes the peer for a flow. Returns NULL if there is no memory. */
struct softroce_peer *softroce_peer_get(struct softroce_peers *peers,
					const struct powercc_flow *flow)
{
	const struct softroce_peer_key key = {
		.local = flow->path.local,
		.remote = flow->path.remote,
		.dscp = flow->path.dscp,
		.weight = flow->params.weight,
	};
	struct softroce_peer *peer = NULL;

	spin_lock_bh(&peers->lock);
	if (powercc_may_share(&flow->params))
		peer = rhashtable_lookup(&peers->by_key, &key, by_key_params);
	if (!peer) {
		peer = create_peer(peers, flow, &key);
	} else if (!peer->flows) {
		list_del_init(&peer->unused);
		peers->unused_count--;
	}
	if (peer)
		peer->flows++;
	spin_unlock_bh(&peers->lock);
	return peer;
}

/* The flow's sender has left the peer. The peer stays valid until the caller leaves RCU. */
void softroce_peer_put(struct softroce_peer *peer)
{
	struct softroce_peers *peers = peer->table;

	spin_lock_bh(&peers->lock);
	if (!--peer->flows) {
		peer->released = jiffies;
		if (peer->listed)
			list_add_tail(&peer->unused, &peers->unused);
		else
			list_add(&peer->unused, &peers->unused);
		peers->unused_count++;
		queue_delayed_work(system_dfl_wq, &peers->forget, POWERCC_FORGET_PERIOD);
	}
	spin_unlock_bh(&peers->lock);
}

static bool is_worth_keeping(const struct softroce_peer *peer)
{
	return peer->listed && peer->table->unused_count <= POWERCC_UNUSED_PEERS_MAX &&
	       time_before(jiffies, peer->released + POWERCC_PEER_MEMORY);
}

static struct softroce_peer *take_unused(struct softroce_peers *peers, bool all)
{
	struct softroce_peer *peer;

	spin_lock_bh(&peers->lock);
	peer = list_first_entry_or_null(&peers->unused, struct softroce_peer, unused);
	if (peer && !all && is_worth_keeping(peer)) {
		queue_delayed_work(system_dfl_wq, &peers->forget, POWERCC_FORGET_PERIOD);
		peer = NULL;
	} else if (peer) {
		list_del(&peer->unused);
		peers->unused_count--;
		if (peer->listed)
			rhashtable_remove_fast(&peers->by_key, &peer->by_key, by_key_params);
	}
	spin_unlock_bh(&peers->lock);
	return peer;
}

static void free_unused(struct softroce_peers *peers, bool all)
{
	struct softroce_peer *peer;

	while ((peer = take_unused(peers, all))) {
		/* No flow waits for a turn, so nothing starts the timer again. */
		hrtimer_cancel(&peer->timer);
		kfree_rcu(peer, rcu);
		cond_resched();
	}
}

static void forget_old(struct work_struct *work)
{
	free_unused(container_of(work, struct softroce_peers, forget.work), false);
}

/* Frees every peer that has no flow. May sleep. */
void softroce_peers_forget(struct softroce_peers *peers)
{
	free_unused(peers, true);
}

int softroce_peers_init(struct softroce_peers *peers, softroce_turn_fn *give_turn)
{
	spin_lock_init(&peers->lock);
	INIT_LIST_HEAD(&peers->unused);
	INIT_DELAYED_WORK(&peers->forget, forget_old);
	peers->give_turn = give_turn;
	return rhashtable_init(&peers->by_key, &by_key_params);
}

/* No flow is left. */
void softroce_peers_destroy(struct softroce_peers *peers)
{
	cancel_delayed_work_sync(&peers->forget);
	softroce_peers_forget(peers);
	rhashtable_destroy(&peers->by_key);
}
