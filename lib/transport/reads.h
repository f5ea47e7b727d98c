/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Asks for a large READ in pieces, so that its responses do not come as one burst. Each piece is a
 * READ of its own on the wire, with the PSNs that its responses would have had. Soft-RoCE takes them
 * for the responses to the whole READ.
 *
 * After a loss it asks for the rest of that READ again, and three rules keep this working:
 *
 * - The responder repeats only what lies within one earlier request. So the latest requests are
 *   listed, and a repeat is cut at the same places.
 * - For the same reason, a READ is cut only if it is certain never to have left whole.
 * - The responder remembers only its latest READs and atomics, and nothing tells how many. So no
 *   more are in flight, counted from the first missing response, than the application itself has
 *   outstanding or the responder has proved to remember. The proof is a depth probe: a repeat of
 *   one packet that has arrived already.
 *
 * An atomic or a FLUSH takes a place at the responder too, and counts as a READ of no bytes.
 */
#ifndef POWERCC_READS_H
#define POWERCC_READS_H

#include "pacer.h"

/* A READ that cannot be cut is paced up to this size: any buffer takes so much at once. */
#define POWERCC_WHOLE_READ_BYTES 16384U

/* How many requests are listed: the highest max_rd_atomic of Soft-RoCE. A power of two. */
#define POWERCC_PIECES_LISTED 128U

/* Soft-RoCE builds no request that is further ahead of the first PSN that it may ask for again. */
#define POWERCC_UNACKED_PSNS_MAX 128U

/* A request that has left. A whole READ is a piece that @begins it, and has no @later_psns. */
struct powercc_piece {
	u64 seq;
	u32 psns;
	u32 later_psns : 24;
	u32 begins : 1;
	u32 atomic : 1;
	u32 uncuttable : 1;
};

/**
 * struct powercc_reads - a QP's READs, and how far they have been answered
 * @pieces: A ring of POWERCC_PIECES_LISTED. The owner provides it before the first READ.
 * @asked: How many pieces have left. Repeats do not count.
 * @answered: How many of them have had all their responses, in order.
 * @first_seq: The list knows nothing of what came before this.
 * @known_seq: A request before this may have left before the list began.
 * @built_seq: The end of the furthest READ that the QP has built.
 * @arrived_seq: The QP has had all responses before this.
 * @seen_seq: The end of the furthest response that the QP has been given.
 * @cut_end: Until @arrived_seq is here, the responder would ignore the QP's own repeat.
 * @probe_seq: The response that the depth probe has asked for.
 * @probe_asked: @asked when that probe left.
 * @outstanding: How many READs the QP has built and not completed.
 * @mtu: The payload of a full packet. Constant.
 * @max_depth: The QP's max_rd_atomic. Constant.
 * @proven_depth: How many requests the responder is known to remember.
 * @probe_depth: How many the probe would prove, or 0 if none is under way.
 * @probe_failed: The last probe had no answer.
 *
 * Its owner serialises all calls.
 */
struct powercc_reads {
	struct powercc_piece *pieces;
	u64 asked;
	u64 answered;
	u64 first_seq;
	u64 known_seq;
	u64 built_seq;
	u64 arrived_seq;
	u64 seen_seq;
	u64 cut_end;
	u64 probe_seq;
	u64 probe_asked;
	u16 outstanding;
	u16 mtu;
	u8 max_depth;
	u8 proven_depth;
	u8 probe_depth;
	bool probe_failed;
};

/* A READ, or what is left of one. */
struct powercc_read {
	u64 seq;
	u32 bytes;
	bool atomic;
};

/* What the next request for a READ is to be. */
struct powercc_ask {
	u32 bytes;
	bool waits; /* none may leave until more responses have come */
	bool uncuttable; /* it is whole because it has to be */
};

static inline u32 powercc_read_psns(const struct powercc_reads *reads, u32 bytes)
{
	return bytes ? (bytes - 1) / reads->mtu + 1 : 1;
}

/* Whether the QP cannot do without the list, because it may yet ask again for what was cut. */
static inline bool powercc_reads_has_cuts(const struct powercc_reads *reads)
{
	return reads->arrived_seq < reads->cut_end;
}

static inline struct powercc_piece *powercc_reads_piece(const struct powercc_reads *reads,
							u64 number)
{
	return &reads->pieces[number % POWERCC_PIECES_LISTED];
}

/* The first piece that lacks a response, or NULL. */
static inline const struct powercc_piece *powercc_reads_awaited(const struct powercc_reads *reads)
{
	return reads->answered < reads->asked ? powercc_reads_piece(reads, reads->answered) : NULL;
}

/* For a flow whose first request has @seq. If @is_first, the connection has had none before. */
void powercc_reads_init(struct powercc_reads *reads, u64 seq, bool is_first, u32 mtu,
			u32 max_depth);

/* The QP has built a READ, for the first time or again. Without @pieces, it stays unlisted. */
void powercc_reads_built(struct powercc_reads *reads, struct powercc_read read);

/* The QP has gone back to @seq. */
void powercc_reads_rewind(struct powercc_reads *reads, u64 seq);

/* How many of @read's first PSNs, or more than it has, need not be asked for any more. */
u64 powercc_reads_answered_psns(const struct powercc_reads *reads, struct powercc_read read);

/* The size of a new piece that suits the rate and the window of @pacer. */
u32 powercc_reads_piece_bytes(const struct powercc_reads *reads, const struct powercc_pacer *pacer);

/* A new piece gets about @piece_bytes. With 0, the READ is cut only where it has been before. */
struct powercc_ask powercc_reads_next(const struct powercc_reads *reads, struct powercc_read read,
				      u32 piece_bytes);

/*
 * Returns the one response of @read's earlier pieces that a depth probe is to ask for now, or 0.
 * The next piece has to follow, so that the READ and its memory region outlive the probe.
 */
u64 powercc_reads_probe(struct powercc_reads *reads, struct powercc_read read,
			const struct powercc_pacer *pacer);

/* Whether a probe may yet allow more pieces in flight. */
bool powercc_reads_may_deepen(const struct powercc_reads *reads);

void powercc_reads_asked(struct powercc_reads *reads, struct powercc_read read,
			 struct powercc_ask ask);

/* The listed piece that has @seq, or NULL. */
const struct powercc_piece *powercc_reads_find(const struct powercc_reads *reads, u64 seq);

/* The first missing response, or U64_MAX. */
u64 powercc_reads_awaited_seq(const struct powercc_reads *reads);

/* The QP has been given the response at @seq, which it has taken if it came @in_order. */
void powercc_reads_respond(struct powercc_reads *reads, u64 seq, bool in_order);

#endif
