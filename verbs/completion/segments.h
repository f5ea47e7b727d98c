/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A QP's segments, from the NIC to the program's completions. Each has a wr_id of the library's, and
 * a completion stands for the unsignalled segments before it too. The caller holds the pacer's lock.
 *
 * Providers differ in what they flush after an error, and in when. So at the first error the library
 * flushes the rest by itself, and drops whatever comes for it later.
 */
#ifndef VERBS_SEGMENTS_H
#define VERBS_SEGMENTS_H

#include "../objects/cq.h"

/* Makes the library's wr_ids differ from addresses and from small numbers. */
#define SEGMENT_ID_MASK 0xd3a96c5b7e1f2480ULL

enum segment_flags {
	SEGMENT_SIGNALLED = 1 << 0,
	SEGMENT_READS = 1 << 1, /* request_takes_read_slot() */
	SEGMENT_CLOCKED = 1 << 2, /* it has not just passed, so it has a struct clocked_segment */

	/* Only a clocked one has these. */
	SEGMENT_LEADS = 1 << 3, /* it is not its request's last */
	SEGMENT_HIDDEN = 1 << 4, /* signalled, but not for the program */
	SEGMENT_STAMPED = 1 << 5, /* timed by the NIC's clock */
	SEGMENT_DELAYS_ACKS = 1 << 6, /* a long READ that cannot be cut; it is signalled */
};

/* Small, as most small requests need no more. */
struct segment {
	u64 wr_id; /* the request's */
	u32 bytes;
	u16 opcode; /* the request's */
	u16 flags;
};

struct clocked_segment {
	struct powercc_segment paced;
	u32 request_bytes;
};

/* @number counts the QP's segments. */
static inline u64 segment_id(u32 qp_index, u32 number)
{
	return ((u64)qp_index << 32 | number) ^ SEGMENT_ID_MASK;
}

/* Removes the library's own from @count completions, and returns how many are left. @extras may be NULL. */
int segments_complete(struct cq *cq, struct ibv_wc *wcs, struct completion_extras *extras,
		      int count);

/* The QP is in the error state. Call segments_flush() once its earlier completions are in their place. */
void segments_fail(struct qp *qp);
void segments_flush(struct cq *cq);

/* Takes back the last segment, which the provider has not taken. */
void segments_undo(struct qp *qp);

/* Drops all requests and segments without a completion, as a reset does. */
void segments_clear(struct qp *qp);

/* The QP's peer is not to wait for the segments in flight. */
void segments_disown(struct qp *qp);

/* Whether one of those in flight is only a part of its request. */
bool segments_has_cut(const struct qp *qp);

u64 segments_inflight_bytes(const struct qp *qp);

#endif
