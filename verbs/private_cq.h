/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The CQs on which segments complete. They are the library's own, as the program's have no room for
 * segments and would raise events for them. Many QPs share one, so a poll does not grow with the QPs.
 */
#ifndef VERBS_PRIVATE_CQ_H
#define VERBS_PRIVATE_CQ_H

#include <infiniband/verbs.h>

#include "nic_clock.h"

struct context;

/* It lasts as long as its context. */
struct private_cq {
	struct private_cq *next;
	struct ibv_cq *verbs;
	u32 room; /* entries that no QP has reserved */
	u32 segments; /* in flight */
	bool armed;
};

/* All zeroes is none. */
struct private_cqs {
	struct private_cq *first;
	struct ibv_comp_channel *channel;
	struct nic_clock clock; /* if it runs, the CQs are extended ones with timestamps */
	u32 entries_max;
	u32 unarmed;
};

/* Before any other function. Returns 0 or an errno. */
int private_cqs_open(struct context *context);
void private_cqs_free(struct context *context);

/* One with room for so many more segments, or NULL. */
struct private_cq *private_cq_reserve(struct context *context, u32 entries);

static inline void private_cq_release(struct private_cq *cq, u32 entries)
{
	cq->room += entries;
}

/* As ibv_poll_cq(), for CQs with timestamps. */
int private_cq_poll_stamped(struct private_cq *cq, int most, struct ibv_wc *wcs, u64 *ticks);

/* The next completion of each will make the channel readable. */
void private_cqs_arm(struct context *context);

/* Takes one event from the channel, if there is one. */
void private_cqs_take_event(struct context *context);

/* Another process may have taken their events. */
void private_cqs_disarm(struct private_cqs *cqs);

#endif
