// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The adaptive profile, one ACK at a time, on a path of 2 ms. The simulator closes the loop. */
#include "unit.h"

#define BASE_NS (2 * MS)
#define INITIAL_BPS (POWERCC_INITIAL_WINDOW_BYTES * 8 * 500)

static struct powercc_params params;
static struct powercc_law law;
static struct powercc_ack last;

static void start(void)
{
	params = defaults(POWERCC_PROFILE_ADAPTIVE, 10 * GBIT);
	params.rtt_floor_ns = MS;
	powercc_law_init(&law, &params);
	last = (struct powercc_ack){};
}

/* The flow has been sending at its rate for @time_ns. */
static bool ack_after(u64 time_ns, u64 rtt_ns, bool ends_round)
{
	last.now_ns += time_ns;
	last.rtt_ns = rtt_ns;
	last.bytes = powercc_bytes_in(time_ns, law.rate_bps);
	last.ack_seq = ends_round ? last.snd_nxt + 1 : last.ack_seq;
	last.snd_nxt += 10;
	return powercc_law_ack(&law, &params, last);
}

static void rounds(int count, u64 rtt_ns)
{
	while (count--)
		ack_after(rtt_ns, rtt_ns, true);
}

static void set_rate(u64 rate_bps)
{
	law.rate_bps = rate_bps;
	law.committed_bps = rate_bps;
	law.earlier_bps = rate_bps;
}

static void settle(void)
{
	start();
	rounds(3, BASE_NS);
	law.state = POWERCC_STATE_STEADY;
	set_rate(200 * MBIT);
}

TEST(a_start_doubles_the_first_window_each_round)
{
	start();
	rounds(1, BASE_NS);
	assert_int_equal(law.rate_bps, INITIAL_BPS);
	rounds(3, BASE_NS);
	assert_close(law.rate_bps, 8 * INITIAL_BPS);
	assert_int_equal(law.state, POWERCC_STATE_START);
}

TEST(a_start_goes_further_if_the_acks_of_its_burst_come_close_together)
{
	start();
	rounds(1, BASE_NS);
	last.now_ns += 4 * US;
	last.bytes = 4 * POWERCC_NOMINAL_PACKET_BYTES;
	powercc_law_ack(&law, &params, last);
	assert_int_equal(law.rate_bps, 8 * INITIAL_BPS);
}

TEST(a_queue_ends_a_start_at_a_lower_rate)
{
	start();
	rounds(3, BASE_NS);
	rounds(1, 2 * BASE_NS);
	assert_int_equal(law.state, POWERCC_STATE_STEADY);
	assert_in_range(law.rate_bps, INITIAL_BPS, 3 * INITIAL_BPS);
}

TEST(a_queue_lowers_the_rate_and_its_absence_raises_it_ever_faster)
{
	u64 steps[2];

	settle();
	rounds(2, 2 * BASE_NS);
	assert_true(law.rate_bps < 150 * MBIT);

	settle();
	for (int i = 0; i < 2; i++) {
		u64 before_bps = law.rate_bps;

		rounds(8, BASE_NS);
		steps[i] = 1000 * law.rate_bps / before_bps;
	}
	assert_true(steps[0] > 1100 && steps[1] > steps[0] + 100);
}

TEST(a_slower_flow_gains_in_the_same_queue)
{
	u64 gains[2], rates[2] = { 5 * MBIT, 200 * MBIT };

	for (int i = 0; i < 2; i++) {
		settle();
		rounds(4, BASE_NS + 300 * US);
		set_rate(rates[i]);
		rounds(1, BASE_NS + 300 * US);
		gains[i] = 1000 * law.rate_bps / rates[i];
	}
	assert_true(gains[0] > 1000 && gains[1] < 1000);
}

TEST(jitter_is_learned_and_a_growing_queue_is_not)
{
	settle();
	for (int i = 0; i < 200; i++)
		ack_after(BASE_NS / 4, BASE_NS + random_between(0, BASE_NS), i % 4 == 3);
	assert_in_range(law.jitter_ns, BASE_NS / 2, 3 * BASE_NS);
	assert_true(law.rate_bps > 200 * MBIT);

	settle();
	for (int i = 0; i < 200; i++)
		ack_after(BASE_NS / 4, BASE_NS + i * 50 * US, i % 4 == 3);
	assert_int_equal(law.jitter_ns, 0);
}

static void ack_with_jitter(u64 jitter_ns)
{
	for (int i = 0; i <= 200; i++)
		ack_after(BASE_NS / 4, BASE_NS + (i % 2) * jitter_ns, i % 4 == 3);
}

TEST(jitter_counts_up_to_two_base_rtts_or_ten_floors)
{
	settle();
	ack_with_jitter(20 * MS);
	assert_close(law.jitter_ns, 10 * MS);

	settle();
	params.rtt_floor_ns = 0;
	ack_with_jitter(20 * MS);
	assert_close(law.jitter_ns, 2 * BASE_NS);
}

TEST(a_mark_cuts_at_once_in_every_state_and_once_a_round)
{
	for (int from = POWERCC_STATE_START; from <= POWERCC_STATE_RECOVERY; from++) {
		settle();
		law.state = from;
		last.ecn = true;
		assert_true(ack_after(BASE_NS / 4, BASE_NS, from == POWERCC_STATE_RECOVERY));
		assert_close(law.rate_bps, 140 * MBIT);
		assert_false(ack_after(BASE_NS / 4, BASE_NS, false));
		assert_close(law.rate_bps, 140 * MBIT);
	}

	start();
	last.ecn = true;
	rounds(1, BASE_NS);
	assert_close(law.rate_bps, 0.7 * INITIAL_BPS);
}

TEST(marks_slow_even_the_slowest_flow)
{
	settle();
	last.ecn = true;
	rounds(60, BASE_NS);
	assert_int_equal(law.rate_bps, params.min_rate_bps);
}

TEST(a_loss_cuts_by_the_queue_that_was_in_sight)
{
	settle();
	powercc_law_loss(&law, &params, 1);
	assert_in_range(law.rate_bps, 190 * MBIT, 200 * MBIT - 1);

	settle();
	ack_after(BASE_NS, BASE_NS * 4 / 3, false);
	powercc_law_loss(&law, &params, 1);
	assert_in_range(law.rate_bps, 149 * MBIT, 151 * MBIT);
}

TEST(losses_with_no_ack_between_them_halve_the_rate)
{
	u64 before_bps;

	settle();
	powercc_law_loss(&law, &params, 1);
	before_bps = law.rate_bps;
	powercc_law_loss(&law, &params, 1);
	assert_close(law.rate_bps, before_bps / 2);

	start();
	powercc_law_loss(&law, &params, 1);
	assert_int_equal(powercc_law_window_bytes(&law, &params), 0);
}

TEST(only_frequent_losses_lower_the_base_rtt)
{
	const u64 packets_between[] = { 50, 8 };

	for (size_t i = 0; i < ARRAY_SIZE(packets_between); i++) {
		settle();
		last.bytes = packets_between[i] * POWERCC_NOMINAL_PACKET_BYTES;
		for (int losses = 0; losses < 20; losses++) {
			powercc_law_ack(&law, &params, last);
			set_rate(MBIT);
			powercc_law_loss(&law, &params, 1);
		}
		assert_int_equal(law.base_rtt_ns, BASE_NS >> i);
	}
}

TEST(a_flow_gains_no_rate_far_beyond_what_it_uses)
{
	const u64 bytes[] = { 0, 1000, 10000 }, most[] = { 200 * MBIT, 200 * MBIT, 320 * MBIT };

	for (size_t i = 0; i < ARRAY_SIZE(bytes); i++) {
		settle();
		last.app_limited = true;
		last.bytes = bytes[i];
		for (int round = 0; round < 50; round++) {
			last.now_ns += BASE_NS;
			last.ack_seq = ++last.snd_nxt;
			powercc_law_ack(&law, &params, last);
		}
		assert_int_equal(law.rate_bps, most[i]);
	}
}

TEST(a_pause_brings_the_rate_towards_that_of_a_new_flow)
{
	const u64 rates[] = { MBIT, 200 * MBIT };

	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		settle();
		set_rate(rates[i]);
		assert_false(powercc_law_resume(&law, &params, BASE_NS / 2));
		assert_true(powercc_law_resume(&law, &params, 128 * BASE_NS));
		assert_close(law.rate_bps, (rates[i] + INITIAL_BPS) / 2);
		assert_int_equal(law.state, POWERCC_STATE_STEADY);
	}
}

TEST(a_long_pause_forgets_the_rate_and_the_path)
{
	settle();
	assert_true(powercc_law_resume(&law, &params, NSEC_PER_SEC));
	rounds(1, 2 * BASE_NS);
	assert_int_equal(law.state, POWERCC_STATE_START);
	assert_int_equal(law.base_rtt_ns, 2 * BASE_NS);
	assert_int_equal(law.rate_bps, INITIAL_BPS / 2);
}

TEST(a_pause_opens_the_first_window_until_the_next_sample)
{
	settle();
	set_rate(MBIT);
	powercc_law_resume(&law, &params, 2 * BASE_NS);
	assert_int_equal(powercc_law_window_bytes(&law, &params), POWERCC_INITIAL_WINDOW_BYTES);
	ack_after(BASE_NS, BASE_NS, false);
	assert_true(powercc_law_window_bytes(&law, &params) < POWERCC_NOMINAL_PACKET_BYTES);
}

TEST(a_longer_route_becomes_the_base_rtt_after_a_drain)
{
	bool drained = false;

	settle();
	for (int i = 0; i < 100; i++) {
		rounds(1, 3 * BASE_NS);
		if (law.state == POWERCC_STATE_DRAIN) {
			assert_true(law.rate_bps < law.committed_bps);
			drained = true;
		}
		assert_true(drained || law.base_rtt_ns == BASE_NS);
	}
	assert_int_equal(law.base_rtt_ns, 3 * BASE_NS);
}

TEST(a_base_rtt_that_falls_starts_a_drain)
{
	settle();
	rounds(1, BASE_NS * 3 / 4);
	assert_int_equal(law.base_rtt_ns, BASE_NS * 3 / 4);
	assert_int_equal(law.state, POWERCC_STATE_DRAIN);
	rounds(1, BASE_NS * 3 / 4);
	assert_int_equal(law.state, POWERCC_STATE_STEADY);
}

TEST(the_bounds_of_the_settings_are_for_each_qp)
{
	settle();
	params.line_rate_bps = 5 * MBIT;
	params.min_rate_bps = 5 * MBIT;
	last.qps = 3;
	rounds(1, BASE_NS);
	assert_int_equal(law.rate_bps, 15 * MBIT);
	powercc_law_loss(&law, &params, 3);
	assert_int_equal(law.rate_bps, 15 * MBIT);
}

TEST(a_floor_under_every_rtt_changes_nothing)
{
	u64 rates[2];

	for (int i = 0; i < 2; i++) {
		seed(NULL);
		start();
		params.rtt_floor_ns = i * 100;
		for (int round = 0; round < 100; round++)
			rounds(1, BASE_NS + random_between(0, 100 * US));
		rates[i] = law.rate_bps;
	}
	assert_int_equal(rates[0], rates[1]);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(a_start_doubles_the_first_window_each_round),
		CASE(a_start_goes_further_if_the_acks_of_its_burst_come_close_together),
		CASE(a_queue_ends_a_start_at_a_lower_rate),
		CASE(a_queue_lowers_the_rate_and_its_absence_raises_it_ever_faster),
		CASE(a_slower_flow_gains_in_the_same_queue),
		CASE(jitter_is_learned_and_a_growing_queue_is_not),
		CASE(jitter_counts_up_to_two_base_rtts_or_ten_floors),
		CASE(a_mark_cuts_at_once_in_every_state_and_once_a_round),
		CASE(marks_slow_even_the_slowest_flow),
		CASE(a_loss_cuts_by_the_queue_that_was_in_sight),
		CASE(losses_with_no_ack_between_them_halve_the_rate),
		CASE(only_frequent_losses_lower_the_base_rtt),
		CASE(a_flow_gains_no_rate_far_beyond_what_it_uses),
		CASE(a_pause_brings_the_rate_towards_that_of_a_new_flow),
		CASE(a_long_pause_forgets_the_rate_and_the_path),
		CASE(a_pause_opens_the_first_window_until_the_next_sample),
		CASE(a_longer_route_becomes_the_base_rtt_after_a_drain),
		CASE(a_base_rtt_that_falls_starts_a_drain),
		CASE(the_bounds_of_the_settings_are_for_each_qp),
		CASE(a_floor_under_every_rtt_changes_nothing),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
