/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef SOFTROCE_PEER_H
#define SOFTROCE_PEER_H

#include <linux/hrtimer.h>
#include <linux/rhashtable-types.h>
#include <linux/workqueue.h>

#include <transport/sender.h>

#include "core/flow.h"

/* Flows share a peer if all of this is the same. Another DSCP may mean another queue. */
struct softroce_peer_key {
	struct in6_addr local;
	struct in6_addr remote;
	u16 dscp;
	u16 weight;
};

/* Gives a sender its turn. Runs under RCU, with no lock held. */
typedef void softroce_turn_fn(struct powercc_sender *sender);

/**
 * struct softroce_peer - the flows to one address that share a law for each direction
 * @lock: Guards the next six, and the senders of the flows. Nests inside a flow's lock.
 * @controls: What operators see of the laws, by direction.
 * @pacers: The rate, the window, and the flows that wait for their turn, by direction.
 * @timer: Gives those flows their turns.
 * @timer_ns: When @timer fires; U64_MAX if it is off, and 0 while it runs.
 * @generation: Of the config that the laws' settings came from.
 * @path_changes: That of the same config.
 * @table: The port's peers. Its lock guards the next four. Constant.
 * @flows: How many flows use the peer.
 * @released: When the last of them left, in jiffies.
 * @unused: In the table's list while no flow uses the peer.
 * @by_key: In the table, if @listed.
 * @listed: Other flows may find it. If not, it is one flow's own. Constant.
 * @key: Constant.
 * @rcu: Frees it.
 *
 * The table owns it.
 */
struct softroce_peer {
	spinlock_t lock; /* see above */
	struct powercc_control controls[POWERCC_DIRECTIONS];
	struct powercc_pacer pacers[POWERCC_DIRECTIONS];
	struct hrtimer timer;
	u64 timer_ns;
	u32 generation;
	u8 path_changes;

	bool listed;
	unsigned int flows;
	struct softroce_peers *table;
	unsigned long released;
	struct list_head unused;
	struct rhash_head by_key;
	struct softroce_peer_key key;
	struct rcu_head rcu;
};

/**
 * struct softroce_peers - a port's peers
 * @lock: Guards the next three. Nests inside a flow's lock.
 * @by_key: Those that flows may share.
 * @unused: Those with no flow, the next to be forgotten first.
 * @unused_count: How many those are.
 * @forget: Frees them when they are old.
 * @give_turn: Constant.
 */
struct softroce_peers {
	spinlock_t lock; /* see above */
	struct rhashtable by_key;
	struct list_head unused;
	unsigned int unused_count;
	struct delayed_work forget;
	softroce_turn_fn *give_turn;
};

int softroce_peers_init(struct softroce_peers *peers, softroce_turn_fn *give_turn);
void softroce_peers_forget(struct softroce_peers *peers);
void softroce_peers_destroy(struct softroce_peers *peers);

/* These run under RCU. */
struct softroce_peer *softroce_peer_get(struct softroce_peers *peers,
					const struct powercc_flow *flow);
void softroce_peer_put(struct softroce_peer *peer);
bool softroce_peer_suits(const struct softroce_peer *peer, const struct powercc_flow *flow);
bool softroce_peer_configure(struct softroce_peer *peer, const struct powercc_flow *flow);

/* The flow's lock is held, so bottom halves are off. */
static inline void softroce_peer_lock(struct softroce_peer *peer) __acquires(&peer->lock)
{
	spin_lock(&peer->lock);
}

void softroce_peer_unlock(struct softroce_peer *peer) __releases(&peer->lock);

#endif
