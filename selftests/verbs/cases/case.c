// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "case.h"

static const struct test_case *find_case(const struct test_case *const *groups, const char *name)
{
	for (; *groups; groups++) {
		for (const struct test_case *entry = *groups; entry->name; entry++) {
			if (!strcmp(entry->name, name))
				return entry;
		}
	}
	errx(EXIT_FAILURE, "there is no case '%s'", name);
}

int run_cases(const struct test_case *const *groups, int argc, char **argv)
{
	setlinebuf(stdout);
	for (int i = 1; i < argc; i++) {
		const struct test_case *entry = find_case(groups, argv[i]);

		printf("%s:\n", entry->name);
		open_test_hosts(false);
		probe_qps(&sender);
		entry->run();
		hosts_close();
	}
	return EXIT_SUCCESS;
}

struct pair open_stuck(struct shape shape)
{
	struct pair pair = pair_open(shape);

	set_state(pair.peer, IBV_QPS_ERR);
	return pair;
}
