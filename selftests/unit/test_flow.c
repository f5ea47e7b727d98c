// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A flow's per-QP settings, rules, RTT histogram and saved state. */
#include <arpa/inet.h>
#include <math.h>

#include <law/law.h>
#include <settings/edits.h>
#include <transport/histogram.h>

#include "unit.h"

#define ANY_DSCP (-1)

static struct powercc_rule rule(const char *address, int prefix_len, int dscp)
{
	struct powercc_rule result = {
		.match = { .has_prefix = address,
			   .prefix_len = prefix_len,
			   .has_dscp = dscp != ANY_DSCP,
			   .dscp = dscp },
	};

	if (address)
		assert_int_equal(inet_pton(AF_INET6, address, result.match.address), 1);
	return result;
}

static long best(const struct powercc_rule *rules, unsigned int count, const char *address, u8 dscp)
{
	const struct powercc_rule *found =
		powercc_best_rule(rules, count, rule(address, 0, 0).match.address, dscp);

	return found ? found - rules : -1;
}

TEST(longest_prefix_wins_and_then_a_dscp)
{
	const struct powercc_rule rules[] = {
		rule("::ffff:10.0.0.0", 104, 26),
		rule("::ffff:10.1.128.0", 113, ANY_DSCP),
		rule("::ffff:10.0.0.0", 104, ANY_DSCP),
		rule("::", 0, ANY_DSCP),
		rule(NULL, 0, 26),
	};

	assert_int_equal(best(rules, 5, "::ffff:10.1.255.1", 26), 1);
	assert_int_equal(best(rules, 5, "::ffff:10.1.127.1", 26), 0);
	assert_int_equal(best(rules, 5, "::ffff:10.1.127.1", 0), 2);
	assert_int_equal(best(rules, 5, "::ffff:11.0.0.0", 26), 4);
	assert_int_equal(best(rules, 5, "::ffff:11.0.0.0", 0), -1);
	assert_int_equal(best(rules, 5, "fd00::1", 26), 3);
}

TEST(a_cap_wins_over_every_other_rate)
{
	const struct powercc_qp_choices qp = {
		.values = { [POWERCC_QP_profile] = POWERCC_PROFILE_ORIGINAL,
			    [POWERCC_QP_cap_bps] = MBIT },
		.given = { [POWERCC_QP_profile] = true, [POWERCC_QP_cap_bps] = true },
	};
	struct powercc_choices device = {};
	struct powercc_params params;

	assert_int_equal(powercc_choose(&device, POWERCC_SETTING_gamma_permille, "123"), 0);
	powercc_qp_resolve(&params, &device, &qp, 25 * GBIT);
	assert_int_equal(params.line_rate_bps, MBIT);
	assert_int_equal(params.min_rate_bps, MBIT);
	assert_int_equal(params.start_rate_bps, MBIT);
	assert_int_equal(params.target_permille, 1050);
	assert_int_equal(params.gamma_permille, 123);
}

static int parse_rule(const char *dscp, const char *weight, struct powercc_rule *result)
{
	struct powercc_match match = {};
	struct edits edits = {};
	struct message problem;

	if (edits_add_to_rule(&edits, &match, "dscp", dscp, &problem) ||
	    edits_add_to_rule(&edits, &match, "weight", weight, &problem))
		return -1;
	*result = edits_as_rule(&edits, &match);
	return 0;
}

TEST(weight_is_a_whole_number_from_1_to_16)
{
	static const char *const bad[] = { "0", "17", "-1", "1.5", "2x", "50%", "1k", "" };
	struct powercc_choices device = {};
	struct powercc_rule parsed;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		assert_int_equal(parse_rule("8", bad[i], &parsed), -1);
		assert_true(powercc_choose(&device, POWERCC_SETTING_weight, bad[i]) < 0);
	}
	assert_int_equal(parse_rule("8", "1", &parsed), 0);
	assert_int_equal(parse_rule("8", "16", &parsed), 0);
}

static u64 weight_at(const struct powercc_choices *device, const struct powercc_rule *rules,
		     u8 dscp)
{
	const struct powercc_rule *found = powercc_best_rule(rules, 3, rules->match.address, dscp);
	struct powercc_params params;

	powercc_qp_resolve(&params, device,
			   found ? &found->choices : &(struct powercc_qp_choices){}, 25 * GBIT);
	return params.weight;
}

TEST(weight_of_a_rule_replaces_that_of_the_device)
{
	struct powercc_choices device = {};
	struct powercc_rule rules[3];

	assert_int_equal(parse_rule("8", "1", &rules[0]), 0);
	assert_int_equal(parse_rule("26", "4", &rules[1]), 0);
	assert_int_equal(parse_rule("46", "default", &rules[2]), 0);
	assert_int_equal(weight_at(&device, rules, 0), 1);
	assert_int_equal(weight_at(&device, rules, 26), 4);

	assert_int_equal(powercc_choose(&device, POWERCC_SETTING_weight, "3"), 0);
	assert_int_equal(weight_at(&device, rules, 0), 3);
	assert_int_equal(weight_at(&device, rules, 8), 1);
	assert_int_equal(weight_at(&device, rules, 26), 4);
	assert_int_equal(weight_at(&device, rules, 46), 3);
}

TEST(histogram_has_each_sample_in_its_bucket)
{
	for (int round = 0; round < 200; round++) {
		struct powercc_histogram histogram = {};
		u64 rtts_ns[50];

		for (size_t i = 0; i < ARRAY_SIZE(rtts_ns); i++) {
			rtts_ns[i] = random_extreme(POWERCC_RTT_MIN_NS << round % 16,
						    POWERCC_RTT_MAX_NS);
			powercc_histogram_add(&histogram, rtts_ns[i]);
		}
		for (int bucket = 0; bucket < POWERCC_HISTOGRAM_BUCKETS; bucket++) {
			u64 low_ns = powercc_histogram_bound_ns(&histogram, bucket);
			u64 high_ns = powercc_histogram_bound_ns(&histogram, bucket + 1);
			bool last = bucket == POWERCC_HISTOGRAM_BUCKETS - 1;
			int count = 0;

			for (size_t i = 0; i < ARRAY_SIZE(rtts_ns); i++)
				count += rtts_ns[i] >= low_ns && (last || rtts_ns[i] < high_ns);
			assert_int_equal(histogram.weights[bucket], count * POWERCC_SAMPLE_WEIGHT);
			assert_between(high_ns, low_ns + 1, 1.125 * low_ns);
		}
	}
}

TEST(histogram_forgets_an_old_path)
{
	struct powercc_histogram histogram = {};

	for (int i = 0; i < 100000; i++)
		powercc_histogram_add(&histogram, 10 * US);
	for (int i = 0; i < 20000; i++)
		powercc_histogram_add(&histogram, 500 * MS);

	for (int bucket = 0; bucket < POWERCC_HISTOGRAM_BUCKETS; bucket++) {
		if (histogram.weights[bucket])
			assert_between(powercc_histogram_bound_ns(&histogram, bucket), 440 * MS,
				       500 * MS);
	}
	assert_between(histogram.total / POWERCC_SAMPLE_WEIGHT, POWERCC_HISTOGRAM_SAMPLES / 2,
		       POWERCC_HISTOGRAM_SAMPLES);
}

/* One RTT in 50 is late, each by another amount. */
TEST(histogram_keeps_a_thin_tail)
{
	struct powercc_histogram histogram = {};

	for (int i = 0; i < 20000; i++) {
		u64 late = 0;

		powercc_histogram_add(&histogram,
				      i % 50 ? 2 * MS : (u64)(3 * MS * pow(1.1, i / 50 % 32)));
		for (int bucket = 1; bucket < POWERCC_HISTOGRAM_BUCKETS; bucket++)
			late += histogram.weights[bucket];
		if (i >= 2000)
			assert_between(1000 * late / histogram.total, 17, 23);
	}
}

/* This fails if the law gains a field that the table lacks, or outgrows a field's range. */
TEST(saved_state_is_all_that_the_law_remembers)
{
	const struct powercc_params params = defaults(POWERCC_PROFILE_ADAPTIVE, 25 * GBIT);
	struct powercc_ack ack = {};
	struct powercc_law law;
	u64 path_ns = 20 * US;

	powercc_law_init(&law, &params);
	for (int i = 0; i < 200000; i++) {
		const struct powercc_law_state saved = powercc_law_save(&law);
		struct powercc_law copy = powercc_law_load(&saved);

		for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++)
			assert_true(saved.by_id[id] <= powercc_law_fields[id].max);

		if (i % 5000 == 0)
			path_ns = random_between(10 * US, 40 * US);
		ack.now_ns += 5 * US;
		ack.rtt_ns = path_ns + (i % 50 ? 0 : random_between(0, 20 * US));
		ack.ack_seq++;
		ack.snd_nxt = ack.ack_seq + 4;
		powercc_law_ack(&law, &params, ack);
		powercc_law_ack(&copy, &params, ack);
		assert_memory_equal(powercc_law_save(&copy).by_id, powercc_law_save(&law).by_id,
				    sizeof(saved));
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(longest_prefix_wins_and_then_a_dscp),
		CASE(a_cap_wins_over_every_other_rate),
		CASE(weight_is_a_whole_number_from_1_to_16),
		CASE(weight_of_a_rule_replaces_that_of_the_device),
		CASE(histogram_has_each_sample_in_its_bucket),
		CASE(histogram_forgets_an_old_path),
		CASE(histogram_keeps_a_thin_tail),
		CASE(saved_state_is_all_that_the_law_remembers),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
