/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_NIC_CALLS_H
#define POWERCC_NIC_CALLS_H

#include "timers.h"

/* Whether @clock is one of those that become virtual. */
bool is_monotonic(clockid_t clock);
/* The program did something that may wake another of its threads. It takes the lock. */
void note_write(void);

#endif
