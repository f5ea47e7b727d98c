/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Takes the place of the guest's idle loop. An idle guest's clock follows the real one, and shows
 * the host's load as late timers. A busy guest's counts instructions, and a NOP costs the emulator
 * nothing.
 */
#ifndef BENCH_SPIN_H
#define BENCH_SPIN_H

#include <err.h>
#include <sched.h>

/* Per iteration: the NOPs, the increment and the jump. */
#define SPIN_INSTRUCTIONS 256

static inline void spin(unsigned long long *turns)
{
	if (sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){}))
		err(1, "cannot lower the priority");
	for (;;)
		asm volatile(".fill %c1, 1, 0x90; incq %0"
			     : "+m"(*turns)
			     : "i"(SPIN_INSTRUCTIONS - 2));
}

#endif
