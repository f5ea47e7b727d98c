/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One rule for responses: Soft-RoCE gets no packet that its completer would take for fatal, or for
 * the answer to a READ that has had no data. It would report success in either case.
 *
 * The completer takes only the data packet that it expects next, and fails unless that packet's
 * opcode may follow the one before. Which packets it has taken cannot be seen from outside. So each
 * PSN keeps one opcode, that of its place in its piece, however often and from whichever packet on
 * the responder sends it. And no ACK or NAK may seem to come between two packets of a piece.
 */
#ifndef POWERCC_RESPONSES_H
#define POWERCC_RESPONSES_H

#include "reads.h"
#include "roce.h"

struct powercc_response {
	enum powercc_roce_kind kind;
	u8 opcode;
	u64 seq;
};

/**
 * struct powercc_requester - what else is known of the QP that a response is for
 * @next_seq: It has built all before this since it last went back, and ignores later responses.
 * @sent_seq: All before this has left at some time.
 * @retrying: It has had no new response since a loss, and ignores further signs of that loss.
 * @rnr_retries: It outlives an RNR NAK.
 */
struct powercc_requester {
	u64 next_seq;
	u64 sent_seq;
	bool retrying;
	bool rnr_retries;
};

enum powercc_response_action {
	POWERCC_RESPONSE_PASS,
	POWERCC_RESPONSE_WITHHOLD,
	POWERCC_RESPONSE_CORRECT, /* it gets the ruling's opcode and number */
	POWERCC_RESPONSE_GO_BACK, /* it becomes a NAK for a missing packet with that number */
};

/**
 * struct powercc_ruling - what to do with a response, and what it shows
 * @action: What to do.
 * @opcode: For the action.
 * @seq: The same.
 * @answers: It answers a READ or an atomic, and is to be reported to powercc_reads_respond().
 * @in_order: The QP will take it.
 * @lost: The first missing response is not going to come.
 */
struct powercc_ruling {
	enum powercc_response_action action;
	u8 opcode;
	u64 seq;
	bool answers;
	bool in_order;
	bool lost;
};

struct powercc_ruling powercc_response_judge(const struct powercc_reads *reads,
					     struct powercc_requester qp,
					     struct powercc_response response);

#endif
