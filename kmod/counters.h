/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The one table of counters. Documentation/settings.rst says what each means. */
#ifndef POWERCC_COUNTERS_H
#define POWERCC_COUNTERS_H

#define POWERCC_COUNTERS(X)   \
	X(flows_created)      \
	X(flows_paired)       \
	X(flows_removed)      \
	X(packets_paced)      \
	X(packets_unpaced)    \
	X(dropped_on_nak)     \
	X(dropped_on_rewind)  \
	X(dropped_on_silence) \
	X(dropped_on_qp_end)  \
	X(transmit_errors)    \
	X(acks_requested)     \
	X(acks)               \
	X(acks_ignored)       \
	X(naks)               \
	X(rnr_naks)           \
	X(rewinds)            \
	X(probes)

#define POWERCC_COUNTER_ID(name) POWERCC_COUNTER_##name,

enum powercc_counter_id {
	POWERCC_COUNTERS(POWERCC_COUNTER_ID) POWERCC_COUNTER_COUNT
};

struct powercc_counters {
	unsigned long by_id[POWERCC_COUNTER_COUNT];
};

#endif
