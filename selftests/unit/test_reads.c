// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * READs in pieces and the rule for responses, between a model of Soft-RoCE's requester and models of
 * several responders, on a link that loses and duplicates.
 */
#include <transport/responses.h>
#include <util/fixed.h>

#include "unit.h"

#define KB 1024U
#define MTU 1024U
#define FIRST_SEQ (1ULL << 24)
#define MESSAGES 200
#define QUEUE_PACKETS 16384
#define STEPS_MAX 10000000

/* A SEND has one packet, and no @bytes. */
struct message {
	u64 seq;
	u64 end;
	u32 bytes;
};

struct packet {
	struct powercc_response response;
	struct powercc_read request;
};

struct queue {
	struct packet packets[QUEUE_PACKETS];
	unsigned int head, tail;
};

static struct model {
	struct message messages[MESSAGES];
	double loss;

	/* The requester. A NAK amid data is fatal if it is @strict, and else a stale ACK does harm. */
	bool strict;
	unsigned int depth, built, completed;
	u64 built_seq, completed_seq, retried_seq;
	bool amid_data, retrying;

	/* The module. */
	struct powercc_reads reads;
	struct powercc_piece pieces[POWERCC_PIECES_LISTED];
	struct powercc_pacer pacer;
	struct queue held;
	bool loaded, listing, cuts, dropping;
	unsigned int pieces_sent;

	/* The responder. Unless it is @like_rxe, it begins each repeat anew. */
	bool like_rxe;
	unsigned int memory, remembered;
	u64 expected_seq;
	bool sent_nak;
	struct message resources[POWERCC_PIECES_LISTED];
	struct queue responses;
} m;

static void push(struct queue *queue, struct packet packet)
{
	if (queue->tail - queue->head < QUEUE_PACKETS)
		queue->packets[queue->tail++ % QUEUE_PACKETS] = packet;
}

static struct packet *peek(struct queue *queue)
{
	return queue->head == queue->tail ? NULL : &queue->packets[queue->head % QUEUE_PACKETS];
}

static u32 psns_of(u32 bytes)
{
	return bytes ? (bytes + MTU - 1) / MTU : 1;
}

static void respond(enum powercc_roce_kind kind, u8 opcode, u64 seq)
{
	const struct packet packet = { .response = { kind, opcode, seq } };

	if (drand48() >= m.loss)
		push(&m.responses, packet);
	if (drand48() < m.loss)
		push(&m.responses, packet);
}

static void respond_with_data(u64 first_seq, u64 end, bool begins)
{
	/* rxe's host has refused the first packet. */
	if (m.like_rxe && drand48() < m.loss)
		begins = false;

	for (u64 seq = first_seq; seq < end; seq++, begins = false) {
		u8 inner = begins ? POWERCC_OPCODE_DATA_FIRST : POWERCC_OPCODE_DATA_MIDDLE;
		u8 last = begins ? POWERCC_OPCODE_DATA_ONLY : POWERCC_OPCODE_DATA_LAST;

		if (!m.like_rxe && drand48() < m.loss / 10)
			respond(POWERCC_ROCE_NAK, POWERCC_OPCODE_ACK, seq);
		respond(POWERCC_ROCE_READ_DATA, seq + 1 == end ? last : inner, seq);
	}
}

static void answer_again(u64 seq, u64 end)
{
	for (unsigned int i = 0; i < m.memory; i++) {
		const struct message *resource = &m.resources[i];

		if (seq >= resource->seq && end <= resource->end) {
			respond_with_data(seq, end, !m.like_rxe || seq == resource->seq);
			return;
		}
	}
	if (end > m.completed_seq)
		fail_msg("the responder cannot repeat a READ that is still needed");
}

static void transmit(struct powercc_read request)
{
	u64 end = request.seq + psns_of(request.bytes);

	if (drand48() < m.loss)
		return;

	if (request.seq > m.expected_seq) {
		if (!m.sent_nak)
			respond(POWERCC_ROCE_NAK, POWERCC_OPCODE_ACK, m.expected_seq);
		m.sent_nak = true;
	} else if (request.seq < m.expected_seq && request.bytes) {
		answer_again(request.seq, end);
	} else if (request.seq < m.expected_seq) {
		respond(POWERCC_ROCE_ACK, POWERCC_OPCODE_ACK,
			m.like_rxe ? request.seq : m.expected_seq - 1);
	} else {
		m.expected_seq = end;
		m.sent_nak = false;
		if (!request.bytes) {
			respond(POWERCC_ROCE_ACK, POWERCC_OPCODE_ACK, request.seq);
			return;
		}
		m.resources[m.remembered++ % m.memory] = (struct message){ request.seq, end, 0 };
		respond_with_data(request.seq, end, true);
	}
}

/* Returns whether the first held request has got further. */
static bool release(void)
{
	struct packet *first = peek(&m.held);
	struct powercc_read *rest = first ? &first->request : NULL;
	struct powercc_ask ask = {};
	u64 psns, probe_seq;

	if (!rest || m.dropping)
		return false;

	psns = rest->bytes ? powercc_reads_answered_psns(&m.reads, *rest) : 0;
	if (rest->bytes && !psns) {
		ask = powercc_reads_next(&m.reads, *rest, m.cuts ? random_between(1, 20 * KB) : 0);
		if (ask.waits)
			return false;

		probe_seq = powercc_reads_probe(&m.reads, *rest, &m.pacer);
		if (probe_seq)
			transmit((struct powercc_read){ .seq = probe_seq, .bytes = MTU });
		powercc_reads_asked(&m.reads, *rest, ask);
		m.pieces_sent += ask.bytes < rest->bytes;
	}
	if (!psns) {
		transmit((struct powercc_read){ .seq = rest->seq, .bytes = ask.bytes });
		psns = psns_of(ask.bytes);
	}

	m.held.head += psns >= psns_of(rest->bytes);
	rest->seq += psns;
	rest->bytes -= psns * MTU;
	return true;
}

static void hand_over(struct powercc_read request)
{
	if (!m.loaded) {
		transmit(request);
		return;
	}
	if (!m.listing) {
		powercc_reads_init(&m.reads, request.seq, !m.expected_seq, MTU, 128);
		m.reads.pieces = m.pieces;
		m.listing = true;
	}
	if (request.bytes)
		powercc_reads_built(&m.reads, request);
	push(&m.held, (struct packet){ .request = request });
}

static bool build(void)
{
	const struct message *message = &m.messages[m.built];
	struct powercc_read request = { .seq = m.built_seq };

	if (m.built == MESSAGES || m.built - m.completed == m.depth ||
	    m.built_seq > m.completed_seq + POWERCC_UNACKED_PSNS_MAX)
		return false;

	if (message->bytes)
		request.bytes = message->bytes - (m.built_seq - message->seq) * MTU;
	m.built_seq = message->end;
	m.built++;
	hand_over(request);
	return true;
}

static void retry(void)
{
	m.held.head = m.held.tail;
	m.dropping = false;
	m.built = m.completed;
	m.built_seq = m.completed_seq;
	m.retried_seq = m.completed_seq;
	m.retrying = true;
	if (m.listing)
		powercc_reads_rewind(&m.reads, m.completed_seq);
	build();
}

static void advance(u64 seq, bool amid_data)
{
	m.completed_seq = seq;
	m.amid_data = amid_data;
	m.retrying = false;
	if (seq == m.messages[m.completed].end)
		m.completed++;
}

static void complete_data(struct powercc_response response, const struct message *message)
{
	bool begins = response.opcode == POWERCC_OPCODE_DATA_FIRST ||
		      response.opcode == POWERCC_OPCODE_DATA_ONLY;
	bool ends = response.opcode >= POWERCC_OPCODE_DATA_LAST;
	bool restarts = response.seq == m.retried_seq && ends == (response.seq + 1 == message->end);

	if (begins ? m.amid_data && !restarts : !m.amid_data)
		fail_msg("opcode %#x fails the QP", response.opcode);
	assert_true(ends || response.seq + 1 < message->end);
	advance(response.seq + 1, !ends);
}

/* As rxe_comp.c does. */
static void complete(struct powercc_response response)
{
	const struct message *message;

	for (;;) {
		message = &m.messages[m.completed];
		if (m.completed == m.built)
			return;
		if (response.seq < message->end || message->bytes)
			break;
		advance(message->end, false);
	}

	if (response.seq < m.completed_seq) {
		if (response.kind == POWERCC_ROCE_ACK && !m.strict)
			m.amid_data = false;
	} else if (response.seq > m.completed_seq && response.seq < message->end) {
		return;
	} else if (response.seq >= message->end || response.kind == POWERCC_ROCE_NAK) {
		if (response.seq == m.completed_seq && m.amid_data && m.strict)
			fail_msg("a NAK amid data fails the QP");
		if (!m.retrying)
			retry();
	} else if (response.kind == POWERCC_ROCE_ACK) {
		if (message->bytes)
			fail_msg("an ACK stands for a READ's data");
		advance(response.seq + 1, false);
	} else {
		complete_data(response, message);
	}
}

static bool deliver(void)
{
	const struct packet *packet = peek(&m.responses);
	struct powercc_response response;
	struct powercc_ruling ruling;

	if (!packet)
		return false;

	response = packet->response;
	m.responses.head++;
	if (!m.listing) {
		complete(response);
		return true;
	}

	ruling = powercc_response_judge(
		&m.reads,
		(struct powercc_requester){ m.built_seq, m.expected_seq, m.retrying, true },
		response);
	if (ruling.answers)
		powercc_reads_respond(&m.reads, response.seq, ruling.in_order);
	if (ruling.action == POWERCC_RESPONSE_GO_BACK) {
		response.kind = POWERCC_ROCE_NAK;
		m.dropping = !m.retrying;
	}
	if (ruling.action != POWERCC_RESPONSE_WITHHOLD)
		complete((struct powercc_response){ response.kind, ruling.opcode, ruling.seq });
	return true;
}

static void start(unsigned int depth, unsigned int memory, u32 most_bytes, double sends)
{
	const struct powercc_params params = defaults(POWERCC_PROFILE_ADAPTIVE, GBIT);
	u64 seq = FIRST_SEQ;

	memset(&m, 0, sizeof(m));
	m.depth = depth;
	m.memory = memory;
	m.loaded = true;
	m.cuts = true;
	m.built_seq = seq;
	m.completed_seq = seq;
	/* So large a window that each depth is worth a probe. */
	powercc_pacer_init(&m.pacer, POWERCC_INBOUND, &params,
			   (struct powercc_backend_limits){ .lines = 1 });
	m.pacer.law.last_rtt_ns = 100 * MS;
	m.pacer.law.base_rtt_ns = 100 * MS;
	m.pacer.window_bytes = powercc_bytes_in(100 * MS, m.pacer.law.rate_bps);

	for (unsigned int i = 0; i < MESSAGES; i++) {
		u32 bytes = drand48() < sends ? 0 : random_extreme(1, most_bytes);

		m.messages[i] = (struct message){ seq, seq + psns_of(bytes), bytes };
		seq = m.messages[i].end;
	}
}

static void run_until(unsigned int completed)
{
	if (m.loaded && !m.listing && !m.built)
		build();
	m.expected_seq = m.expected_seq ?: FIRST_SEQ;

	for (unsigned int step = 0; m.completed < completed; step++) {
		bool (*const steps[])(void) = { build, release, deliver, deliver };
		bool moved = steps[lrand48() % ARRAY_SIZE(steps)]();

		assert_true(step < STEPS_MAX);
		/* A timeout, needless or not. */
		if (!(moved || build() || release() || deliver()) ||
		    (drand48() < m.loss / 100 && m.built > m.completed))
			retry();
	}
}

TEST(every_read_completes_with_any_responder)
{
	for (unsigned int round = 0; round < 120; round++) {
		unsigned int depth = random_extreme(1, 128);

		start(depth, random_extreme(depth, 128), 300 * KB, round % 3 / 3.0);
		m.loss = round % 5 / 100.0;
		m.like_rxe = round & 1;
		m.strict = round & 2;
		m.cuts = round % 7;
		run_until(MESSAGES);
		assert_int_equal(m.pieces_sent > 0, m.cuts);
		assert_false(powercc_reads_has_cuts(&m.reads));
		assert_in_range(m.reads.proven_depth, 1, m.memory);
		assert_int_equal(m.reads.outstanding, 0);
	}
}

/* The module may first see a repeat, and must not cut what has left whole before. */
TEST(a_qp_that_is_older_than_the_module_lives)
{
	for (unsigned int round = 0; round < 60; round++) {
		start(random_extreme(1, 128), 128, 300 * KB, 0);
		m.loaded = false;
		m.strict = true;
		run_until(10);

		m.loaded = true;
		m.like_rxe = true;
		while (!m.listing && !build())
			retry();
		m.loss = 0.02;
		run_until(100);
		assert_true(m.pieces_sent);
	}
}

TEST(probes_find_how_much_the_responder_remembers)
{
	static const unsigned int memories[] = { 1, 2, 16, 128 };

	for (size_t i = 0; i < ARRAY_SIZE(memories); i++) {
		start(1, memories[i], 4096 * KB, 0);
		run_until(MESSAGES);
		assert_in_range(m.reads.proven_depth, (memories[i] + 1) / 2, memories[i]);
	}
}

/* For a QP that has sent 100 packets, has gone back, and has built 60 of them again. */
static struct powercc_ruling judge_ack_of(u64 packet)
{
	return powercc_response_judge(
		&m.reads, (struct powercc_requester){ FIRST_SEQ + 60, FIRST_SEQ + 100, true, true },
		(struct powercc_response){ POWERCC_ROCE_ACK, POWERCC_OPCODE_ACK,
					   FIRST_SEQ + packet });
}

TEST(an_ack_names_no_read_and_no_packet_that_is_yet_to_be_built)
{
	const struct powercc_read read = { .seq = FIRST_SEQ + 10, .bytes = 2 * MTU };

	powercc_reads_init(&m.reads, FIRST_SEQ, true, MTU, 128);
	m.reads.pieces = m.pieces;
	powercc_reads_built(&m.reads, read);
	powercc_reads_asked(&m.reads, read, powercc_reads_next(&m.reads, read, 0));

	assert_int_equal(judge_ack_of(9).action, POWERCC_RESPONSE_PASS);
	assert_int_equal(judge_ack_of(10).action, POWERCC_RESPONSE_WITHHOLD);
	assert_int_equal(judge_ack_of(11).action, POWERCC_RESPONSE_WITHHOLD);
	assert_int_equal(judge_ack_of(59).action, POWERCC_RESPONSE_PASS);
	assert_int_equal(judge_ack_of(99).action, POWERCC_RESPONSE_CORRECT);
	assert_int_equal(judge_ack_of(99).seq, FIRST_SEQ + 59);
}

TEST(a_read_that_may_have_left_whole_is_not_cut)
{
	struct powercc_read read = { .seq = FIRST_SEQ + 128, .bytes = 64 * KB };

	powercc_reads_init(&m.reads, FIRST_SEQ, false, MTU, 128);
	assert_int_equal(powercc_reads_next(&m.reads, read, 8 * KB).bytes, 64 * KB);
	read.seq++;
	assert_int_equal(powercc_reads_next(&m.reads, read, 8 * KB).bytes, 8 * KB);
}

/* With a window of 4 ms. */
static u32 piece_kb(u64 rate_bps, u32 qps, u8 depth, u8 max_depth)
{
	start(1, 1, 1, 0);
	powercc_reads_init(&m.reads, FIRST_SEQ, true, MTU, max_depth);
	m.reads.proven_depth = depth;
	m.pacer.busy_qps = qps;
	m.pacer.law.rate_bps = rate_bps;
	m.pacer.window_bytes = powercc_bytes_in(4 * MS, rate_bps);
	return powercc_reads_piece_bytes(&m.reads, &m.pacer) / KB;
}

TEST(pieces_shrink_with_the_rate_and_grow_where_few_may_be_in_flight)
{
	assert_int_equal(piece_kb(GBIT, 1, 128, 128), 32);
	assert_int_equal(piece_kb(100 * MBIT, 1, 16, 128), 12);
	assert_int_equal(piece_kb(10 * MBIT, 1, 16, 128), 4);
	assert_int_equal(piece_kb(50 * MBIT, 128, 16, 128), 2);
	/* The window is 48 KB. */
	assert_int_equal(piece_kb(100 * MBIT, 1, 1, 128), 24);
	assert_int_equal(piece_kb(100 * MBIT, 1, 1, 1), 48);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(every_read_completes_with_any_responder),
		CASE(a_qp_that_is_older_than_the_module_lives),
		CASE(probes_find_how_much_the_responder_remembers),
		CASE(an_ack_names_no_read_and_no_packet_that_is_yet_to_be_built),
		CASE(a_read_that_may_have_left_whole_is_not_cut),
		CASE(pieces_shrink_with_the_rate_and_grow_where_few_may_be_in_flight),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
