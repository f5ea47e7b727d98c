// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What libConfuse gets to read. Its time is quadratic in a run of blanks, and in single quotes. */
#include <sys/mman.h>
#include <unistd.h>

#include <confuse.h>

#include <util/config_text.h>

#include "unit.h"

static char *prepared(const char *text)
{
	int fd = memfd_create("config", 0);
	struct message path, error;
	char *result;

	assert_int_equal(write(fd, text, strlen(text)), strlen(text));
	complain(&path, "/proc/self/fd/%d", fd);
	result = config_text_read(path.text, &error);
	close(fd);
	return result;
}

TEST(config_text_has_no_long_run_of_blanks)
{
	static char text[2 << 20];

	for (const char *filler = " \t#/"; *filler; filler++) {
		char *result;

		memset(text, *filler, sizeof(text) - 1);
		result = prepared(text);
		assert_in_range(strlen(result), 0, 1);
		free(result);
	}
}

/* The caller frees it. */
static char *value_in(const char *text)
{
	cfg_opt_t options[] = { CFG_STR("name", "", 0), CFG_END() };
	cfg_t *cfg = cfg_init(options, 0);
	char *value;

	assert_int_equal(cfg_parse_buf(cfg, text), CFG_SUCCESS);
	value = strdup(cfg_getstr(cfg, "name"));
	cfg_free(cfg);
	return value;
}

TEST(config_text_has_no_single_quotes_and_means_the_same)
{
	static const char *const pieces[] = { "x41",  " ",    "\t",   "\n",	 "\"",
					      "${A}", "#",    "\\\\", "\\'",	 "\\n",
					      "\\\n", "\\\"", "\\$",  "\xc3\xa9" };

	for (int round = 0; round < 2000; round++) {
		struct message text = { "name = '" };
		char *result, *before, *after, *end = strchr(text.text, '\0');

		for (int i = 0; i < 5; i++)
			end = stpcpy(end, pieces[lrand48() % ARRAY_SIZE(pieces)]);
		*end = '\'';

		result = prepared(text.text);
		assert_int_equal(result[strlen("name = ")], '"');
		before = value_in(text.text);
		after = value_in(result);
		assert_string_equal(after, before);
		free(result);
		free(before);
		free(after);
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(config_text_has_no_long_run_of_blanks),
		CASE(config_text_has_no_single_quotes_and_means_the_same),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
