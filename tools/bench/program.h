/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the programs that make traffic in the VM have in common. */
#ifndef BENCH_PROGRAM_H
#define BENCH_PROGRAM_H

#include <err.h>
#include <time.h>

#include <util/types.h>

#define MUST(call)                           \
	do {                                 \
		if (call)                    \
			err(1, "%s", #call); \
	} while (0)

static inline u64 now_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

#endif
