/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What both pacers decide alike: which packets give an RTT sample, and when a probe asks for one. */
#ifndef POWERCC_SAMPLING_H
#define POWERCC_SAMPLING_H

#include <law/law.h>

/* With a full window, a probe is sent after this many RTTs, to detect a tail loss. */
#define POWERCC_PROBE_RTTS 4

/* The wait for a probe until there is an RTT. */
#define POWERCC_FIRST_PROBE_NS (100 * NSEC_PER_MSEC)

/* A peak fades to about a third over this many lower values. */
#define POWERCC_PEAK_VALUES 16

/* The highest of the recent values, once @value has been seen too. */
static inline u32 powercc_recent_peak(u32 peak, u64 value)
{
	return powercc_max(value, peak - peak / POWERCC_PEAK_VALUES);
}

/* An RTT includes the packet's own transmission, so a short one would give too low a base RTT. */
static inline bool powercc_is_full_size(u64 packet_bytes, u32 peak_bytes)
{
	return 4 * packet_bytes >= 3ULL * peak_bytes;
}

static inline u64 powercc_expected_rtt_ns(const struct powercc_law *law)
{
	return powercc_max(law->last_rtt_ns, powercc_law_usual_rtt_ns(law));
}

static inline u64 powercc_probe_wait_ns(const struct powercc_law *law)
{
	return law->last_rtt_ns ? POWERCC_PROBE_RTTS * powercc_expected_rtt_ns(law) :
				  POWERCC_FIRST_PROBE_NS;
}

#endif
