/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile's start when it is told how long a path can be.
 *
 *	flight  pause    the rest of the longest path's window
 *	|||||||..........|||||||||||||||||||||||||||||||||||||||
 *	             ^ a near peer's first ACK                 ^ a far one's
 *
 * A short flow has to send at once, and a long path holds much. But a crowd of near senders would
 * fill their switch before any of them heard of it, so the flow first gives them time to hear.
 */
#ifndef POWERCC_BLIND_H
#define POWERCC_BLIND_H

#include <powercc/power.h>

/* The flight lasts this much of a span, and the pause so many flights. */
#define POWERCC_FLIGHT_PERMILLE 750
#define POWERCC_PAUSE_FLIGHTS 2

/* A peer that answers within so many flights is near. */
#define POWERCC_NEAR_FLIGHTS 4

static inline u64 powercc_flight_ns(const struct powercc_params *params)
{
	return powercc_permille(powercc_wire_span_ns(powercc_span_ns(params, params->base_rtt_ns)),
				POWERCC_FLIGHT_PERMILLE);
}

/* A near peer has seen only one flight, and the flow goes on at one such an RTT. */
static inline void powercc_blind_begin(struct powercc_law *law, const struct powercc_params *params,
				       const struct powercc_ack *ack)
{
	u64 flight_ns = powercc_flight_ns(params);
	u64 rate_bps = law->rate_bps;

	if (ack->rtt_ns > flight_ns && ack->rtt_ns < POWERCC_NEAR_FLIGHTS * flight_ns)
		rate_bps = powercc_mul_div(rate_bps, flight_ns, ack->rtt_ns);
	law->adaptive.round_min_ns = POWERCC_RTT_MAX_NS;
	law->adaptive.blind = true;
	powercc_law_advance(law, params, ack, rate_bps, true);
}

/* The first round cuts at once to what its window got through, where power would take many. */
static inline void powercc_blind_steer(struct powercc_law *law, const struct powercc_params *params,
				       const struct powercc_ack *ack, bool ends_round)
{
	u64 rate_bps = law->rate_bps;

	if (ack->rtt_ns > powercc_window_ns(params, law->base_rtt_ns))
		rate_bps = powercc_min(rate_bps, powercc_mul_div(law->committed_bps,
								 law->base_rtt_ns, ack->rtt_ns));
	law->adaptive.blind = !ends_round;
	powercc_law_advance(law, params, ack, rate_bps, ends_round);
}

/* How much longer than its rate says a flow waits after a packet of @bytes. That is in flight too. */
static inline u64 powercc_law_pause_ns(const struct powercc_law *law,
				       const struct powercc_params *params, u64 inflight_bytes,
				       u64 bytes)
{
	u64 flight_ns, flight_bytes;

	if (law->last_rtt_ns || !powercc_starts_blind(params))
		return 0;

	flight_ns = powercc_flight_ns(params);
	flight_bytes = powercc_bytes_in(flight_ns, law->rate_bps);
	if (inflight_bytes < flight_bytes || inflight_bytes >= flight_bytes + bytes)
		return 0;
	return POWERCC_PAUSE_FLIGHTS * flight_ns;
}

#endif
