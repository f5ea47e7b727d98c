// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

#include "hangup.h"

/* The first two are written only while our handler is not installed. */
static struct sigaction opensms;
static sem_t *bell;
static atomic_bool came;

static void on_hangup(int number)
{
	came = true;
	sem_post(bell);
	opensms.sa_handler(number);
}

bool hangup_came(sem_t *doorbell)
{
	struct sigaction ours;

	if (bell)
		return atomic_exchange(&came, false);
	if (sigaction(SIGHUP, NULL, &opensms) || opensms.sa_flags & SA_SIGINFO ||
	    opensms.sa_handler == SIG_DFL || opensms.sa_handler == SIG_IGN)
		return false;

	bell = doorbell;
	ours = opensms;
	ours.sa_handler = on_hangup;
	sigaction(SIGHUP, &ours, NULL);
	return true;
}

void hangup_forget(void)
{
	if (bell)
		sigaction(SIGHUP, &opensms, NULL);
	bell = NULL;
}
