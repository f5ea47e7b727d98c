/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Asks for a large READ in pieces, so that its responses do not come as one burst. Each piece is a
 * READ of its own on the wire, with the PSNs that its responses would have had. Soft-RoCE takes them
 * for the responses to the whole READ.
 *
 * After a loss it asks for the rest of that READ again, and three rules keep this working:
 *
 * - The responder repeats only what lies within one earlier request. So the rest of a READ that was
 *   cut is cut at the same places, which are counted back from its end.
 * - The responder would begin a repeated piece of a whole READ with a middle packet, and that fails
 *   the QP. So a READ is cut only if it is certain never to have left whole.
 * - The responder remembers only its latest READs and atomics. So a READ is cut only if all requests
 *   that may yet be repeated, and the pieces, are no more than that.
 */
#ifndef POWERCC_READS_H
#define POWERCC_READS_H

#include <util/types.h>

/*
 * No READ up to this size is cut. Longer bursts keep a queue that starves flows of single packets,
 * and shorter ones cost a tenth of the throughput where the CPU is the limit.
 */
#define POWERCC_PIECE_BYTES 8192U

/* The longest piece: a multiple of every MTU, and about what a new flow may send at once. */
#define POWERCC_LONG_PIECE_BYTES 16384U

/* How many READs and atomics the responder has to remember. Soft-RoCE offers as many. */
#define POWERCC_RESPONDER_RESOURCES 128U

/* Soft-RoCE builds no request that is further ahead of the first PSN that it may ask for again. */
#define POWERCC_UNACKED_PSNS_MAX 128U

/**
 * struct powercc_reads - which of a QP's READs are cut
 * @cut_start: READs that end after this, and no later than @cut_end, are cut.
 * @cut_end: 0 if none that was cut can be asked for again.
 * @known_seq: A request before this may have left before the flow began.
 * @busy_seq: Runs ahead of the PSNs as long as READs and atomics come close together.
 * @whole_seq: The furthest large READ that has left whole.
 * @whole_bytes: Its size. The MTU may not have been known to tell where it ends.
 * @open: No large READ has left whole since @cut_end, which may therefore move on.
 *
 * Its owner serialises all calls.
 */
struct powercc_reads {
	u64 cut_start;
	u64 cut_end;
	u64 known_seq;
	u64 busy_seq;
	u64 whole_seq;
	u32 whole_bytes;
	bool open;
};

/* A READ, or what is left of one. @mtu is 0 if it is unknown. */
struct powercc_read {
	u64 seq;
	u32 bytes;
	u32 mtu;
};

/* How many PSNs it takes. Until the MTU is known, a READ counts as one response. */
static inline u32 powercc_read_psns(struct powercc_read read)
{
	return read.bytes && read.mtu ? (read.bytes - 1) / read.mtu + 1 : 1;
}

/* For a flow whose first request has @seq. */
void powercc_reads_init(struct powercc_reads *reads, u64 seq);

/* The QP had been answered up to @seq before it built that request, so it is not retransmitting. */
void powercc_reads_caught_up(struct powercc_reads *reads, u64 seq);

/* How much of @read the next request is to ask for. Unless @may_cut, only as much is cut as must be. */
u32 powercc_reads_piece_bytes(const struct powercc_reads *reads, struct powercc_read read,
			      bool may_cut);

/* A request for the first @piece_bytes of @read has left. */
void powercc_reads_asked(struct powercc_reads *reads, struct powercc_read read, u32 piece_bytes);

/* Any request has left for the first time. The responder remembers it if it @needs_response. */
void powercc_reads_advance(struct powercc_reads *reads, u64 seq, bool needs_response);

#endif
