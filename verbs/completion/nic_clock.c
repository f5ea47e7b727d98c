// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/fixed.h>

#include "nic_clock.h"

/*
 * The estimate runs fast by this part, 250 ppm, which is more than two crystals differ. So the
 * polls only ever have to pull it back.
 */
#define DRIFT_DIVISOR 4000

u64 nic_clock_to_host_ns(struct nic_clock *clock, u64 ticks, u64 earliest_ns, u64 latest_ns)
{
	u64 ahead = (ticks - clock->ticks) & clock->mask;
	u64 behind = (clock->ticks - ticks) & clock->mask;
	u64 apart_ns = powercc_min(
		powercc_mul_div(powercc_min(ahead, behind), NSEC_PER_MSEC, clock->khz), latest_ns);
	u64 host_ns = latest_ns;

	/* Each CQ is in order, but the next one may hold older completions. */
	if (clock->host_ns && ahead <= behind)
		host_ns =
			clock->host_ns + apart_ns + (apart_ns + DRIFT_DIVISOR - 1) / DRIFT_DIVISOR;
	else if (clock->host_ns)
		host_ns = powercc_excess(clock->host_ns, apart_ns);

	clock->ticks = ticks;
	clock->host_ns = powercc_clamp(host_ns, earliest_ns, latest_ns);
	return clock->host_ns;
}
