// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "reads.h"

/*
 * Each request that the responder remembers moves busy_seq on by this much, and a piece takes at least
 * as many PSNs. That bounds their number in any recent span of PSNs, with no list of them.
 */
#define PSNS_PER_RESOURCE 4ULL

/* The responder could not remember 1 MB in short pieces, so long ones come before the last so many. */
#define SHORT_PIECES_MAX 32U

/* What follows the first piece of a READ. */
struct later_pieces {
	u32 count;
	u32 psns;
};

void powercc_reads_init(struct powercc_reads *reads, u64 seq)
{
	*reads = (struct powercc_reads){ .known_seq = seq + POWERCC_UNACKED_PSNS_MAX + 1 };
}

void powercc_reads_caught_up(struct powercc_reads *reads, u64 seq)
{
	reads->known_seq = powercc_min(reads->known_seq, seq);
}

static u64 end_of(struct powercc_read read)
{
	return read.seq + powercc_read_psns(read);
}

static u32 short_piece_bytes(u32 mtu)
{
	return powercc_max(POWERCC_PIECE_BYTES, PSNS_PER_RESOURCE * mtu);
}

static bool is_large(struct powercc_read read)
{
	return read.bytes > short_piece_bytes(read.mtu);
}

static struct later_pieces later_pieces(struct powercc_read read)
{
	u32 short_psns = short_piece_bytes(read.mtu) / read.mtu;
	u32 long_psns = POWERCC_LONG_PIECE_BYTES / read.mtu;
	u32 psns = powercc_read_psns(read) - 1;
	u32 shorts = powercc_min(psns / short_psns, SHORT_PIECES_MAX);
	u32 longs = (psns - shorts * short_psns) / long_psns;

	return (struct later_pieces){ shorts + longs, shorts * short_psns + longs * long_psns };
}

/* Whether a request at @seq shows that every READ that was cut has completed. */
static bool cuts_are_done(const struct powercc_reads *reads, u64 seq)
{
	return !reads->cut_end || seq > reads->cut_end + POWERCC_UNACKED_PSNS_MAX;
}

static u64 whole_end(const struct powercc_reads *reads, u32 mtu)
{
	return end_of((struct powercc_read){ reads->whole_seq, reads->whole_bytes, mtu });
}

static bool never_left_whole(const struct powercc_reads *reads, struct powercc_read read)
{
	return read.seq >= reads->known_seq && read.seq >= whole_end(reads, read.mtu);
}

/* At most this many earlier requests may be repeated once the QP has built the one at @seq. */
static u64 resources_in_use(const struct powercc_reads *reads, u64 seq)
{
	return (POWERCC_UNACKED_PSNS_MAX + powercc_excess(reads->busy_seq, seq)) /
		       PSNS_PER_RESOURCE +
	       1;
}

u32 powercc_reads_piece_bytes(const struct powercc_reads *reads, struct powercc_read read,
			      bool may_cut)
{
	struct later_pieces later;

	if (!is_large(read) || !read.mtu || end_of(read) <= reads->cut_start)
		return read.bytes;

	later = later_pieces(read);
	if (end_of(read) > reads->cut_end &&
	    !(may_cut && never_left_whole(reads, read) &&
	      (reads->open || cuts_are_done(reads, read.seq)) &&
	      resources_in_use(reads, read.seq) + later.count < POWERCC_RESPONDER_RESOURCES))
		return read.bytes;

	return (powercc_read_psns(read) - later.psns) * read.mtu;
}

void powercc_reads_asked(struct powercc_reads *reads, struct powercc_read read, u32 piece_bytes)
{
	if (!is_large(read) || end_of(read) <= reads->cut_end)
		return;

	reads->open = piece_bytes < read.bytes;
	if (reads->open) {
		if (cuts_are_done(reads, read.seq))
			reads->cut_start = read.seq;
		reads->cut_end = end_of(read);
	} else if (end_of(read) >= whole_end(reads, read.mtu)) {
		reads->whole_seq = read.seq;
		reads->whole_bytes = read.bytes;
	}
}

void powercc_reads_advance(struct powercc_reads *reads, u64 seq, bool needs_response)
{
	/* No more requests than this can be outstanding, so older ones need not count. */
	u64 most_seq = seq + (POWERCC_UNACKED_PSNS_MAX + 1) * PSNS_PER_RESOURCE;

	if (cuts_are_done(reads, seq))
		reads->cut_end = 0;
	if (needs_response)
		reads->busy_seq = powercc_min(powercc_max(reads->busy_seq, seq) + PSNS_PER_RESOURCE,
					      most_seq);
}
