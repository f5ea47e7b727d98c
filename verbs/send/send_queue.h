/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's requests, from the program's post to the NIC. segments.h has the way back.
 *
 *	the program -> requests that wait -> segments at the NIC
 *	           '---- on a free path ----'
 *
 * A request that is not cut is one segment. The caller holds the pacer's lock.
 */
#ifndef VERBS_SEND_QUEUE_H
#define VERBS_SEND_QUEUE_H

#include "../pacing/peer.h"
#include "request.h"

struct qp;

struct send_queue {
	struct powercc_stream stream;
	struct deadline cap_deadline;
	enum powercc_direction direction; /* of @first, or of the last request that has waited */
	struct request *first; /* of those that wait */
	struct request **end;
	u32 held; /* their number */
	u32 requests; /* that have been accepted, and have not completed */

	/* A ring of the segments in flight, of which there are at most @cap.max_send_wr. */
	struct segment *segments;
	struct clocked_segment *clocked; /* in the same places */
	u32 mask;
	u32 head;
	u32 tail;
	u32 signalled_end; /* after the last one that will complete */
	u32 hidden; /* those that will, and that the program will not see */

	/* Of READs and atomics, for each of which the responder has to keep a place. */
	u32 read_segments; /* in flight */
	u32 read_requests; /* as @requests */
	u32 read_requests_peak;
	u32 max_rd_atomic;

	struct ibv_qp_cap cap; /* as the provider has given it */
	struct ibv_sge *sges; /* for the segment that is being cut */
	unsigned int signal_all; /* IBV_SEND_SIGNALED or 0 */
	u32 opcodes; /* a bit for each that the provider is known to take */
	u32 lenient_opcodes; /* the same, with flags that they have no use for */

	bool paused;
	bool blocked; /* the provider has refused @first, and is asked again after a completion */
	bool refused; /* it has done so for good */
	bool failed; /* the library flushes all requests by itself */
	bool reported; /* the oldest request has had its error */

	/* While requests wait: since when, and their lane's window_ns then. */
	u64 held_since_ns;
	u64 lane_window_ns;
};

/* Whether a completion is sure to come, and to make the library look at the QP again. */
static inline bool send_queue_awaits_completion(const struct send_queue *sq)
{
	return sq->signalled_end - sq->head - 1 < sq->tail - sq->head;
}

/* Returns 0 or ENOMEM, and either way @sq is to be freed. */
int send_queue_init(struct send_queue *sq, const struct ibv_qp_cap *cap, bool signal_all);
void send_queue_free(struct send_queue *sq);

/* As ibv_post_send(), but it posts nothing unless there is room for @least requests. */
int send_queue_post(struct qp *qp, struct ibv_send_wr *wr, u32 least, struct ibv_send_wr **bad);

/* Sends one segment of the QP whose turn it is. */
void send_queue_release(struct lane *lane);

/* Sends the rest of the first @count requests that wait, without pacing, as far as they fit. */
void send_queue_hurry(struct qp *qp, u32 count);

/* Puts the QP into the ring for its first request, or takes it out, after anything that may have changed. */
void send_queue_update(struct qp *qp);

void send_queue_drop_first(struct qp *qp);

void send_queue_move(struct qp *qp, struct peer *peer);

/* Limits the QP to @rate_bps if it is to be @capped. */
void send_queue_cap(struct qp *qp, bool capped, u64 rate_bps);

/* Brings the QP's times of holding up to @now_ns. */
void send_queue_account(struct qp *qp, u64 now_ns);

#endif
