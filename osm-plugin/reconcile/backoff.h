/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* How long to wait before something that failed is tried again. */
#ifndef POWERCC_OSM_BACKOFF_H
#define POWERCC_OSM_BACKOFF_H

#include <util/types.h>

/* The first pause before a failing port is tried again. */
#define POWERCC_BACKOFF_FIRST_NS (1ULL * NSEC_PER_SEC)

/* Each pause is this many times the last. It is steep because OpenSM logs every timeout. */
#define POWERCC_BACKOFF_FACTOR 4

/* The longest pause, in periods. An unsupported port is asked again as often. */
#define POWERCC_BACKOFF_PERIODS 10

/* The pause after the @failures'th failure in a row. */
static inline u64 backoff_ns(unsigned int failures, u64 period)
{
	u64 pause = period < POWERCC_BACKOFF_FIRST_NS ? period : POWERCC_BACKOFF_FIRST_NS;
	u64 longest = POWERCC_BACKOFF_PERIODS * period;

	for (; failures > 1 && pause < longest; failures--)
		pause *= POWERCC_BACKOFF_FACTOR;
	return pause < longest ? pause : longest;
}

#endif
