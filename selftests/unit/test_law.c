// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The law, one ACK at a time. An overflow would show as a value out of range. */
#include <math.h>

#include "unit.h"

static struct powercc_params params;
static struct powercc_law law;
static struct powercc_ack last;

static void start(void)
{
	powercc_law_init(&law, &params);
	last = (struct powercc_ack){};
}

/* An ACK that ends a round, one RTT after the last. */
static void rounds(int count, u64 rtt_ns)
{
	while (count--) {
		last.now_ns += rtt_ns;
		last.rtt_ns = rtt_ns;
		last.ack_seq = last.snd_nxt + 1;
		last.snd_nxt += 10;
		powercc_law_ack(&law, &params, last);
	}
}

static struct powercc_params soft_roce(u64 line_rate_bps)
{
	struct powercc_params result = defaults(POWERCC_PROFILE_ADAPTIVE, line_rate_bps);

	result.rtt_floor_ns = 200 * US;
	return result;
}

/* A NIC of 25 Gbit/s that is told of RTTs of up to 30 us. */
static void start_blind(void)
{
	struct powercc_choices choices = {};

	powercc_choose(&choices, POWERCC_SETTING_base_rtt_ns, "30us");
	powercc_resolve(&params, &choices, 25 * GBIT);
	start();
}

static void settle_adaptive(void)
{
	params = soft_roce(50 * MBIT);
	start();
	rounds(30, 2 * MS);
	assert_int_equal(law.rate_bps, 50 * MBIT);
	powercc_adaptive_congested(&law.adaptive);
}

static void random_params(enum powercc_profile profile)
{
	struct powercc_choices choices = {};

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		const struct powercc_setting *setting = &powercc_settings[id];

		choices.given[id] = drand48() < 0.5;
		choices.values.by_id[id] = setting->words[0] ?
						   random_between(0, 1) :
						   random_extreme(setting->min, setting->max);
	}
	choices.given[POWERCC_SETTING_rtt_floor_ns] &= profile == POWERCC_PROFILE_ADAPTIVE;
	choices.values.profile = profile;
	choices.given[POWERCC_SETTING_profile] = true;
	powercc_resolve(&params, &choices, random_extreme(0, U64_MAX));
}

static void random_ack(u64 rtt_max_ns)
{
	last.now_ns += random_extreme(0, 1000 * NSEC_PER_SEC);
	if (drand48() < 0.5)
		last.rtt_ns = drand48() < 0.1 ? 0 : random_extreme(POWERCC_RTT_MIN_NS, rtt_max_ns);
	last.snd_nxt += random_between(0, 2);
	last.ack_seq = random_between(last.ack_seq, last.snd_nxt);
	last.ecn = drand48() < 0.1;
	last.app_limited = drand48() < 0.1;
	last.step_ns = drand48() < 0.1 ? random_extreme(0, U64_MAX) : 0;
}

TEST(every_profile_stays_in_range)
{
	for (int run = 0; run < 3000; run++) {
		random_params(run % 3);
		start();
		for (int i = 0; i < 200; i++) {
			random_ack(U64_MAX);
			powercc_law_ack(&law, &params, last);
			if (drand48() < 0.02)
				powercc_law_loss(&law, &params);

			assert_in_range(law.rate_bps, params.min_rate_bps, params.line_rate_bps);
			assert_in_range(law.committed_bps, params.min_rate_bps,
					params.line_rate_bps);
			assert_in_range(law.base_rtt_ns, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS);
			assert_true(law.power >= POWERCC_ONE / 201);
			assert_true(powercc_law_window_bytes(&law, &params) <= 400 * GBIT);
		}
	}
}

/* The published step in floating point, from the same state. */
static double exact_rate(const struct powercc_law *before)
{
	double rtt = last.rtt_ns ? last.rtt_ns : before->base_rtt_ns;
	double base = fmin(before->base_rtt_ns, rtt);
	double dt = fmax(last.now_ns - before->last_ack_ns, 1);
	double growth = fmax((rtt - before->last_rtt_ns) / dt + 1, 0.5);
	double sample = growth * rtt / (params.target_permille / 1000.0 * base);
	double weight = fmin(dt, base) / base;
	double gamma = params.gamma_permille / 1000.0;
	double power, rate;

	if (last.ecn)
		sample = fmax(sample, params.ecn_floor_permille / 1000.0);
	power = (1 - weight) * before->power / POWERCC_ONE + weight * sample;
	rate = gamma * (before->committed_bps / power + params.beta_bps) +
	       (1 - gamma) * before->committed_bps;
	return fmin(fmax(rate, params.min_rate_bps), params.line_rate_bps);
}

TEST(published_profiles_match_floating_point_at_the_extremes)
{
	for (int run = 0; run < 3000; run++) {
		random_params(run % 2 ? POWERCC_PROFILE_ORIGINAL : POWERCC_PROFILE_EVOLVED);
		params.fast_react = true;
		start();
		for (int i = 0; i < 200; i++) {
			const struct powercc_law before = law;

			random_ack(POWERCC_RTT_MAX_NS);
			powercc_law_ack(&law, &params, last);
			if (i)
				assert_close(law.rate_bps, exact_rate(&before));
		}
	}
}

TEST(without_fast_react_only_a_rounds_end_counts)
{
	struct powercc_law before;

	params = defaults(POWERCC_PROFILE_ORIGINAL, 25 * GBIT);
	params.fast_react = false;
	start();
	rounds(1, 10 * US);
	before = law;
	assert_false(powercc_law_ack(&law, &params,
				     (struct powercc_ack){ .now_ns = 15 * US,
							   .rtt_ns = 5 * US,
							   .ack_seq = last.snd_nxt,
							   .snd_nxt = 99,
							   .ecn = true }));
	assert_memory_equal(&law, &before, sizeof(law));
	rounds(1, 20 * US);
	assert_true(law.rate_bps < 25 * GBIT);
}

TEST(window_is_variable_or_fixed)
{
	params = defaults(POWERCC_PROFILE_EVOLVED, 8 * GBIT);
	start();
	rounds(1, 10 * US);
	assert_int_equal(powercc_law_window_bytes(&law, &params), 1000);
	params.window = POWERCC_WINDOW_FIXED;
	assert_int_equal(powercc_law_window_bytes(&law, &params), 10000);
}

TEST(only_adaptive_cuts_on_loss)
{
	settle_adaptive();
	powercc_law_loss(&law, &params);
	assert_int_equal(law.committed_bps, 25 * MBIT);

	params = defaults(POWERCC_PROFILE_ORIGINAL, 25 * GBIT);
	start();
	powercc_law_loss(&law, &params);
	assert_int_equal(law.rate_bps, 25 * GBIT);
}

TEST(adaptive_survives_a_sample_that_is_too_low)
{
	settle_adaptive();
	rounds(1, 10 * US);
	rounds(3, 2 * MS);
	assert_int_equal(law.base_rtt_ns, 2 * MS);
	assert_int_equal(law.rate_bps, 50 * MBIT);
}

TEST(adaptive_survives_a_bad_first_sample)
{
	params = soft_roce(50 * MBIT);
	start();
	rounds(1, 10 * US);
	rounds(40, 2 * MS);
	assert_int_equal(law.base_rtt_ns, 2 * MS);
	assert_int_equal(law.rate_bps, 50 * MBIT);
}

TEST(adaptive_follows_a_shorter_route)
{
	settle_adaptive();
	rounds(2, 500 * US);
	assert_int_equal(law.base_rtt_ns, 500 * US);
}

TEST(adaptive_tells_a_stall_from_a_queue)
{
	settle_adaptive();
	rounds(1, 6 * MS);
	rounds(1, 2 * MS);
	assert_int_equal(law.rate_bps, 50 * MBIT);
	assert_true(law.adaptive.noise.jitter_ns > 0);

	rounds(2, 6 * MS);
	assert_between(law.rate_bps, 35 * MBIT, 37 * MBIT);
}

TEST(adaptive_takes_back_the_last_step_of_its_start)
{
	params = soft_roce(52 * MBIT);
	start();
	rounds(40, 2 * MS);
	rounds(1, 3 * MS);
	assert_int_equal(law.rate_bps, 40 * MBIT);

	/* Not so under a packet an RTT, where small messages would wait for it. */
	params = soft_roce(4 * MBIT);
	start();
	rounds(40, 2 * MS);
	rounds(1, 3 * MS);
	assert_int_equal(law.rate_bps, 4 * MBIT);
}

TEST(adaptive_starts_again_when_what_cost_its_rate_has_passed)
{
	settle_adaptive();
	for (int i = 0; i < 5; i++)
		powercc_law_loss(&law, &params);
	rounds(16, 2 * MS);
	assert_int_equal(law.rate_bps, 50 * MBIT);
}

TEST(adaptive_claims_no_share_of_a_longer_route)
{
	settle_adaptive();
	rounds(20, 6 * MS);
	assert_int_equal(law.adaptive.rival.claim_kbps, 0);
}

TEST(adaptive_believes_ecn_at_once)
{
	settle_adaptive();
	last.ecn = true;
	rounds(1, 6 * MS);
	assert_between(law.rate_bps, 35 * MBIT, 37 * MBIT);
}

TEST(adaptive_gains_no_rate_that_it_does_not_use)
{
	params = defaults(POWERCC_PROFILE_ADAPTIVE, 100 * GBIT);
	start();
	last.app_limited = true;
	rounds(100, 2 * MS);
	assert_int_equal(law.rate_bps, 1024000);
}

TEST(adaptive_starts_again_after_a_first_sample_that_a_stall_delayed)
{
	params = soft_roce(50 * MBIT);
	for (u64 first_ns = 3 * MS; first_ns <= 40 * MS; first_ns += MS) {
		start();
		rounds(1, first_ns);
		assert_in_range(law.rate_bps, POWERCC_RATE_MIN_BPS, 700000);
		rounds(2, 2 * MS);
		assert_int_equal(law.rate_bps, 1024000);
		assert_true(law.adaptive.starting);
	}
}

TEST(a_lesser_fall_restarts_no_flow_that_is_marked_or_fast)
{
	params = soft_roce(50 * MBIT);
	start();
	rounds(1, 4 * MS);
	last.ecn = true;
	rounds(2, 2 * MS);
	assert_false(law.adaptive.starting);
	assert_true(law.rate_bps < 1024000);

	params.base_rtt_ns = 10 * MS;
	params.start_rate_bps = params.line_rate_bps;
	start();
	rounds(1, 4 * MS);
	rounds(2, 2 * MS);
	assert_false(law.adaptive.starting);
}

TEST(a_sudden_rise_ends_a_start_and_a_low_sample_does_not)
{
	params = soft_roce(50 * MBIT);
	start();
	rounds(1, 4 * MS);
	rounds(1, 2 * MS);
	assert_true(law.adaptive.starting);
	rounds(1, 8 * MS);
	assert_false(law.adaptive.starting);
}

TEST(a_loss_ends_the_round)
{
	settle_adaptive();
	powercc_law_loss(&law, &params);
	last.snd_nxt = last.ack_seq;
	rounds(1, 2 * MS);
	assert_true(law.committed_bps > 25 * MBIT);
}

TEST(a_blind_start_pauses_once_after_its_first_flight)
{
	start_blind();
	assert_int_equal(law.rate_bps, 25 * GBIT);
	assert_int_equal(powercc_law_window_bytes(&law, &params), 93750);
	for (u64 packets = 1; packets < 90; packets++)
		assert_int_equal(powercc_law_pause_ns(&law, &params, packets * 1090, 1090),
				 packets == 7 ? 4414 : 0);

	rounds(1, 30 * US);
	assert_int_equal(law.rate_bps, 25 * GBIT);
	assert_int_equal(powercc_law_pause_ns(&law, &params, 7 * 1090, 1090), 0);
}

TEST(a_blind_start_goes_on_at_a_flight_an_rtt_if_its_peer_is_near)
{
	start_blind();
	rounds(1, 4414);
	assert_int_equal(law.rate_bps, 25 * GBIT / 2);
}

TEST(a_blind_start_cuts_to_what_got_through_but_only_once)
{
	start_blind();
	rounds(1, 600 * US);
	assert_int_equal(law.base_rtt_ns, 30 * US);
	rounds(1, 1500 * US);
	assert_int_equal(law.committed_bps, 500 * MBIT);
	rounds(1, 1500 * US);
	assert_between(law.committed_bps, 350 * MBIT, 370 * MBIT);
}

TEST(adaptive_takes_free_capacity_within_a_few_rounds)
{
	start_blind();
	rounds(2, 30 * US);
	powercc_law_loss(&law, &params);
	rounds(7, 30 * US);
	assert_int_equal(law.rate_bps, 25 * GBIT);
}

TEST(a_nics_jitter_grows_only_while_no_sample_is_sharp)
{
	start_blind();
	rounds(1, 30 * US);
	rounds(50, 30 * US + 50);
	assert_int_equal(law.adaptive.noise.jitter_ns, 200);
	rounds(20, 30 * US);
	assert_int_equal(law.adaptive.noise.jitter_ns, 0);
}

/* The slope between such ACKs is 1 and -1 by turns, and the RTT is going nowhere. */
TEST(acks_that_are_close_together_do_not_drag_the_rate)
{
	start_blind();
	rounds(3, 30 * US);
	for (int i = 0; i < 1000; i++) {
		last.now_ns += 100;
		last.rtt_ns = 30 * US + i % 2 * 100;
		powercc_law_ack(&law, &params, last);
	}
	assert_between((double)law.power / POWERCC_ONE, 0.99, 1.01);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(every_profile_stays_in_range),
		CASE(published_profiles_match_floating_point_at_the_extremes),
		CASE(without_fast_react_only_a_rounds_end_counts),
		CASE(window_is_variable_or_fixed),
		CASE(only_adaptive_cuts_on_loss),
		CASE(adaptive_survives_a_sample_that_is_too_low),
		CASE(adaptive_survives_a_bad_first_sample),
		CASE(adaptive_follows_a_shorter_route),
		CASE(adaptive_tells_a_stall_from_a_queue),
		CASE(adaptive_takes_back_the_last_step_of_its_start),
		CASE(adaptive_starts_again_when_what_cost_its_rate_has_passed),
		CASE(adaptive_claims_no_share_of_a_longer_route),
		CASE(adaptive_believes_ecn_at_once),
		CASE(adaptive_gains_no_rate_that_it_does_not_use),
		CASE(adaptive_starts_again_after_a_first_sample_that_a_stall_delayed),
		CASE(a_lesser_fall_restarts_no_flow_that_is_marked_or_fast),
		CASE(a_sudden_rise_ends_a_start_and_a_low_sample_does_not),
		CASE(a_loss_ends_the_round),
		CASE(a_blind_start_pauses_once_after_its_first_flight),
		CASE(a_blind_start_goes_on_at_a_flight_an_rtt_if_its_peer_is_near),
		CASE(a_blind_start_cuts_to_what_got_through_but_only_once),
		CASE(adaptive_takes_free_capacity_within_a_few_rounds),
		CASE(a_nics_jitter_grows_only_while_no_sample_is_sharp),
		CASE(acks_that_are_close_together_do_not_drag_the_rate),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
