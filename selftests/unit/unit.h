/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_TEST_UNIT_H
#define POWERCC_TEST_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>

#include <cmocka.h>

#include <transport/sender.h>

#include "random.h"

#define US NSEC_PER_USEC
#define MS NSEC_PER_MSEC
#define MBIT 1000000ULL
#define GBIT 1000000000ULL

#define TEST(name) static void test_##name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_setup(test_##name, seed)

#define assert_between(value, low, high) check_between(#value, value, low, high, __LINE__)
#define assert_close(value, expected) \
	check_between(#value, value, 0.999 * (expected), 1.001 * (expected), __LINE__)

static inline void check_between(const char *what, double value, double low, double high, int line)
{
	if (!(value >= low && value <= high))
		fail_msg("line %d: %s is %g, not between %g and %g", line, what, value, low, high);
}

static inline int seed(void **state __attribute__((unused)))
{
	srand48(1);
	return 0;
}

static inline struct powercc_params defaults(enum powercc_profile profile, u64 line_rate_bps)
{
	const struct powercc_choices choices = { .values.profile = profile };
	struct powercc_params params;

	powercc_resolve(&params, &choices, line_rate_bps);
	return params;
}

/* The program's one argument is a glob for the tests to run. */
static inline void choose_tests(int argc, char **argv)
{
	static char filter[256];

	snprintf(filter, sizeof(filter), "test_%s", argc > 1 ? argv[1] : "*");
	cmocka_set_test_filter(filter);
	cmocka_set_message_output(CM_OUTPUT_TAP);
}

#endif
