// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* READs in pieces, between models of Soft-RoCE's requester and responder on a lossy link. */
#include <transport/reads.h>

#include "unit.h"

#define KB 1024U
#define FIRST_SEQ (1ULL << 24)
#define MESSAGES 600
#define QUEUE_PACKETS 16384

struct message {
	u64 seq;
	u64 end;
	u32 bytes;
	bool reads;
};

/* A request takes @bytes if it @reads. A response @starts or @ends a READ's data, or is an ACK. */
struct packet {
	u64 seq;
	u32 bytes;
	bool reads;
	bool starts;
	bool ends;
};

struct queue {
	struct packet packets[QUEUE_PACKETS];
	unsigned int head, tail;
};

static struct model {
	struct message messages[MESSAGES];
	u32 mtu;
	double loss;

	/* The requester. */
	unsigned int built, completed;
	u64 built_seq, completed_seq, retried_seq;
	bool in_message, retrying;

	/* The module. */
	bool loaded, follows, may_cut;
	struct powercc_reads reads;
	struct queue held;
	u64 new_seq, sent_seq;
	unsigned int pieces;

	/* The responder. */
	u64 expected_seq;
	struct message resources[POWERCC_RESPONDER_RESOURCES];
	unsigned int resources_used;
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
	return powercc_read_psns((struct powercc_read){ .bytes = bytes, .mtu = m.mtu });
}

static void respond(struct packet response)
{
	if (drand48() >= m.loss)
		push(&m.responses, response);
}

static const struct message *resource_of(u64 seq)
{
	for (unsigned int i = 0; i < POWERCC_RESPONDER_RESOURCES; i++)
		if (seq >= m.resources[i].seq && seq < m.resources[i].end)
			return &m.resources[i];
	return NULL;
}

static void transmit(struct packet request)
{
	u64 end = request.seq + psns_of(request.bytes);
	const struct message *resource;

	if (drand48() < m.loss || request.seq > m.expected_seq)
		return;
	if (request.seq == m.expected_seq) {
		m.expected_seq = end;
		if (request.reads)
			m.resources[m.resources_used++ % POWERCC_RESPONDER_RESOURCES] =
				(struct message){ .seq = request.seq, .end = end };
	}
	if (!request.reads) {
		respond((struct packet){ .seq = request.seq });
		return;
	}

	resource = resource_of(request.seq);
	if (!resource || end > resource->end) {
		if (end > m.completed_seq)
			fail_msg("the responder cannot repeat a READ that is still needed");
		return;
	}
	for (u64 seq = request.seq; seq < end; seq++)
		respond((struct packet){ seq, 0, true, seq == resource->seq, seq + 1 == end });
}

static void release(void)
{
	struct packet *rest = peek(&m.held);
	struct powercc_read read;
	struct packet piece;

	if (!rest)
		return;

	piece = *rest;
	read = (struct powercc_read){ rest->seq, rest->bytes, m.mtu };
	piece.bytes = powercc_reads_piece_bytes(&m.reads, read, m.may_cut);
	if (piece.seq >= m.sent_seq)
		powercc_reads_advance(&m.reads, piece.seq, piece.reads);
	powercc_reads_asked(&m.reads, read, piece.bytes);

	rest->seq += psns_of(piece.bytes);
	rest->bytes -= piece.bytes;
	m.sent_seq = powercc_max(m.sent_seq, rest->seq);
	if (rest->bytes)
		m.pieces++;
	else
		m.held.head++;
	transmit(piece);
}

static void hand_over(struct packet request)
{
	if (!m.loaded) {
		transmit(request);
		return;
	}
	if (!m.follows)
		powercc_reads_init(&m.reads, request.seq);
	else if (request.seq >= m.new_seq && m.completed_seq >= m.new_seq)
		powercc_reads_caught_up(&m.reads, request.seq);
	m.follows = true;
	m.new_seq = powercc_max(m.new_seq, request.seq + psns_of(request.bytes));
	push(&m.held, request);
}

static bool build(void)
{
	const struct message *message = &m.messages[m.built];
	struct packet request = { .seq = m.built_seq };

	if (m.built == MESSAGES || m.built_seq > m.completed_seq + POWERCC_UNACKED_PSNS_MAX ||
	    m.built - m.completed == POWERCC_RESPONDER_RESOURCES)
		return false;

	request.reads = message->reads;
	if (request.reads)
		request.bytes = message->bytes - (m.built_seq - message->seq) * m.mtu;
	m.built_seq = message->end;
	m.built++;
	hand_over(request);
	return true;
}

static void retry(void)
{
	m.held.head = m.held.tail;
	m.built = m.completed;
	m.built_seq = m.completed_seq;
	m.retried_seq = m.completed_seq;
	m.retrying = true;
	build();
}

static void receive(void)
{
	const struct packet *response = peek(&m.responses);
	const struct message *message;

	if (!response)
		return;

	m.responses.head++;
	while (m.completed < m.built && !m.messages[m.completed].reads &&
	       response->seq >= m.completed_seq)
		m.completed_seq = m.messages[m.completed++].end;
	if (m.completed == m.built)
		return;

	message = &m.messages[m.completed];
	if (response->seq >= message->end && !m.retrying)
		retry();
	if (response->seq != m.completed_seq)
		return;

	if (response->starts == m.in_message &&
	    !(response->starts && response->seq == m.retried_seq))
		fail_msg("a response out of sequence fails the QP");
	m.in_message = !response->ends;
	m.retrying = false;
	if (++m.completed_seq == message->end)
		m.completed++;
}

/* Runs of small and of large messages, so that the responder's resources fill up. */
static void draw_messages(void)
{
	static const u32 largest[] = { 1, 9 * KB, 40 * KB, 300 * KB, 1400 * KB };
	u64 seq = FIRST_SEQ;
	u32 most_bytes = 1;

	for (unsigned int i = 0; i < MESSAGES; i++) {
		struct message *message = &m.messages[i];

		if (drand48() < (most_bytes > 40 * KB ? 0.5 : 0.02))
			most_bytes = largest[random_between(0, 4)];
		message->reads = drand48() < 0.95;
		message->bytes = message->reads ? random_between(1, most_bytes) : 0;
		message->seq = seq;
		seq += psns_of(message->bytes);
		message->end = seq;
	}
}

static void run_connection(u32 mtu, double loss)
{
	unsigned int loads_at = random_between(0, MESSAGES / 4);

	m = (struct model){
		.mtu = mtu,
		.loss = loss,
		.built_seq = FIRST_SEQ,
		.completed_seq = FIRST_SEQ,
		.expected_seq = FIRST_SEQ,
		.may_cut = true,
	};
	draw_messages();

	while (m.completed < MESSAGES) {
		bool built = drand48() < 0.3 && build();

		m.loaded |= m.completed >= loads_at;
		if (drand48() < (m.may_cut ? 0.0005 : 0.01))
			m.may_cut = !m.may_cut;
		if (drand48() < 0.3)
			release();
		if (drand48() < 0.3)
			receive();
		/* The timer: in silence, and now and then for no reason. */
		if (m.completed < m.built &&
		    drand48() < (built || peek(&m.held) || peek(&m.responses) ? 0.0001 : 0.1))
			retry();
	}
}

TEST(every_read_completes_under_loss)
{
	unsigned int pieces = 0;

	for (unsigned int round = 0; round < 60; round++) {
		run_connection(1024U << round % 3, 0.002 * (round % 5));
		pieces += m.pieces;
	}
	assert_between(pieces, 10000, 1e9);
}

static u32 first_piece(u32 bytes, u32 mtu)
{
	struct powercc_reads reads;

	powercc_reads_init(&reads, FIRST_SEQ);
	powercc_reads_caught_up(&reads, FIRST_SEQ);
	return powercc_reads_piece_bytes(&reads, (struct powercc_read){ FIRST_SEQ, bytes, mtu },
					 true);
}

TEST(pieces_are_counted_from_the_end_of_a_read)
{
	assert_int_equal(first_piece(8 * KB, 1024), 8 * KB);
	assert_int_equal(first_piece(8 * KB + 1, 1024), 1024);
	assert_int_equal(first_piece(16 * KB, 4096), 16 * KB);
	assert_int_equal(first_piece(16 * KB + 1, 4096), 4096);
	assert_int_equal(first_piece(256 * KB, 256), 8 * KB);
	assert_int_equal(first_piece(272 * KB, 256), 16 * KB);
	assert_int_equal(first_piece(1024 * KB, 1024), 16 * KB);
	assert_int_equal(first_piece(2048 * KB, 1024), 2048 * KB);
	assert_int_equal(first_piece(128 * KB, 0), 128 * KB);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(every_read_completes_under_loss),
		CASE(pieces_are_counted_from_the_end_of_a_read),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
