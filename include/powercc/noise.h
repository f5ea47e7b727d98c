/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The adaptive profile's view of RTT samples: what is a queue, and what is a busy host.
 *
 *	rtt |   *                 a stall: one round is late,      a queue: the next
 *	    |   **                the next one is not       * * *  round is late too
 *	    | **  ****                                  ****
 *
 * Only a software stack stalls, and only that has an rtt_floor_ns. A NIC's samples are all
 * believed, but may be blurred.
 */
#ifndef POWERCC_NOISE_H
#define POWERCC_NOISE_H

#include <powercc/ack.h>
#include <powercc/settings.h>

/* A rise is sudden if it exceeds the sum of these parts of the base RTT and of the allowance. */
#define POWERCC_SUDDEN_BASE_PART 16
#define POWERCC_SUDDEN_ALLOWANCE_PART 4

/* A fall below this much of the base RTT needs a second sample: no route changes by the packet. */
#define POWERCC_PLAUSIBLE_PERMILLE 750

/* One fall adds at most this part of the base RTT, which bounds the queue that jitter can cost. */
#define POWERCC_JITTER_BASE_PART 12

/* Rounds over which jitter is averaged. Flows must agree on it closely to share a link evenly. */
#define POWERCC_JITTER_ROUNDS 64

/* A NIC's sample is sharp if it is within this part of the allowance of the base RTT. */
#define POWERCC_SHARP_ALLOWANCE_PART 1024

/* Its jitter rises by this part of the span a round, and a sharp sample takes so many steps back. */
#define POWERCC_BLUR_STEPS 768
#define POWERCC_SHARP_STEPS 40

/* Among the many samples of a fast flow even noise leaves some sharp, so each takes fewer. */
#define POWERCC_SHARP_STEPS_AN_RTT 1024

/* It ends at this part of a span, less half the allowance. */
#define POWERCC_BLUR_SPAN_PART 3

/* Noise and cables do not shrink with the line rate, so for them a span is at least this long. */
#define POWERCC_WIRE_SPAN_MIN_NS 2900

struct powercc_noise {
	u64 spike_end; /* an ACK past this settles the spike */
	u32 spike_ns : 31; /* the top of a sudden rise that is not believed yet, or 0 */
	u32 low_pending : 1;
	u32 jitter_ns;
};

static inline u64 powercc_wire_span_ns(u64 span_ns)
{
	return powercc_max(span_ns, POWERCC_WIRE_SPAN_MIN_NS);
}

static inline bool powercc_host_stalls(const struct powercc_params *params)
{
	return params->rtt_floor_ns;
}

/*
 * A short queue and noise spread the RTT alike. But the queue is often empty, and then shows the base
 * RTT exactly; noise hardly ever does. A crowd's allowance covers the noise by itself.
 */
static inline void powercc_blur_update(struct powercc_noise *noise,
				       const struct powercc_rtt_scale *scale, u64 rtt_ns,
				       bool ends_round)
{
	u64 step_ns = powercc_div(scale->span_ns, POWERCC_BLUR_STEPS) + 1;
	u64 back_ns = powercc_min(POWERCC_SHARP_STEPS * step_ns,
				  powercc_mul_div(POWERCC_SHARP_STEPS_AN_RTT * step_ns,
						  scale->interval_ns, scale->base_rtt_ns));
	u64 most_ns = powercc_excess(
		powercc_div(powercc_wire_span_ns(scale->span_ns), POWERCC_BLUR_SPAN_PART),
		scale->allowance_ns / 2);

	if (rtt_ns <= scale->base_rtt_ns + scale->allowance_ns / POWERCC_SHARP_ALLOWANCE_PART)
		noise->jitter_ns = powercc_excess(noise->jitter_ns, back_ns);
	else if (ends_round)
		noise->jitter_ns = powercc_min(noise->jitter_ns + step_ns, most_ns);
}

/* Half the allowance is put down to the other flows' packets coming and going. */
static inline void powercc_jitter_update(struct powercc_noise *noise,
					 const struct powercc_rtt_scale *scale, u64 fall_ns)
{
	u64 sample = powercc_min(powercc_excess(fall_ns, scale->allowance_ns / 2),
				 powercc_div(scale->base_rtt_ns, POWERCC_JITTER_BASE_PART));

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
