/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The thread that answers the command, and that notices the kernel module coming and going. It runs
 * while the process has a device open. If it cannot be started, the QPs are paced all the same.
 */
#ifndef VERBS_CONTROL_H
#define VERBS_CONTROL_H

#include <stdbool.h>

/* After a context has come or gone. The caller holds no lock. */
void control_update(void);

void control_before_fork(void);
void control_after_fork(bool in_child);

#endif
