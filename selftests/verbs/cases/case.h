/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A case does something that a program may do, with the hosts open, and prints what it sees. Most
 * begin with a long WRITE, behind which the library holds the rest.
 */
#ifndef SELFTESTS_CASE_H
#define SELFTESTS_CASE_H

#include "../devices.h"

struct test_case {
	const char *name;
	void (*run)(void);
};

#define CASE(function)                             \
	{                                          \
		.name = #function, .run = function \
	}

/* The last of each is empty. */
extern const struct test_case queue_cases[], memory_cases[], event_cases[], process_cases[],
	traffic_cases[], failure_cases[], class_cases[], read_cases[];

/* Runs those that the arguments name, each on hosts of its own. @groups ends with NULL. */
int run_cases(const struct test_case *const *groups, int argc, char **argv);

/* Its peer never answers, so nothing completes. */
struct pair open_stuck(struct shape shape);

/* Waits in ibv_get_cq_event() until the host has one. */
struct ibv_wc sleep_for_completion(const struct host *host);

#endif
