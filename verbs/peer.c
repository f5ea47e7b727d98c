// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <search.h>
#include <stdlib.h>

#include "peer.h"

/* Any will do where nothing is cut. */
#define USUAL_MTU 1024

/* Place 0 is unused, and the peer "none" needs one too. */
static int reserve_heap(struct peers *peers, u32 count)
{
	struct peer **heap;

	if (count + 2 <= peers->room)
		return 0;
	heap = reallocarray(peers->heap, 2 * ((size_t)count + 2), sizeof(struct peer *));
	if (!heap)
		return ENOMEM;
	peers->heap = heap;
	peers->room = 2 * (count + 2);
	return 0;
}

int peers_init(struct peers *peers)
{
	struct powercc_params params;

	powercc_profile_defaults(&params, POWERCC_PROFILE_ADAPTIVE, POWERCC_RATE_MAX_BPS);
	params.observe_only = true;
	*peers = (struct peers){};
	powercc_scheduler_init(&peers->none.scheduler, &params, USUAL_MTU, false);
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
				const struct powercc_params *params, bool capped)
{
	struct peer *peer = reserve_heap(peers, peers->count + 1) ? NULL : calloc(1, sizeof(*peer));

	if (!peer)
		return NULL;
	peer->key = *key;
	if (!tsearch(peer, &peers->by_key, compare_keys)) {
		free(peer);
		return NULL;
	}
	powercc_scheduler_init(&peer->scheduler, params, key->mtu, capped);
	peers->count++;
	return peer;
}

struct peer *peer_get(struct peers *peers, const struct peer_key *key,
		      const struct powercc_params *params, bool capped)
{
	struct peer **found = tfind(key, &peers->by_key, compare_keys);
	struct peer *peer = found ? *found : peer_create(peers, key, params, capped);

	if (!peer)
		return &peers->none;
	peer->qp_count++;
	return peer;
}

void peer_put(struct peers *peers, struct peer *peer)
{
	if (peer == &peers->none)
		return;

	if (--peer->qp_count)
		return;
	tdelete(peer, &peers->by_key, compare_keys);
	peers->count--;
	free(peer);
}

static void put_at(struct peers *peers, u32 place, struct peer *peer)
{
	peers->heap[place] = peer;
	peer->place = place;
}

/* Finds a place for @peer, from the vacant @place. */
static void sift(struct peers *peers, u32 place, struct peer *peer)
{
	struct peer **heap = peers->heap;

	for (; place > 1 && heap[place / 2]->due_ns > peer->due_ns; place /= 2)
		put_at(peers, place, heap[place / 2]);

	for (u32 child = 2 * place; child <= peers->waiting; place = child, child *= 2) {
		if (child < peers->waiting && heap[child + 1]->due_ns < heap[child]->due_ns)
			child++;
		if (heap[child]->due_ns >= peer->due_ns)
			break;
		put_at(peers, place, heap[child]);
	}
	put_at(peers, place, peer);
}

void peer_reschedule(struct peers *peers, struct peer *peer, u64 now_ns)
{
	const struct powercc_scheduler *scheduler = &peer->scheduler;

	peer->window_ns = peer_window_ns(peer, now_ns);
	peer->full_since_ns =
		scheduler->first && !powercc_scheduler_window_open(scheduler) ? now_ns : 0;

	if (scheduler->first) {
		peer->due_ns = powercc_scheduler_due_ns(scheduler);
		sift(peers, peer->place ?: ++peers->waiting, peer);
	} else if (peer->place) {
		struct peer *last = peers->heap[peers->waiting--];

		if (last != peer)
			sift(peers, peer->place, last);
		peer->place = 0;
	}
}
