// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The pacer's adapter for segments, on a path of 100 Gbit/s and 40 us whose packets have 1 KB. */
#include <transport/segmenter.h>

#include "unit.h"

#define MTU 1024
#define RTT_NS (40 * US)
#define LONG_BYTES (1 << 30)
#define SLOTS 128

static struct powercc_segmenter segmenter;
static struct powercc_stream streams[3];
static struct powercc_pacer *const pacer = &segmenter.pacer;
static u64 now_ns;

static struct powercc_segment send(u64 bytes)
{
	return powercc_segmenter_sent(&segmenter, &streams[0], bytes, now_ns);
}

static u64 cut(u64 bytes, u64 slots)
{
	return powercc_segmenter_cut(&segmenter, &streams[0], bytes, slots);
}

static u64 complete(struct powercc_segment segment, u64 bytes, u64 least_ns, u64 most_ns)
{
	assert_true(segment.timed);
	now_ns = segment.sent_ns + most_ns;
	powercc_segmenter_completed(&segmenter, &streams[0], &segment, now_ns);
	return powercc_segmenter_sample(&segmenter, &segment, bytes, segment.sent_ns + least_ns,
					now_ns);
}

static u64 round_trip(u64 bytes, u64 least_ns, u64 most_ns)
{
	return complete(send(bytes), bytes, least_ns, most_ns);
}

static void start_unmeasured(void)
{
	const struct powercc_params params = defaults(POWERCC_PROFILE_ADAPTIVE, 100 * GBIT);

	now_ns = 1 * MS;
	memset(streams, 0, sizeof(streams));
	powercc_segmenter_init(&segmenter, POWERCC_OUTBOUND, &params, MTU, false);
}

static void start(void)
{
	start_unmeasured();
	round_trip(MTU, RTT_NS, RTT_NS);
}

TEST(segmenter_cuts_a_timed_packet_and_then_a_quarter_of_an_rtt)
{
	u64 quarter_bytes;

	start();
	quarter_bytes = powercc_bytes_in(RTT_NS / 4, pacer->law.rate_bps) / MTU * MTU;
	assert_int_equal(cut(quarter_bytes, SLOTS), quarter_bytes);
	powercc_segmenter_update(&segmenter, &streams[0], true, now_ns);
	assert_int_equal(cut(LONG_BYTES, SLOTS), MTU);
	assert_true(send(MTU).timed);
	assert_int_equal(cut(LONG_BYTES, SLOTS), quarter_bytes);
	assert_false(send(quarter_bytes).timed);
	assert_int_equal(cut(LONG_BYTES, SLOTS), MTU);
	assert_true(cut(LONG_BYTES, 1) > pacer->window_bytes - MTU);
}

TEST(segmenter_sends_the_first_window_at_line_rate_and_times_it_four_times)
{
	u64 start_ns, timed = 0;

	start_unmeasured();
	start_ns = now_ns;
	powercc_segmenter_update(&segmenter, &streams[0], true, now_ns);
	while (pacer->sent_bytes < pacer->window_bytes) {
		now_ns = powercc_max(now_ns, powercc_pacer_due_ns(pacer));
		assert_true(now_ns <=
			    start_ns + powercc_send_time_ns(pacer->sent_bytes, 100 * GBIT));
		timed += send(cut(LONG_BYTES, SLOTS)).timed;
	}
	assert_int_equal(timed, 4);
}

TEST(segmenter_takes_neither_a_late_poll_nor_a_long_message_for_a_queue)
{
	u64 long_ns;

	start();
	assert_int_equal(round_trip(MTU, 0, 10 * RTT_NS), RTT_NS);
	assert_int_equal(round_trip(MTU, RTT_NS + 2 * US, 10 * RTT_NS), RTT_NS + 2 * US);
	long_ns = RTT_NS + powercc_send_time_ns(15 * MTU, pacer->law.rate_bps);
	assert_int_equal(round_trip(16 * MTU, long_ns, long_ns), RTT_NS);
	assert_int_equal(round_trip(MTU, 0, RTT_NS - US), RTT_NS - US);
}

TEST(segmenter_takes_no_queue_of_an_incast_for_a_loss)
{
	start();
	round_trip(MTU, 1500 * US, 1500 * US);
	assert_int_equal(pacer->cut_bytes, 0);
	assert_int_equal(pacer->rtt_ns, 1500 * US);
}

TEST(segmenter_waits_no_longer_for_what_left_on_a_free_path)
{
	struct powercc_segment timed;
	u64 due_ns;

	start_unmeasured();
	round_trip(MTU, 2 * US, 2 * US);
	assert_true(pacer->law.rate_bps > 75 * GBIT);
	timed = send(MTU);
	send(1024 * MTU);
	due_ns = powercc_pacer_rate_due_ns(pacer);
	complete(timed, MTU, RTT_NS, RTT_NS);
	assert_true(pacer->law.rate_bps < 75 * GBIT);
	assert_int_equal(powercc_pacer_rate_due_ns(pacer), due_ns);
}

TEST(segmenter_takes_a_timeout_for_a_loss_until_it_lasts)
{
	start();
	for (int i = 0; i < 2; i++) {
		round_trip(MTU, 5 * MS, 5 * MS);
		assert_int_equal(pacer->cut_bytes, pacer->sent_bytes);
		assert_int_equal(pacer->rtt_ns, RTT_NS);
	}
	round_trip(MTU, 5 * MS, 5 * MS);
	assert_int_equal(pacer->rtt_ns, 5 * MS);
}

TEST(segmenter_keeps_a_capped_qp_out_of_the_others_way)
{
	start();
	streams[0].capped = true;
	streams[0].cap.rate_bps = 8 * MBIT;
	assert_int_equal(cut(LONG_BYTES, 1), MTU);
	send(MTU);
	assert_between(powercc_segmenter_update(&segmenter, &streams[0], true, now_ns) - now_ns,
		       1070 * US, 1088 * US);
	assert_true(powercc_segmenter_offer(&segmenter, &streams[1], now_ns + 10 * US));
	assert_int_equal(pacer->busy_qps, 2);
}

TEST(segmenter_counts_what_is_overtaken_until_it_is_stuck)
{
	struct powercc_segment stuck;
	int samples = 0;

	start();
	stuck = send(MTU);
	while (powercc_pacer_has_room(pacer, 0))
		send(MTU);
	send(pacer->window_bytes);
	assert_false(powercc_segmenter_is_overdue(&segmenter, &stuck));
	/* The next packet is to be timed. */
	pacer->timed_bytes = 0;
	for (; !powercc_pacer_window_open(pacer) && samples < 100; samples++)
		round_trip(MTU, RTT_NS, RTT_NS);
	assert_between(samples, 8, 10);
	assert_true(powercc_segmenter_is_overdue(&segmenter, &stuck));
}

TEST(segmenter_frees_a_qp_that_only_writes_after_a_late_send)
{
	struct powercc_segment segment, later;

	start();
	segment = send(MTU);
	later = powercc_segmenter_sent(&segmenter, &streams[1], pacer->window_bytes, now_ns);
	powercc_segmenter_completed(&segmenter, &streams[1], &later, now_ns);
	powercc_segmenter_completed(&segmenter, &streams[0], &segment, now_ns);
	powercc_segmenter_received(&segmenter, &streams[0], &segment);

	segment = send(MTU);
	assert_true(powercc_segmenter_is_stuck(&segmenter, &streams[0], &segment));
	for (int i = 0; powercc_segmenter_is_stuck(&segmenter, &streams[0], &segment); i++) {
		assert_true(i < 100);
		powercc_segmenter_completed(&segmenter, &streams[0], &segment, now_ns);
		segment = send(MTU);
	}
	assert_true(segment.timed);
}

TEST(segmenter_shares_bytes_and_not_messages)
{
	const u64 message_bytes[ARRAY_SIZE(streams)] = { MTU, 4 * MTU, 300 * MTU };
	double sums[ARRAY_SIZE(streams)] = {};

	start();
	for (size_t i = 0; i < ARRAY_SIZE(streams); i++)
		powercc_segmenter_update(&segmenter, &streams[i], true, now_ns);
	while (sums[0] < 60e6) {
		struct powercc_stream *stream = powercc_segmenter_turn(&segmenter);
		struct powercc_segment segment;

		now_ns = powercc_max(now_ns, powercc_pacer_due_ns(pacer));
		segment = powercc_segmenter_sent(&segmenter, stream,
						 message_bytes[stream - streams], now_ns);
		powercc_segmenter_completed(&segmenter, stream, &segment, now_ns);
		sums[stream - streams] += segment.bytes;
	}
	assert_between(sums[1] / sums[0], 0.98, 1.02);
	assert_between(sums[2] / sums[0], 0.98, 1.02);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(segmenter_cuts_a_timed_packet_and_then_a_quarter_of_an_rtt),
		CASE(segmenter_takes_neither_a_late_poll_nor_a_long_message_for_a_queue),
		CASE(segmenter_sends_the_first_window_at_line_rate_and_times_it_four_times),
		CASE(segmenter_takes_no_queue_of_an_incast_for_a_loss),
		CASE(segmenter_waits_no_longer_for_what_left_on_a_free_path),
		CASE(segmenter_takes_a_timeout_for_a_loss_until_it_lasts),
		CASE(segmenter_keeps_a_capped_qp_out_of_the_others_way),
		CASE(segmenter_counts_what_is_overtaken_until_it_is_stuck),
		CASE(segmenter_frees_a_qp_that_only_writes_after_a_late_send),
		CASE(segmenter_shares_bytes_and_not_messages),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
