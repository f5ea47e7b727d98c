/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile's view of RTT samples: what is a queue, and what is a busy host.
 *
 *	rtt |   *                 a stall: one round is late,      a queue: the next
 *	    |   **                the next one is not       * * *  round is late too
 *	    | **  ****                                  ****
 */
#ifndef POWERCC_NOISE_H
#define POWERCC_NOISE_H

#include <powercc/ack.h>
#include <powercc/fixed.h>

/* A rise is sudden if it exceeds the sum of these parts of the base RTT and of the allowance. */
#define POWERCC_SUDDEN_BASE_PART 16
#define POWERCC_SUDDEN_ALLOWANCE_PART 4

/* A fall below this much of the base RTT needs a second sample: no route changes by the packet. */
#define POWERCC_PLAUSIBLE_PERMILLE 750

/* One fall adds at most this part of the base RTT, which bounds the queue that jitter can cost. */
#define POWERCC_JITTER_BASE_PART 12

/* Rounds over which jitter is averaged. Flows must agree on it closely to share a link evenly. */
#define POWERCC_JITTER_ROUNDS 64

struct powercc_noise {
	u64 spike_end; /* an ACK past this settles the spike */
	u32 spike_ns : 31; /* the top of a sudden rise that is not believed yet, or 0 */
	u32 low_pending : 1;
	u32 jitter_ns;
};

/* Half the allowance is put down to the other flows' packets coming and going. */
static inline void powercc_jitter_update(struct powercc_noise *noise,
					 const struct powercc_rtt_scale *scale, u64 fall_ns)
{
	u64 sample = powercc_min(powercc_excess(fall_ns, scale->allowance_ns / 2),
				 scale->base_rtt_ns / POWERCC_JITTER_BASE_PART);

	noise->jitter_ns = powercc_blend(noise->jitter_ns, sample, 1, POWERCC_JITTER_ROUNDS);
}

/* Returns the RTT to believe, or 0 while the sample is in doubt. */
static inline u64 powercc_noise_filter(struct powercc_noise *noise,
				       const struct powercc_rtt_scale *scale,
				       const struct powercc_ack *ack, bool ends_round)
{
	u64 sudden_ns = scale->base_rtt_ns / POWERCC_SUDDEN_BASE_PART +
			scale->allowance_ns / POWERCC_SUDDEN_ALLOWANCE_PART;
	u64 fall_ns = powercc_excess(scale->last_rtt_ns, ack->rtt_ns);
	u64 rtt_ns = ack->rtt_ns;
	bool low = rtt_ns < powercc_permille(scale->base_rtt_ns, POWERCC_PLAUSIBLE_PERMILLE);

	noise->low_pending = low && !noise->low_pending;
	if (noise->low_pending)
		return 0;

	if (ack->ecn) {
		/* No stall marks a packet. */
		noise->spike_ns = 0;
	} else if (!noise->spike_ns && rtt_ns > scale->last_rtt_ns + sudden_ns) {
		noise->spike_ns = rtt_ns;
		noise->spike_end = ack->snd_nxt;
		return 0;
	} else if (noise->spike_ns && ack->ack_seq <= noise->spike_end) {
		noise->spike_ns = powercc_max(noise->spike_ns, rtt_ns);
		return 0;
	} else if (noise->spike_ns) {
		fall_ns = powercc_excess(noise->spike_ns, powercc_max(rtt_ns, scale->last_rtt_ns));
		rtt_ns = powercc_min(rtt_ns, noise->spike_ns);
		noise->spike_ns = 0;
	}

	if (ends_round)
		powercc_jitter_update(noise, scale, fall_ns);
	return rtt_ns;
}

#endif
