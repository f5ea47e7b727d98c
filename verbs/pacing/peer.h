/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The peers that a pacer's QPs send to, and the order in which they are due. */
#ifndef VERBS_PEER_H
#define VERBS_PEER_H

#include <settings/qp_settings.h>
#include <transport/segmenter.h>

/* QPs with the same key share a law for each direction. No padding: two are the same if their bytes are. */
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

/* A time at which a lane's next segment may leave, or a QP's cap lets it have a turn again. */
struct deadline {
	u64 due_ns;
	u32 place; /* in the heap, from 1; or 0 if it is not set */
	bool is_lane;
};

/* One direction of the path to a peer. */
struct lane {
	struct powercc_segmenter segmenter;
	struct deadline deadline;

	/* How long QPs have waited for the window, up to @full_since_ns if it is @full. */
	u64 window_ns;
	u64 full_since_ns;
	bool full;
};

/* It lives as long as it has QPs. */
struct peer {
	struct peer_key key;
	u32 qp_count;
	u32 whole_reads; /* its QPs' segments in flight with SEGMENT_DELAYS_ACKS */
	struct lane lanes[POWERCC_DIRECTIONS];
};

struct peers {
	void *by_key; /* for tsearch() */
	struct deadline **heap; /* by due time, with room for all */
	u32 room;
	u32 qp_count; /* of all but @none */
	u32 deadlines;
	struct peer none; /* of the QPs that are not connected; it holds nothing back */
};

/* Returns 0 or ENOMEM. */
int peers_init(struct peers *peers);
void peers_free(struct peers *peers);

/*
 * For one more QP. @params and @exact are for a new peer, as in powercc_segmenter_init(). Without
 * memory, this returns &@peers->none.
 */
struct peer *peer_get(struct peers *peers, const struct peer_key *key,
		      const struct powercc_params *params, bool exact);
void peer_put(struct peers *peers, struct peer *peer);

/* U64_MAX clears it. */
void deadline_set(struct peers *peers, struct deadline *deadline, u64 due_ns);

/* After its ring, its rate or its window may have changed. */
void lane_reschedule(struct peers *peers, struct lane *lane, u64 now_ns);

/* The one that is due first, or NULL. */
static inline struct deadline *peers_first(const struct peers *peers)
{
	return peers->deadlines ? peers->heap[1] : NULL;
}

static inline u64 lane_window_ns(const struct lane *lane, u64 now_ns)
{
	return lane->window_ns + (lane->full ? now_ns - lane->full_since_ns : 0);
}

#endif
