// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* perftest times with RDTSC. The kernel can make that instruction fault, and we then answer it. */
#include <signal.h>
#include <sys/prctl.h>

#include "../libc.h"
#include "../settings.h"
#include "timers.h"
#include "tsc.h"

#ifdef __x86_64__

static struct sigaction previous;

static void answer_rdtsc(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const u8 *code = user_pointer(registers[REG_RIP]);
	u64 ticks = virtual_monotonic_ns();

	if (info->si_code == SI_KERNEL && code[0] == 0x0f && code[1] == 0x31) {
		registers[REG_RIP] += 2;
	} else if (info->si_code == SI_KERNEL && code[0] == 0x0f && code[1] == 0x01 &&
		   code[2] == 0xf9) { /* RDTSCP */
		registers[REG_RIP] += 3;
		registers[REG_RCX] = 0;
	} else {
		/* It faults again, as if we had not been here. */
		sigaction(signal, &previous, NULL);
		return;
	}
	registers[REG_RAX] = (u32)ticks;
	registers[REG_RDX] = (u32)(ticks >> 32);
}

void tsc_start(void)
{
	struct sigaction action = { .sa_sigaction = answer_rdtsc,
				    .sa_flags = SA_SIGINFO | SA_NODEFER };

	if (sigaction(SIGSEGV, &action, &previous) || prctl(PR_SET_TSC, PR_TSC_SIGSEGV))
		die("--tsc: %s", strerror(errno));
}

/* The setting would outlive exec(), and the handler would not. */
static void restore_tsc(void)
{
	if (options.tsc)
		prctl(PR_SET_TSC, PR_TSC_ENABLE);
}

AFTER_FORK(restore_tsc)

#else

void tsc_start(void)
{
	die("--tsc needs x86-64");
}

#endif
