/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's requests, from the program's post to their completion.
 *
 *	the program -> requests that wait -> segments at the NIC -> the program's CQ
 *	           '---- on a free path ----'
 *
 * Every segment is signalled, and its wr_id is the library's. The caller holds the context's lock.
 */
#ifndef VERBS_SEND_QUEUE_H
#define VERBS_SEND_QUEUE_H

#include "peer.h"
#include "request.h"

#define SEND_QUEUE_SLOT_BITS 12
#define SEND_QUEUE_SLOTS_MAX (1U << SEND_QUEUE_SLOT_BITS)

struct context;
struct qp;

struct send_queue {
	struct powercc_queue turn;
	struct request *first; /* of those that wait */
	struct request **end;
	u32 held; /* their number */
	u32 requests; /* that have been accepted, and have not completed */
	u32 number; /* of the request that the next segment is of */

	/* A ring of the segments in flight, of which there are at most @slots. */
	struct segment *segments;
	u32 mask;
	u32 head;
	u32 tail;
	u32 slots;
	u32 reads; /* segments in flight that count against @reads_max */
	u32 reads_max;

	struct ibv_qp_cap cap; /* as promised to the program */
	struct ibv_sge *sges; /* for the segment that is being cut */
	unsigned int signal_all; /* IBV_SEND_SIGNALED or 0 */

	bool paused;
	bool failed; /* what waits is flushed when the NIC has flushed its part */
	bool refused; /* the provider would not take the next segment of @first */
	bool reported; /* the request @reported_number has had its error */
	u32 reported_number;

	/* While requests wait: since when, and the peer's window_ns then. */
	u64 held_since_ns;
	u64 peer_window_ns;
};

/* @sq->slots is set. Returns 0 or ENOMEM. */
int send_queue_init(struct send_queue *sq, const struct ibv_qp_cap *cap, bool signal_all);
void send_queue_free(struct send_queue *sq);

/* Whether so many more requests fit. */
bool send_queue_has_room(struct qp *qp, u32 count);

/* Takes a request that fits. Returns 0 or the error for ibv_post_send(). Call engine_run() if it waits. */
int send_queue_post(struct qp *qp, const struct ibv_send_wr *wr);

/* Sends one segment of the QP whose turn it is. */
void send_queue_release(struct peer *peer);

/* Completions from a private CQ, with their timestamps or NULL. */
void send_queue_complete(struct context *context, const struct ibv_wc *wcs, const u64 *ticks,
			 int count);

void send_queue_pause(struct qp *qp, bool paused);

/* The QP is in the error state. */
void send_queue_fail(struct qp *qp);

/* Drops all requests and segments without a completion, as a reset does. */
void send_queue_clear(struct qp *qp);

void send_queue_move(struct qp *qp, struct peer *peer);

/* Brings the QP's times of holding up to @now_ns. */
void send_queue_account(struct qp *qp, u64 now_ns);

u64 send_queue_inflight_bytes(const struct send_queue *sq);

#endif
