// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What holds for every profile, and the published ones. An overflow would show as a value out of range. */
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
	last.bytes = drand48() < 0.1 ? 0 : random_extreme(0, U64_MAX);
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
				powercc_law_loss(&law, &params, 1);
			if (drand48() < 0.02)
				powercc_law_resume(&law, &params,
						   random_extreme(0, 1000 * NSEC_PER_SEC), 1);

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

TEST(published_profiles_ignore_a_loss_and_a_pause)
{
	params = defaults(POWERCC_PROFILE_ORIGINAL, 25 * GBIT);
	start();
	rounds(1, 10 * US);
	powercc_law_loss(&law, &params, 1);
	assert_false(powercc_law_resume(&law, &params, NSEC_PER_SEC, 1));
	assert_int_equal(law.rate_bps, 25 * GBIT);
	assert_int_equal(powercc_law_burst_bytes(&law, &params), 0);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(every_profile_stays_in_range),
		CASE(published_profiles_match_floating_point_at_the_extremes),
		CASE(without_fast_react_only_a_rounds_end_counts),
		CASE(window_is_variable_or_fixed),
		CASE(published_profiles_ignore_a_loss_and_a_pause),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
