/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Notices QPs whose segments do not complete. */
#ifndef VERBS_WATCHDOG_H
#define VERBS_WATCHDOG_H

#include "qp.h"

/* A few times a second. The caller holds the pacer's lock. */
void watchdog_check(struct qp *qp);

#endif
