/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Changes to the pacing of QPs that come from outside the program. The caller holds no lock. */
#ifndef VERBS_CHANGES_H
#define VERBS_CHANGES_H

#include <process/status.h>

/* Returns whether the process has the QP. */
bool changes_apply(const struct process_request *request);

/* Hands over to the kernel module if that has come, and takes over if it has gone. */
void changes_follow_module(void);

#endif
