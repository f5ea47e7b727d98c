// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The parts of powercc perf that do no I/O. */
#include <math.h>

#include <tools/powercc/perf/histogram.h>
#include <tools/powercc/perf/meter.h>
#include <tools/powercc/perf/pattern.h>
#include <tools/powercc/perf/protocol.h>
#include <tools/powercc/perf/ring.h>
#include <settings/size.h>

#include "unit.h"

#define SLOTS POWERCC_PERF_RING_SLOTS
#define PAYLOAD_MAX 52
#define HEAD_BYTES 8
#define SECOND NSEC_PER_SEC

static struct ring near, far;
static struct message problem;
static u8 sent[PAYLOAD_MAX], taken[PAYLOAD_MAX];
static u32 taken_length;

static void open_rings(void)
{
	static u32 boxes[4][SLOTS * 16];

	assert_int_equal(ring_bytes(PAYLOAD_MAX), sizeof(*boxes));
	memset(boxes, 0, sizeof(boxes));
	ring_init(&near, (u8 *)boxes[0], (u8 *)boxes[1], PAYLOAD_MAX);
	ring_init(&far, (u8 *)boxes[2], (u8 *)boxes[3], PAYLOAD_MAX);
}

/* Delivers the first @bytes of an RDMA write. */
static void land(const struct ring *from, struct ring_frame frame, u32 bytes)
{
	struct ring *to = from == &near ? &far : &near;

	memcpy(to->inbox + frame.offset, from->outbox + frame.offset, bytes);
}

static struct ring_frame deliver(struct ring *from, u32 length)
{
	struct ring_frame frame = ring_put(from, sent, length);

	land(from, frame, frame.length);
	return frame;
}

static int take(struct ring *ring)
{
	return ring_take(ring, taken, &taken_length, &problem);
}

static void echo_once(u32 length)
{
	deliver(&near, length);
	assert_int_equal(take(&far), 1);
	deliver(&far, 0);
	assert_int_equal(take(&near), 1);
}

static void assert_whole_only_at_last_byte(u32 length)
{
	struct ring_frame frame = ring_put(&near, sent, length);

	for (u32 bytes = 0; bytes < frame.length; bytes++) {
		land(&near, frame, bytes);
		assert_int_equal(take(&far), 0);
	}
	land(&near, frame, frame.length);
	assert_int_equal(take(&far), 1);
	assert_int_equal(taken_length, length);
	assert_memory_equal(taken, sent, length);
	assert_int_equal(take(&far), 0);
}

static void assert_problem(int result, const char *text)
{
	assert_int_equal(result, -1);
	if (!strstr(problem.text, text))
		fail_msg("'%s' does not say '%s'", problem.text, text);
}

TEST(ring_waits_for_a_torn_message)
{
	open_rings();
	for (u32 length = 0; length <= PAYLOAD_MAX; length++) {
		pattern_fill(sent, length, length);
		assert_whole_only_at_last_byte(length);
	}
}

TEST(ring_takes_no_old_payload_for_a_tail)
{
	struct ring_frame frame;
	struct ring later;

	/* A payload made of the flag that its slot will carry one lap later. */
	open_rings();
	later = near;
	later.send_seq += SLOTS;
	frame = ring_put(&later, sent, 0);
	for (u32 offset = 0; offset < PAYLOAD_MAX; offset += sizeof(u32))
		memcpy(sent + offset, later.outbox + frame.offset + HEAD_BYTES, sizeof(u32));

	for (int i = 0; i < SLOTS; i++)
		echo_once(PAYLOAD_MAX);
	pattern_fill(sent, 16, 1);
	assert_whole_only_at_last_byte(16);
}

TEST(ring_keeps_order_through_wraps)
{
	u64 asked = 0, echoed = 0, answered = 0;

	open_rings();
	while (answered < 3 << 16) {
		for (long burst = lrand48() % (2 * SLOTS); burst && near.credits; burst--) {
			memcpy(sent, &asked, sizeof(asked));
			deliver(&near, sizeof(asked) + asked % 40);
			asked++;
		}
		for (long burst = lrand48() % SLOTS; burst && echoed < asked; burst--) {
			assert_int_equal(take(&far), 1);
			assert_memory_equal(taken, &echoed, sizeof(echoed));
			assert_int_equal(taken_length, sizeof(echoed) + echoed % 40);
			assert_true(far.credits > 0);
			deliver(&far, 0);
			echoed++;
		}
		for (long burst = lrand48() % SLOTS; burst && answered < echoed; burst--) {
			assert_int_equal(take(&near), 1);
			answered++;
		}
		assert_int_equal(near.credits, SLOTS - (asked - answered));
	}
}

TEST(ring_credits_ride_on_replies)
{
	open_rings();
	for (int i = 0; i < SLOTS; i++)
		deliver(&near, 1);
	for (int i = 0; i < 3; i++)
		assert_int_equal(take(&far), 1);
	assert_int_equal(near.credits, 0);

	/* The first reply brings all three, and the second none. */
	for (int i = 0; i < 2; i++) {
		deliver(&far, 1);
		assert_int_equal(take(&near), 1);
		assert_int_equal(near.credits, 3);
	}
}

TEST(ring_refuses_a_peer_that_breaks_the_rules)
{
	open_rings();
	far.inbox[deliver(&near, 4).offset] = 0xff;
	assert_problem(take(&far), "65284 bytes in a slot for 52");

	open_rings();
	near.owed = 1;
	deliver(&near, 4);
	assert_problem(take(&far), "not in use");

	open_rings();
	for (int i = 0; i < SLOTS; i++) {
		deliver(&near, 4);
		assert_int_equal(take(&far), 1);
	}
	deliver(&near, 4);
	assert_problem(take(&far), "no credit");
}

TEST(pattern_finds_each_wrong_byte)
{
	u64 key = pattern_key(1, 2, 3);
	struct message expected;
	u8 bytes[29];

	pattern_fill(bytes, sizeof(bytes), key);
	assert_int_equal(pattern_check(bytes, sizeof(bytes), key, &problem), 0);
	for (size_t offset = 0; offset < sizeof(bytes); offset++) {
		bytes[offset] ^= 0x10;
		complain(&expected, "at offset %zu:", offset);
		assert_problem(pattern_check(bytes, sizeof(bytes), key, &problem), expected.text);
		bytes[offset] ^= 0x10;
	}

	/* Of another run, QP or message, or out of place. */
	assert_problem(pattern_check(bytes, 8, pattern_key(0, 2, 3), &problem), "corrupt");
	assert_problem(pattern_check(bytes, 8, pattern_key(1, 3, 3), &problem), "corrupt");
	assert_problem(pattern_check(bytes, 8, pattern_key(1, 2, 4), &problem), "corrupt");
	assert_problem(pattern_check(bytes + 8, 8, key, &problem), "corrupt");
}

TEST(percentiles_are_close_and_never_low)
{
	static struct histogram times;

	assert_int_equal(histogram_percentile(&times, 990), 0);
	for (u64 scale = 1; scale < 100 * SECOND; scale *= 7) {
		memset(&times, 0, sizeof(times));
		for (u64 i = 1000; i; i--)
			histogram_add(&times, i * scale);
		for (u32 permille = 1; permille <= 1000; permille++)
			assert_between(histogram_percentile(&times, permille), permille * scale,
				       1.004 * permille * scale);
		assert_int_equal(times.min, scale);
	}
	histogram_add(&times, U64_MAX);
	assert_int_equal(histogram_percentile(&times, 1000), U64_MAX);
}

TEST(meter_follows_the_schedule)
{
	static struct schedule schedule;
	static struct meter meter = { .schedule = &schedule };

	assert_int_equal(schedule_add(&schedule, "2", &problem), 0);
	assert_int_equal(schedule_add(&schedule, "1@1s-2.5s", &problem), 0);
	assert_int_equal(schedule_close(&schedule, 4 * SECOND, &problem), 0);
	assert_int_equal(schedule_next_change(&schedule, 0), SECOND);
	assert_int_equal(schedule_next_change(&schedule, SECOND), 2500 * MS);
	assert_int_equal(schedule_next_change(&schedule, 2500 * MS), 4 * SECOND);

	meter_advance(&meter, SECOND, (u64[]){ 100, 300, 0 });
	assert_close(meter_interval_jain(&meter), 0.8);
	assert_true(isnan(meter_jain(&meter)));

	/* A QP that starves counts, and one that leaves within the interval does not. */
	meter_advance(&meter, 2 * SECOND, (u64[]){ 200, 400, 0 });
	assert_close(meter_interval_jain(&meter), 2.0 / 3);
	meter_advance(&meter, 3 * SECOND, (u64[]){ 250, 450, 900 });
	assert_close(meter_interval_jain(&meter), 1);
	assert_close(meter_jain(&meter), 2.0 / 3);
	assert_int_equal(goodput_bps(meter.qps[1].sending_bytes, meter.qps[1].sending_ns), 1200);
	assert_int_equal(meter.qps[2].sending_ns, SECOND);
}

static const struct hello good_hello = {
	.plan = { 0x0102030405060708, 10 * SECOND, 5 * SECOND, 3, 8, 65536, 64, 14 },
	.connection = 2,
	.inbox = { 0x1112131415161718, 0x21222324 },
};

static int decode(struct wire_hello wire, size_t length)
{
	struct hello hello;

	return hello_decode(&wire, length, &hello, &problem);
}

#define assert_refused(field, value, text)                                                   \
	do {                                                                                 \
		struct hello bad = good_hello;                                               \
		bad.field = (value);                                                         \
		assert_problem(decode(hello_encode(&bad), sizeof(struct wire_hello)), text); \
	} while (0)

TEST(hello_is_checked)
{
	struct wire_hello wire = hello_encode(&good_hello), again;
	struct hello hello;

	assert_true(sizeof(wire) <= 56);
	assert_int_equal(hello_decode(&wire, sizeof(wire), &hello, &problem), 0);
	again = hello_encode(&hello);
	assert_memory_equal(&again, &wire, sizeof(wire));
	assert_int_equal(hello.inbox.address, good_hello.inbox.address);

	for (size_t length = 0; length < sizeof(wire); length++)
		assert_int_equal(decode(wire, length), -1);
	assert_problem(decode((struct wire_hello){}, sizeof(wire)), "not powercc perf");
	wire.version++;
	assert_problem(decode(wire, sizeof(wire)), "version 3");

	assert_refused(connection, 3, "no connection 3");
	assert_refused(plan.qps, POWERCC_PERF_QPS_MAX + 1, "number of QPs");
	assert_refused(plan.depth, 0, "depth");
	assert_refused(plan.depth, POWERCC_PERF_DEPTH_MAX + 1, "depth");
	assert_refused(plan.bulk_bytes, UINT32_MAX, "bulk size");
	assert_refused(plan.small_bytes, POWERCC_PERF_SMALL_BYTES_MAX + 1, "small size");
	assert_refused(plan.duration_ns, POWERCC_PERF_DURATION_MAX_NS + 1, "duration");
	assert_refused(plan.peer_timeout_ns, 0, "peer timeout");
	assert_refused(plan.ack_timeout, 0, "QP timeout");
	assert_refused(plan.ack_timeout, 255, "QP timeout");
}

static u64 size_of(const char *text)
{
	u64 bytes;

	return parse_size(text, 1, 1ULL << 40, &bytes, &problem) ? 0 : bytes;
}

TEST(sizes_as_people_type_them)
{
	static const char *const bad[] = { "",	  "K",	 "-1",	  "1e3", "0x10",
					   "inf", "1.5", "1Kbit", "1iB" };

	assert_int_equal(size_of("512"), 512);
	assert_int_equal(size_of("512B"), 512);
	assert_int_equal(size_of("64k"), 65536);
	assert_int_equal(size_of("64 KB"), 65536);
	assert_int_equal(size_of("1.5MiB"), 3 << 19);
	assert_int_equal(size_of("8G"), 8ULL << 30);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_int_equal(size_of(bad[i]), 0);
	assert_string_equal(format_size(3 << 19).text, "1536K");
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(ring_waits_for_a_torn_message),
		CASE(ring_takes_no_old_payload_for_a_tail),
		CASE(ring_keeps_order_through_wraps),
		CASE(ring_credits_ride_on_replies),
		CASE(ring_refuses_a_peer_that_breaks_the_rules),
		CASE(pattern_finds_each_wrong_byte),
		CASE(percentiles_are_close_and_never_low),
		CASE(meter_follows_the_schedule),
		CASE(hello_is_checked),
		CASE(sizes_as_people_type_them),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
