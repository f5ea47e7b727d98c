// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <search.h>
#include <stdlib.h>

#include "peer.h"

/* Any will do where nothing is cut. */
#define USUAL_MTU 1024

/* Each QP may have a deadline and a peer of its own. Place 0 is unused, and "none" has lanes too. */
static int reserve_heap(struct peers *peers, u32 qps)
{
	size_t places = ((size_t)qps + 1) * (1 + POWERCC_DIRECTIONS);
	struct deadline **heap;

	if (places <= peers->room)
		return 0;
	heap = reallocarray(peers->heap, 2 * places, sizeof(struct deadline *));
	if (!heap)
		return ENOMEM;
	peers->heap = heap;
	peers->room = 2 * places;
	return 0;
}

static void init_lanes(struct peer *peer, const struct powercc_params *params, u32 mtu, bool exact)
{
	for (int way = 0; way < POWERCC_DIRECTIONS; way++) {
		powercc_segmenter_init(&peer->lanes[way].segmenter, way, params, mtu, exact);
		peer->lanes[way].deadline.is_lane = true;
	}
}

int peers_init(struct peers *peers)
{
	struct powercc_params params;

	powercc_profile_defaults(&params, POWERCC_PROFILE_ADAPTIVE, POWERCC_RATE_MAX_BPS);
	params.observe_only = true;
	*peers = (struct peers){ .none.key.observed = true };
	init_lanes(&peers->none, &params, USUAL_MTU, false);
	return reserve_heap(peers, 0);
}

void peers_free(struct peers *peers)
{
	free(peers->heap);
}

static int compare_keys(const void *left, const void *right)
{
	return memcmp(left, right, sizeof(struct peer_key));
}

static struct peer *peer_create(struct peers *peers, const struct peer_key *key,
				const struct powercc_params *params, bool exact)
{
	struct peer *peer = calloc(1, sizeof(*peer));

	if (!peer)
		return NULL;
	peer->key = *key;
	if (!tsearch(peer, &peers->by_key, compare_keys)) {
		free(peer);
		return NULL;
	}
	init_lanes(peer, params, key->mtu, exact);
	return peer;
}

struct peer *peer_get(struct peers *peers, const struct peer_key *key,
		      const struct powercc_params *params, bool exact)
{
	struct peer **found = tfind(key, &peers->by_key, compare_keys);
	struct peer *peer = NULL;

	if (!reserve_heap(peers, peers->qp_count + 1))
		peer = found ? *found : peer_create(peers, key, params, exact);
	if (!peer)
		return &peers->none;
	peer->qp_count++;
	peers->qp_count++;
	return peer;
}

void peer_put(struct peers *peers, struct peer *peer)
{
	if (peer == &peers->none)
		return;

	peers->qp_count--;
	if (--peer->qp_count)
		return;
	tdelete(peer, &peers->by_key, compare_keys);
	free(peer);
}

static void put_at(struct peers *peers, u32 place, struct deadline *deadline)
{
	peers->heap[place] = deadline;
	deadline->place = place;
}

/* Finds a place for @deadline, from the vacant @place. */
static void sift(struct peers *peers, u32 place, struct deadline *deadline)
{
	struct deadline **heap = peers->heap;

	for (; place > 1 && heap[place / 2]->due_ns > deadline->due_ns; place /= 2)
		put_at(peers, place, heap[place / 2]);

	for (u32 child = 2 * place; child <= peers->deadlines; place = child, child *= 2) {
		if (child < peers->deadlines && heap[child + 1]->due_ns < heap[child]->due_ns)
			child++;
		if (heap[child]->due_ns >= deadline->due_ns)
			break;
		put_at(peers, place, heap[child]);
	}
	put_at(peers, place, deadline);
}

void deadline_set(struct peers *peers, struct deadline *deadline, u64 due_ns)
{
	deadline->due_ns = due_ns;
	if (due_ns != U64_MAX) {
		sift(peers, deadline->place ?: ++peers->deadlines, deadline);
	} else if (deadline->place) {
		struct deadline *last = peers->heap[peers->deadlines--];

		if (last != deadline)
			sift(peers, deadline->place, last);
		deadline->place = 0;
	}
}

void lane_reschedule(struct peers *peers, struct lane *lane, u64 now_ns)
{
	const struct powercc_pacer *shared = &lane->segmenter.pacer;

	lane->window_ns = lane_window_ns(lane, now_ns);
	lane->full_since_ns = now_ns;
	lane->full = shared->first && !powercc_pacer_window_open(shared);
	deadline_set(peers, &lane->deadline,
		     shared->first ? powercc_pacer_due_ns(shared) : U64_MAX);
}
