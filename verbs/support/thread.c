// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sched.h>
#include <signal.h>
#include <string.h>

#include "thread.h"

int thread_start(pthread_t *thread, const char *name, void *(*run)(void *), void *argument)
{
	sigset_t all, old;
	cpu_set_t cpus;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		return err;

	/* The kernel keeps it within the job's cpuset. */
	memset(&cpus, 0xff, sizeof(cpus));
	pthread_setaffinity_np(*thread, sizeof(cpus), &cpus);
	pthread_setschedparam(*thread, SCHED_OTHER, &(struct sched_param){});
	pthread_setname_np(*thread, name);
	return 0;
}
