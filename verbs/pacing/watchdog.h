/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Notices QPs whose segments do not complete. */
#ifndef VERBS_WATCHDOG_H
#define VERBS_WATCHDOG_H

#include "../objects/qp.h"

/* Between two checks. So a stall is at least this long. */
#define WATCHDOG_GAP_NS (200 * NSEC_PER_MSEC)

/*
 * Checks the pacer's QPs if that is due, and has the thread come back while segments are in flight.
 * The caller holds the pacer's lock.
 */
void watchdog_run(struct pacer *pacer);

#endif
