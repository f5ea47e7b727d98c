// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which nodes a pattern stands for. */
#include <fnmatch.h>

#include <ibcc/pattern.h>

#include "unit.h"

static bool matches(const char *pattern, const char *name, u8 node_type)
{
	struct endport port = { .guid = 0x11, .node_guid = 0x10, .node_type = node_type };

	snprintf(port.name, sizeof(port.name), "%.64s", name);
	return pattern_matches(pattern, &port);
}

static void check(const char *pattern, const char *name, bool expected)
{
	if (matches(pattern, name, IB_NODE_TYPE_CA) != expected)
		fail_msg("'%s' has to %s '%s'", pattern, expected ? "match" : "miss", name);
}

TEST(patterns_as_sites_write_them)
{
	static const struct {
		const char *pattern, *match, *miss;
	} cases[] = {
		{ "gpu[05-08]", "gpu05 mlx5_0", "gpu5 mlx5_0" },
		{ "gpu[05-08]*", "GPU08 HCA-1", "gpu09 HCA-1" },
		{ "gpu[1-12]*", "gpu12 mlx5_0", "gpu13 mlx5_0" },
		{ "*[1-12] mlx5_0", "gpu3 mlx5_0", "gpu13 mlx5_0" },
		{ "gpu[8-12]", "gpu10", "gpu08" },
		{ "gpu1[01-12]", "gpu112", "gpu12" },
		{ "gpu[01-04] mlx5_[0-1]", "gpu04 mlx5_1", "gpu04 mlx5_2" },
		{ "r[1-2]n[01-18,20]", "r2n20 HCA-1", "r2n19 HCA-1" },
		{ "gpu[01,03],cpu[1-2], login", "login mlx5_0", "gpu02 mlx5_0" },
		{ "gpu01\r\ngpu02\n", "gpu01.example.org mlx5_0", "gpu011 mlx5_0" },
		{ "gpu01.example.org", "gpu01.example.org mlx5_0", "gpu01.example.com mlx5_0" },
		{ "n[1-9999999999999999999]", "n9999999999999999999", "n10000000000000000000" },
		{ "R05 leaf", "  R05   leaf ", "R05leaf" },
		{ "R05-leaf ", "R05-leaf", "R05-leaf2" },
		{ "node7 *", "node7 ", "node7" },
		{ "host[56]", "host6", "host56" },
		{ "host[13-5]", "host4", "host13" },
		{ "a\\[10-12]", "a[10-12]", "a11" },
		{ "*1", "gpu02 mlx5_1", "gpu01 mlx5_0" },
		{ "rack 1,*", "rack 1, host 2", "rack 2, host 1" },
		{ "MT4123", "MT4123 mlx5_0", "MT4123 ConnectX6   Mellanox Technologies" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		check(cases[i].pattern, cases[i].match, true);
		check(cases[i].pattern, cases[i].miss, false);
	}
	check("gpu[08-05]*", "gpu06 mlx5_0", false);
	check(",", "", false);
	check("0x7,0x10", "any", true);
	check("0x7,0x12", "any", false);
	assert_true(matches("core-[a-b]", "MF0;core-a:MQM8700/U1", IB_NODE_TYPE_SWITCH));
	assert_false(matches("R05", "R05 leaf A", IB_NODE_TYPE_SWITCH));
}

TEST(a_host_list_matches_just_what_it_expands_to)
{
	for (int round = 0; round < 200; round++) {
		int width = (int)(1 + lrand48() % 3), low = (int)(lrand48() % 120);
		int high = low + (int)(lrand48() % 30), single = (int)(lrand48() % 160);
		struct message pattern, name, listed;

		complain(&pattern, "n[%0*d-%0*d,%0*d]", width, low, width, high, width, single);
		for (int number = 0; number < 160; number++) {
			bool in_list = (number >= low && number <= high) || number == single;

			complain(&listed, "n%0*d mlx5_0", width, number);
			for (int digits = 1; digits <= 4; digits++) {
				complain(&name, "n%0*d mlx5_0", digits, number);
				check(pattern.text, name.text,
				      in_list && !strcmp(name.text, listed.text));
			}
		}
	}
}

static struct message random_text(const char *const *pieces, size_t count)
{
	struct message text = {};

	for (long left = 1 + lrand48() % 4; left; left--)
		add_item(&text, "", "", "%s", pieces[lrand48() % count]);
	return text;
}

TEST(a_shell_pattern_keeps_its_meaning)
{
	static const char *const tokens[] = { "a",     "1",    "*",	"?",  "[12]",
					      "[0-9]", "[!a]", "[1,2]", "\\1" };
	static const char *const letters[] = { "a", "A", "1", "2", "," };

	for (int round = 0; round < 20000; round++) {
		struct message pattern = random_text(tokens, ARRAY_SIZE(tokens));
		struct message name = random_text(letters, ARRAY_SIZE(letters));

		check(pattern.text, name.text, !fnmatch(pattern.text, name.text, FNM_CASEFOLD));
	}
}

/* Trying each way to cut the name would not end. */
TEST(many_ranges_in_a_row)
{
	struct message pattern = {};
	char name[61] = "";

	memset(name, '1', sizeof(name) - 1);
	for (int i = 0; i < 40; i++)
		add_item(&pattern, "", "", "[1-111]");
	check(pattern.text, name, true);
	name[sizeof(name) - 2] = 'x';
	check(pattern.text, name, false);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(patterns_as_sites_write_them),
		CASE(a_host_list_matches_just_what_it_expands_to),
		CASE(a_shell_pattern_keeps_its_meaning),
		CASE(many_ranges_in_a_row),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
