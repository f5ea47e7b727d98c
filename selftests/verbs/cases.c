// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* usage: cases NAME... */
#include "cases/case.h"

int main(int argc, char **argv)
{
	static const struct test_case *const groups[] = {
		queue_cases,   memory_cases, event_cases, process_cases, traffic_cases,
		failure_cases, class_cases,  read_cases,  NULL
	};

	return run_cases(groups, argc, argv);
}
