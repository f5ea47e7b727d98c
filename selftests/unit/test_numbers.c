// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Fixed point, PSNs, and numbers as people type them. */
#include <math.h>

#include <transport/psn.h>

#include "unit.h"

TEST(mul_div_is_exact_or_saturates)
{
	assert_int_equal(powercc_mul_div(1ULL << 63, 6, 4), 3ULL << 62);
	assert_int_equal(powercc_mul_div(U64_MAX - 1, U64_MAX, U64_MAX), U64_MAX - 1);
	assert_int_equal(powercc_mul_div(1ULL << 63, 4, 2), U64_MAX);
	assert_int_equal(powercc_mul_div(1, 1, 0), U64_MAX);
}

TEST(blend_stays_between_its_ends)
{
	for (int i = 0; i < 100000; i++) {
		u64 from = random_extreme(0, U64_MAX), to = random_extreme(0, U64_MAX);
		u64 whole = random_extreme(1, POWERCC_RTT_MAX_NS);

		assert_in_range(powercc_blend(from, to, random_extreme(0, whole), whole),
				powercc_min(from, to), powercc_max(from, to));
		assert_int_equal(powercc_blend(from, to, whole, whole), to);
	}
}

/* A chord of the curve lies at most 0.0861 under it. */
TEST(log2_is_exact_at_powers_of_two_and_close_between_them)
{
	for (int bit = 0; bit < 64; bit++)
		assert_int_equal(powercc_log2(1ULL << bit), bit * POWERCC_ONE);

	for (int i = 0; i < 100000; i++) {
		u64 value = random_extreme(1, U64_MAX - 1);

		assert_between(log2(value) - (double)powercc_log2(value) / POWERCC_ONE, -1e-9,
			       0.0861);
		assert_true(powercc_log2(value + 1) >= powercc_log2(value));
	}
}

TEST(psn_unwraps_in_both_directions)
{
	for (int i = 0; i < 100000; i++) {
		u64 near = powercc_psn_first_seq(random_extreme(0, POWERCC_PSN_MASK)) +
			   random_extreme(0, 1ULL << 30) * POWERCC_PSN_SPACE;
		u64 distance = random_extreme(0, POWERCC_PSN_SPACE / 2 - 1);
		u64 seq = i % 2 ? near + distance : near - distance;

		assert_int_equal(powercc_psn_to_seq(seq & POWERCC_PSN_MASK, near), seq);
	}
}

TEST(typed_numbers)
{
	static const struct {
		const char *text;
		enum powercc_unit unit;
		int err;
		u64 value;
	} cases[] = {
		{ "25G", POWERCC_UNIT_RATE, 0, 25 * GBIT },
		{ "25Gbit", POWERCC_UNIT_RATE, 0, 25 * GBIT },
		{ "25 Gbit/s", POWERCC_UNIT_RATE, 0, 25 * GBIT },
		{ "100Mbps", POWERCC_UNIT_RATE, 0, 100 * MBIT },
		{ "2.5g", POWERCC_UNIT_RATE, 0, 2500 * MBIT },
		{ ".1k", POWERCC_UNIT_RATE, 0, 100 },
		{ "28960ns", POWERCC_UNIT_TIME, 0, 28960 },
		{ "28.96US", POWERCC_UNIT_TIME, 0, 28960 },
		{ "2ms", POWERCC_UNIT_TIME, 0, 2 * MS },
		{ "1s", POWERCC_UNIT_TIME, 0, 1000 * MS },
		{ "010", POWERCC_UNIT_NONE, 0, 10 },
		{ "18446744073709551615", POWERCC_UNIT_NONE, 0, U64_MAX },
		{ "18446744073709551616", POWERCC_UNIT_NONE, -ERANGE, 0 },
		{ "99999999T", POWERCC_UNIT_RATE, -ERANGE, 0 },
		{ "25Gb/s", POWERCC_UNIT_RATE, 0, 25 * GBIT },
		{ "25GB", POWERCC_UNIT_RATE, -EINVAL, 0 },
		{ "25MBps", POWERCC_UNIT_RATE, -EINVAL, 0 },
		{ "2,5G", POWERCC_UNIT_RATE, -EINVAL, 0 },
		{ "2ms", POWERCC_UNIT_RATE, -EINVAL, 0 },
		{ "G", POWERCC_UNIT_RATE, -EINVAL, 0 },
		{ "1.5ns", POWERCC_UNIT_TIME, -EINVAL, 0 },
		{ "1k", POWERCC_UNIT_NONE, -EINVAL, 0 },
		{ "-1", POWERCC_UNIT_NONE, -EINVAL, 0 },
		{ ".", POWERCC_UNIT_NONE, -EINVAL, 0 },
		{ "", POWERCC_UNIT_NONE, -EINVAL, 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		u64 value = 0;
		int err = powercc_parse_number(cases[i].text, cases[i].unit, &value);

		if (err != cases[i].err || value != cases[i].value)
			fail_msg("'%s' gives %llu, error %d", cases[i].text, value, err);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(mul_div_is_exact_or_saturates),
		CASE(blend_stays_between_its_ends),
		CASE(log2_is_exact_at_powers_of_two_and_close_between_them),
		CASE(psn_unwraps_in_both_directions),
		CASE(typed_numbers),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
