// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "responses.h"

static u8 opcode_at(const struct powercc_piece *piece, u64 seq)
{
	bool last = seq + 1 == piece->seq + piece->psns;

	if (piece->atomic)
		return POWERCC_OPCODE_ATOMIC_ACK;
	if (seq == piece->seq)
		return last ? POWERCC_OPCODE_DATA_ONLY : POWERCC_OPCODE_DATA_FIRST;
	return last ? POWERCC_OPCODE_DATA_LAST : POWERCC_OPCODE_DATA_MIDDLE;
}

static void judge_data(const struct powercc_reads *reads, struct powercc_requester qp,
		       struct powercc_ruling *ruling)
{
	const struct powercc_piece *piece = powercc_reads_find(reads, ruling->seq);
	u64 awaited_seq = powercc_reads_awaited_seq(reads);
	u8 opcode = ruling->opcode;

	if (ruling->seq < reads->first_seq) {
		ruling->answers = true;
		return;
	}
	if (!piece || piece->atomic != (opcode == POWERCC_OPCODE_ATOMIC_ACK)) {
		ruling->action = POWERCC_RESPONSE_WITHHOLD;
		return;
	}

	/* One that is out of order passes too, because it restarts the QP's timer. */
	ruling->answers = true;
	ruling->in_order = ruling->seq == awaited_seq && ruling->seq < qp.next_seq;
	ruling->lost = ruling->seq > awaited_seq;
	ruling->opcode = opcode_at(piece, ruling->seq);
	if (ruling->opcode != opcode)
		ruling->action = POWERCC_RESPONSE_CORRECT;
}

/*
 * An ACK for a packet that the QP has yet to build again could move it past a message that it has not
 * completed. Nothing is lost with a stale ACK, as the later data acknowledges all that it does.
 */
static void judge_ack(const struct powercc_reads *reads, struct powercc_requester qp,
		      struct powercc_ruling *ruling)
{
	ruling->lost = ruling->seq >= powercc_reads_awaited_seq(reads);
	if (ruling->seq >= qp.next_seq && ruling->seq < qp.sent_seq) {
		ruling->action = POWERCC_RESPONSE_CORRECT;
		ruling->seq = qp.next_seq - 1;
	}
	if (ruling->seq < reads->seen_seq || powercc_reads_find(reads, ruling->seq))
		ruling->action = POWERCC_RESPONSE_WITHHOLD;
}

/* Amid a piece, a NAK is made to name the piece's start, as Soft-RoCE's own responder does. */
static void judge_nak(const struct powercc_reads *reads, struct powercc_ruling *ruling)
{
	const struct powercc_piece *piece = powercc_reads_find(reads, ruling->seq);

	if (piece && piece->seq != ruling->seq) {
		ruling->action = POWERCC_RESPONSE_CORRECT;
		ruling->seq = piece->seq;
	}
}

/* A NAK for a piece of which nothing has arrived needs no help: the QP goes back by itself. */
static bool nak_shows_loss(const struct powercc_reads *reads, u64 seq)
{
	const struct powercc_piece *awaited = powercc_reads_awaited(reads);

	return awaited && seq >= awaited->seq &&
	       (seq > awaited->seq || reads->arrived_seq > awaited->seq);
}

/*
 * The QP notices a lost response by that of its next request, which waits behind the pieces. A NAK
 * for that request does the same, and is true even if the READ completes before it is seen.
 */
static void go_back_if_cut(const struct powercc_reads *reads, struct powercc_ruling *ruling)
{
	const struct powercc_piece *awaited = powercc_reads_awaited(reads);

	if (awaited->begins && !awaited->later_psns)
		return;

	*ruling = (struct powercc_ruling){
		.action = POWERCC_RESPONSE_GO_BACK,
		.opcode = POWERCC_OPCODE_ACK,
		.seq = awaited->seq + awaited->psns + awaited->later_psns,
		.lost = true,
	};
}

struct powercc_ruling powercc_response_judge(const struct powercc_reads *reads,
					     struct powercc_requester qp,
					     struct powercc_response response)
{
	struct powercc_ruling ruling = { .opcode = response.opcode, .seq = response.seq };

	if (response.kind == POWERCC_ROCE_FATAL_NAK) {
		judge_nak(reads, &ruling);
	} else if (response.kind == POWERCC_ROCE_NAK || response.kind == POWERCC_ROCE_RNR_NAK) {
		/* A responder whose host has refused a packet sends an RNR NAK for the piece. */
		bool fails_qp = response.kind == POWERCC_ROCE_RNR_NAK && !qp.rnr_retries &&
				response.seq == powercc_reads_awaited_seq(reads);

		judge_nak(reads, &ruling);
		ruling.lost = nak_shows_loss(reads, response.seq);
		if (ruling.lost || fails_qp)
			go_back_if_cut(reads, &ruling);
		/* It answers a depth probe or a needless repeat, and would only cost a retry. */
		else if (response.seq < reads->arrived_seq &&
			 powercc_reads_find(reads, response.seq))
			ruling.action = POWERCC_RESPONSE_WITHHOLD;
	} else {
		if (response.opcode == POWERCC_OPCODE_ACK)
			judge_ack(reads, qp, &ruling);
		else
			judge_data(reads, qp, &ruling);
		if (ruling.lost && !qp.retrying)
			go_back_if_cut(reads, &ruling);
	}
	return ruling;
}
