/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Turns the NIC's completion timestamps into the host's time, without reading the NIC's clock. A
 * completion cannot be later than the poll that finds it, and the promptest poll shows the offset.
 */
#ifndef VERBS_NIC_CLOCK_H
#define VERBS_NIC_CLOCK_H

#include <util/types.h>

struct nic_clock {
	u64 khz; /* 0 if the NIC has no timestamps */
	u64 mask;

	/* The last timestamp, and its time on the host. */
	u64 ticks;
	u64 host_ns;
};

/* For a completion that came between the polls at @earliest_ns and @latest_ns. */
u64 nic_clock_to_host_ns(struct nic_clock *clock, u64 ticks, u64 earliest_ns, u64 latest_ns);

#endif
