/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The peers that a pacer's QPs send to, and the order in which they are due. */
#ifndef VERBS_PEER_H
#define VERBS_PEER_H

#include <settings/qp_settings.h>
#include <transport/scheduler.h>

/* QPs with the same key share a law. No padding: two are the same if their bytes are. */
struct peer_key {
	u8 gid[POWERCC_ADDRESS_BYTES];
	u32 only_qpn; /* not 0 for a QP that has a law of its own */
	u32 weight;
	u16 lid;
	u16 mtu;
	u8 port;
	u8 service_level;
	u8 dscp;
	bool observed;
};

/* It lives as long as it has QPs. */
struct peer {
	struct peer_key key;
	struct powercc_scheduler scheduler;
	u32 qp_count;
	u32 place; /* in the heap, from 1; or 0 if none of its QPs waits */
	u64 due_ns;

	/* How long QPs have waited for the window, up to @full_since_ns if that is not 0. */
	u64 window_ns;
	u64 full_since_ns;
};

struct peers {
	void *by_key; /* for tsearch() */
	struct peer **heap; /* by due time, with room for all */
	u32 room;
	u32 count;
	u32 waiting;
	struct peer none; /* of the QPs that are not connected; it holds nothing back */
};

/* Returns 0 or ENOMEM. */
int peers_init(struct peers *peers);
void peers_free(struct peers *peers);

/* @params and @capped are for a new one. Without the memory for that, this returns &@peers->none. */
struct peer *peer_get(struct peers *peers, const struct peer_key *key,
		      const struct powercc_params *params, bool capped);
void peer_put(struct peers *peers, struct peer *peer);

/* After its ring, its rate or its window may have changed. */
void peer_reschedule(struct peers *peers, struct peer *peer, u64 now_ns);

/* The one that is due first, or NULL. */
static inline struct peer *peers_first(const struct peers *peers)
{
	return peers->waiting ? peers->heap[1] : NULL;
}

static inline u64 peer_window_ns(const struct peer *peer, u64 now_ns)
{
	return peer->window_ns + (peer->full_since_ns ? now_ns - peer->full_since_ns : 0);
}

#endif
