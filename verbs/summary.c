// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "powercc run --summary": what was paced, on standard error as the program exits. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <process/environment.h>

#include "status.h"

static __attribute__((destructor)) void print_summary(void)
{
	const char *pid = getenv(POWERCC_ENV_SUMMARY);
	struct message process, prefix;
	struct process_device sums;
	bool used = false;

	if (!pid)
		return;

	complain(&process, "powercc: %s[%d]:", shown(program_invocation_short_name).text, getpid());
	for (u32 i = 0; status_sums_at_exit(i, &sums); i++) {
		complain(&prefix, "%s %s:", process.text, shown(sums.name).text);
		used |= write_process_device(stderr, prefix.text, &sums);
	}
	if (!used && strtol(pid, NULL, 10) == getpid())
		fprintf(stderr, "%s nothing paced: this process made no QP through libibverbs\n",
			process.text);
}
