// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Pacing, the window, go-back-N and RTT samples. A packet is 1,000 bytes and takes 1 us. */
#include "unit.h"

static struct powercc_params params;
static struct powercc_sender sender;

static void start(u64 base_rtt_ns)
{
	params = defaults(POWERCC_PROFILE_ORIGINAL, 8 * GBIT);
	params.base_rtt_ns = base_rtt_ns;
	powercc_sender_init(&sender, &params, 100);
}

static void send_next(u64 now_ns, bool asks_ack)
{
	if (asks_ack)
		powercc_sender_asked(&sender, &params, sender.snd_nxt, now_ns);
	powercc_sender_sent(&sender, sender.snd_nxt, 1000, now_ns);
}

static bool ack(u64 ack_seq, u64 now_ns)
{
	return powercc_sender_ack(&sender, &params,
				  &(struct powercc_ack){ .now_ns = now_ns, .ack_seq = ack_seq });
}

TEST(a_new_rate_moves_the_next_packet)
{
	start(10 * US);
	send_next(50 * US, true);
	assert_int_equal(powercc_sender_next_send_ns(&sender, &params), 51 * US);
	sender.law.rate_bps /= 4;
	assert_int_equal(powercc_sender_next_send_ns(&sender, &params), 54 * US);
}

TEST(window_shuts_when_it_is_full)
{
	start(3 * US);
	for (int i = 0; i < 3; i++) {
		assert_true(powercc_sender_window_open(&sender, &params));
		send_next(i * US, true);
	}
	assert_false(powercc_sender_window_open(&sender, &params));
	ack(101, 3 * US);
	assert_int_equal(sender.inflight_bytes, 2000);
	assert_true(powercc_sender_window_open(&sender, &params));
}

TEST(window_never_shuts_with_no_ack_on_its_way)
{
	start(100 * US);
	send_next(0, true);
	for (int i = 1; i < 20; i++)
		send_next(i * US, false);
	ack(101, 100 * US);
	sender.law.rate_bps = params.min_rate_bps;
	sender.asked_ns = 100 * US;

	assert_true(powercc_sender_window_open(&sender, &params));
	assert_true(powercc_sender_wants_ack(&sender, &params, 1000, 100 * US));
	send_next(100 * US, true);
	assert_false(powercc_sender_window_open(&sender, &params));
}

TEST(sparse_acks_time_the_right_packet)
{
	start(100 * US);
	for (int i = 0; i < 12; i++)
		send_next(i * US, i % 4 == 3);
	assert_true(ack(108, 37 * US));
	assert_int_equal(sender.law.last_rtt_ns, 30 * US);
	assert_false(ack(110, 38 * US));
	assert_true(ack(112, 42 * US));
	assert_int_equal(sender.law.last_rtt_ns, 31 * US);
	assert_int_equal(sender.inflight_bytes, 0);
}

TEST(a_nak_rewinds_and_is_an_ack_event)
{
	start(10 * US);
	for (int i = 0; i < 5; i++)
		send_next(i * US, true);
	ack(101, 10 * US);
	powercc_sender_nak(&sender, &params, 102, 13 * US);
	assert_int_equal(sender.snd_nxt, 102);
	assert_int_equal(sender.inflight_bytes, 0);
	assert_int_equal(sender.law.last_ack_ns, 13 * US);
}

TEST(a_packet_sent_twice_gives_no_sample)
{
	start(10 * US);
	send_next(0, true);
	powercc_sender_rewind(&sender, 100, false);
	send_next(9 * US, true);
	assert_false(ack(101, 10 * US));
	send_next(11 * US, true);
	assert_true(ack(102, 21 * US));
}

TEST(a_lone_packet_sent_long_after_its_first_copy_gives_a_sample)
{
	start(10 * US);
	for (int i = 0; i < 4; i++)
		send_next(i * US, true);
	powercc_sender_rewind(&sender, 100, false);
	send_next(200 * MS, true);
	assert_false(ack(101, 200 * MS + 10 * US));

	/* The receiver may have had both, so the first one's ACK may cover the second. */
	send_next(300 * MS, true);
	send_next(300 * MS + 9 * US, true);
	assert_false(ack(103, 300 * MS + 10 * US));

	send_next(400 * MS, true);
	assert_true(ack(104, 400 * MS + 10 * US));
	assert_int_equal(sender.law.last_rtt_ns, 10 * US);
}

TEST(a_packet_that_a_nak_asked_for_gives_a_sample_unless_it_is_too_short)
{
	start(10 * US);
	for (int i = 0; i < 3; i++)
		send_next(i * US, true);
	powercc_sender_nak(&sender, &params, 100, 11 * US);
	send_next(11 * US, true);
	assert_false(ack(101, 12 * US));
	send_next(12 * US, true);
	assert_true(ack(102, 25 * US));
	assert_int_equal(sender.law.last_rtt_ns, 13 * US);
}

TEST(a_floor_thins_out_samples_and_lets_a_fast_flow_burst)
{
	start(10 * US);
	assert_false(powercc_sender_bursts(&sender, &params));
	params.rtt_floor_ns = 40 * US;
	for (int i = 0; i < 12; i++)
		send_next((100 + i) * US, true);
	assert_true(ack(101, 120 * US));
	assert_int_equal(sender.law.last_rtt_ns, 40 * US);
	assert_false(ack(110, 129 * US));
	assert_true(ack(111, 130 * US));

	sender.law.rate_bps = 2400 * MBIT;
	assert_true(powercc_sender_bursts(&sender, &params));
	sender.law.rate_bps--;
	assert_false(powercc_sender_bursts(&sender, &params));
}

TEST(the_time_of_a_burst_is_no_queue_and_lowers_no_base)
{
	start(10 * US);
	sender.burst_ns = 2 * US;
	for (int i = 0; i < 2; i++)
		send_next(i * 20 * US, true);
	ack(101, 17 * US);
	assert_int_equal(sender.law.last_rtt_ns, 13 * US);
	ack(102, 31 * US);
	assert_int_equal(sender.law.last_rtt_ns, 10 * US);
}

TEST(stray_acks_are_not_expected)
{
	start(10 * US);
	send_next(0, true);
	assert_false(powercc_sender_expects(&sender, 99));
	assert_true(powercc_sender_expects(&sender, 101));
	assert_false(powercc_sender_expects(&sender, 102));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(a_new_rate_moves_the_next_packet),
		CASE(window_shuts_when_it_is_full),
		CASE(window_never_shuts_with_no_ack_on_its_way),
		CASE(sparse_acks_time_the_right_packet),
		CASE(a_nak_rewinds_and_is_an_ack_event),
		CASE(a_packet_sent_twice_gives_no_sample),
		CASE(a_lone_packet_sent_long_after_its_first_copy_gives_a_sample),
		CASE(a_packet_that_a_nak_asked_for_gives_a_sample_unless_it_is_too_short),
		CASE(a_floor_thins_out_samples_and_lets_a_fast_flow_burst),
		CASE(the_time_of_a_burst_is_no_queue_and_lowers_no_base),
		CASE(stray_acks_are_not_expected),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
