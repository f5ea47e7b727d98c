// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "reads.h"

/* A piece has what the rate sends in this time, and so queues no longer than the hosts' jitter. */
#define PIECE_NS POWERCC_SOFT_RTT_FLOOR_NS

/* Shorter pieces would cost small READs a second RTT, and longer ones save no more CPU time. */
#define PIECE_BYTES_MIN 4096U
#define PIECE_BYTES_MAX 32768U

/* Soft-RoCE may still be amid a READ after a reset, and then fails on a piece of one packet. */
#define PIECE_PSNS_MIN 2U

void powercc_reads_init(struct powercc_reads *reads, u64 seq, bool is_first, u32 mtu, u32 max_depth)
{
	*reads = (struct powercc_reads){
		.first_seq = seq,
		.known_seq = is_first ? seq : seq + POWERCC_UNACKED_PSNS_MAX + 1,
		.mtu = mtu,
		.max_depth = powercc_min(max_depth, POWERCC_PIECES_LISTED),
		.proven_depth = 1,
	};
}

static u64 end_of(const struct powercc_piece *piece)
{
	return piece->seq + piece->psns;
}

static u64 oldest(const struct powercc_reads *reads)
{
	return powercc_excess(reads->asked, POWERCC_PIECES_LISTED);
}

static u64 asked_seq(const struct powercc_reads *reads)
{
	return reads->asked ? end_of(powercc_reads_piece(reads, reads->asked - 1)) : 0;
}

/* Empties the list, which has no cuts. Any READ that has been built may have left whole. */
static void begin_again(struct powercc_reads *reads, u64 seq)
{
	reads->known_seq = powercc_max(reads->known_seq, reads->built_seq);
	reads->first_seq = seq;
	reads->built_seq = seq;
	reads->arrived_seq = 0;
	reads->asked = 0;
	reads->answered = 0;
	reads->outstanding = 0;
}

void powercc_reads_built(struct powercc_reads *reads, struct powercc_read read)
{
	if (read.seq < reads->built_seq)
		return;

	reads->built_seq = read.seq + powercc_read_psns(reads, read.bytes);
	reads->outstanding++;
	if (!reads->pieces) {
		begin_again(reads, reads->built_seq);
		/* The QP may go back to it for as long as it builds no request that is far ahead. */
		reads->known_seq += POWERCC_UNACKED_PSNS_MAX + 1;
	}
}

static void set_arrived(struct powercc_reads *reads, u64 seq)
{
	const struct powercc_piece *piece;

	while (reads->answered > oldest(reads)) {
		piece = powercc_reads_piece(reads, reads->answered - 1);
		if (end_of(piece) <= seq)
			break;
		reads->answered--;
		reads->outstanding += !piece->later_psns;
	}
	while ((piece = powercc_reads_awaited(reads)) && end_of(piece) <= seq) {
		reads->answered++;
		reads->outstanding -= !piece->later_psns;
	}
	reads->arrived_seq = seq;
}

void powercc_reads_rewind(struct powercc_reads *reads, u64 seq)
{
	reads->probe_depth = 0;
	if (seq < reads->first_seq)
		begin_again(reads, seq);
	else if (oldest(reads))
		/* What the list has forgotten has arrived, and only waits for the QP to take it. */
		set_arrived(reads,
			    powercc_max(seq, powercc_reads_piece(reads, oldest(reads))->seq));
	else
		set_arrived(reads, seq);
}

const struct powercc_piece *powercc_reads_find(const struct powercc_reads *reads, u64 seq)
{
	u64 low = oldest(reads), high = reads->asked;

	if (seq >= asked_seq(reads))
		return NULL;

	/* The first guess is right unless something was lost. */
	for (u64 middle = powercc_min(reads->answered, high - 1); low < high;
	     middle = low + (high - low) / 2) {
		const struct powercc_piece *piece = powercc_reads_piece(reads, middle);

		if (seq < piece->seq)
			high = middle;
		else if (seq >= end_of(piece))
			low = middle + 1;
		else
			return piece;
	}
	return NULL;
}

u64 powercc_reads_answered_psns(const struct powercc_reads *reads, struct powercc_read read)
{
	return read.seq < reads->first_seq ? 0 : powercc_excess(reads->arrived_seq, read.seq);
}

/* How many requests may be in flight. */
static u32 depth(const struct powercc_reads *reads)
{
	return powercc_clamp(reads->outstanding, reads->proven_depth, POWERCC_PIECES_LISTED);
}

bool powercc_reads_may_deepen(const struct powercc_reads *reads)
{
	return reads->proven_depth < reads->max_depth && !reads->probe_failed;
}

static u64 window_share_bytes(const struct powercc_pacer *pacer)
{
	return powercc_div(pacer->window_bytes, powercc_max(pacer->busy_qps, 1));
}

/* Each QP asks for a piece within its longest gap, and that is to take half of its share at most. */
static u64 bytes_by_rate(const struct powercc_pacer *pacer)
{
	u64 bytes =
		powercc_pacer_has_rtt(pacer) ? powercc_bytes_in(PIECE_NS, pacer->law.rate_bps) : 0;

	return powercc_min(
		powercc_clamp(bytes, PIECE_BYTES_MIN, PIECE_BYTES_MAX),
		powercc_bytes_in(POWERCC_GAP_MAX_NS / 2, powercc_pacer_share_bps(pacer)));
}

/*
 * Where few pieces may be in flight, they have to be longer to fill the window. The law does not see
 * the queue that one piece makes, so they grow little while more of them may become possible.
 */
u32 powercc_reads_piece_bytes(const struct powercc_reads *reads, const struct powercc_pacer *pacer)
{
	u64 filling_bytes = powercc_div(window_share_bytes(pacer), depth(reads));
	u64 bytes = bytes_by_rate(pacer);

	if (powercc_reads_may_deepen(reads))
		filling_bytes = powercc_min(filling_bytes,
					    powercc_max(2 * bytes, POWERCC_WHOLE_READ_BYTES));
	return powercc_clamp(powercc_max(bytes, filling_bytes), 1, U32_MAX);
}

struct powercc_ask powercc_reads_next(const struct powercc_reads *reads, struct powercc_read read,
				      u32 piece_bytes)
{
	const struct powercc_piece *repeated = powercc_reads_find(reads, read.seq);
	u64 bytes = powercc_max(piece_bytes / reads->mtu, PIECE_PSNS_MIN) * reads->mtu;
	struct powercc_ask ask = { .bytes = read.bytes };

	if (repeated) {
		ask.bytes = powercc_min(read.bytes, (end_of(repeated) - read.seq) * reads->mtu);
		ask.uncuttable = repeated->uncuttable;
		return ask;
	}

	ask.waits = reads->asked - reads->answered >= depth(reads);
	ask.uncuttable = !piece_bytes || read.seq < reads->known_seq;
	/* A short rest is not worth a request of its own. */
	if (!ask.uncuttable && read.bytes > bytes + bytes / 2)
		ask.bytes = bytes;
	return ask;
}

u64 powercc_reads_probe(struct powercc_reads *reads, struct powercc_read read,
			const struct powercc_pacer *pacer)
{
	u64 most = powercc_min(2ULL * depth(reads), reads->max_depth);
	u64 back = 1;

	/* Twice the window leaves room for it to grow. */
	if (read.seq != asked_seq(reads) || reads->probe_depth ||
	    !powercc_reads_piece(reads, reads->asked - 1)->later_psns ||
	    reads->proven_depth * bytes_by_rate(pacer) >= 2 * window_share_bytes(pacer))
		return 0;

	while (back < most && !powercc_reads_piece(reads, reads->asked - back)->begins)
		back++;
	if (back <= reads->proven_depth || reads->asked - back >= reads->answered)
		return 0;

	reads->probe_depth = back;
	reads->probe_asked = reads->asked;
	reads->probe_seq = end_of(powercc_reads_piece(reads, reads->asked - back)) - 1;
	return reads->probe_seq;
}

void powercc_reads_asked(struct powercc_reads *reads, struct powercc_read read,
			 struct powercc_ask ask)
{
	const struct powercc_piece *last = powercc_reads_find(reads, read.seq - 1);
	u32 psns = powercc_read_psns(reads, ask.bytes);
	const struct powercc_piece piece = {
		.seq = read.seq,
		.psns = psns,
		.later_psns = powercc_read_psns(reads, read.bytes) - psns,
		.begins = !last || !last->later_psns,
		.atomic = read.atomic,
		.uncuttable = ask.uncuttable,
	};

	if (read.seq < powercc_max(reads->first_seq, asked_seq(reads)))
		return;

	*powercc_reads_piece(reads, reads->asked++) = piece;
	/* Once the last piece has begun to arrive, the READ is like any other. */
	if (piece.later_psns)
		reads->cut_end = end_of(&piece) + 1;
}

u64 powercc_reads_awaited_seq(const struct powercc_reads *reads)
{
	const struct powercc_piece *piece = powercc_reads_awaited(reads);

	return piece ? powercc_max(piece->seq, reads->arrived_seq) : U64_MAX;
}

/* A duplicate from the network is no proof, so the answer counts only in its place in the order. */
static void follow_probe(struct powercc_reads *reads, u64 seq, bool in_order)
{
	if (!reads->probe_depth || reads->answered != reads->probe_asked ||
	    !(in_order || seq == reads->probe_seq))
		return;

	reads->probe_failed = in_order;
	if (!in_order)
		reads->proven_depth = reads->probe_depth;
	reads->probe_depth = 0;
}

void powercc_reads_respond(struct powercc_reads *reads, u64 seq, bool in_order)
{
	reads->seen_seq = powercc_max(reads->seen_seq, seq + 1);
	follow_probe(reads, seq, in_order);
	if (in_order)
		set_arrived(reads, seq + 1);
}
