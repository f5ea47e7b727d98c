// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "powercc run --summary": what was paced, on standard error as the program exits. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <process/environment.h>

#include "status.h"

static __attribute__((destructor)) void print_summary(void)
{
	const char *pid = getenv(POWERCC_ENV_SUMMARY);
	struct message process;
	struct status status;
	bool used = false;

	if (!pid)
		return;

	complain(&process, "powercc: %s[%d]:", shown(program_invocation_short_name).text, getpid());
	status_take(&status);
	for (u32 i = 0; i < status.device_count; i++) {
		struct message prefix;

		complain(&prefix, "%s %s:", process.text, shown(status.devices[i].name).text);
		used |= write_process_device(stderr, prefix.text, &status.devices[i]);
	}
	if (!used && strtol(pid, NULL, 10) == getpid())
		fprintf(stderr, "%s nothing paced: this process made no QP through libibverbs\n",
			process.text);
	status_free(&status);
}
