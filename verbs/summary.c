// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* "powercc run --summary": what was paced, on standard error as the program exits. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include <process/environment.h>

#include "qp.h"

/* A signal handler may call exit() in a thread that holds the lock. */
static bool lock_briefly(pthread_mutex_t *lock)
{
	struct timespec deadline;

	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	return !pthread_mutex_timedlock(lock, &deadline);
}

/* No QP is freed without registry_lock, so its counters can be read even without the other lock. */
static void add_context(struct process_device *sums, struct context *context)
{
	bool locked = lock_briefly(&context->lock);
	const struct qp *qp;

	for (u32 key = 0; (qp = qp_next(context, &key));)
		traffic_add(&sums->traffic, &qp->traffic);
	if (locked)
		pthread_mutex_unlock(&context->lock);
}

/* Returns whether the device has had a QP. */
static bool print_device(const char *process, const struct device *device)
{
	struct process_device sums = device->sums;
	struct context *context;
	struct message prefix;

	for (u32 key = 0; (context = table_next(&contexts, &key));) {
		if (context->device == device && !context->engine.inherited)
			add_context(&sums, context);
	}
	complain(&prefix, "%s %s:", process, shown(sums.name).text);
	return write_process_device(stderr, prefix.text, &sums);
}

static __attribute__((destructor)) void print_summary(void)
{
	const char *pid = getenv(POWERCC_ENV_SUMMARY);
	struct message process;
	bool used = false;

	if (!pid || !lock_briefly(&registry_lock))
		return;

	complain(&process, "powercc: %s[%d]:", shown(program_invocation_short_name).text, getpid());
	for (const struct device *device = devices; device; device = device->next)
		used |= print_device(process.text, device);
	pthread_mutex_unlock(&registry_lock);
	if (!used && strtol(pid, NULL, 10) == getpid())
		fprintf(stderr, "%s nothing paced: this process made no QP through libibverbs\n",
			process.text);
}
