/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The rate law: RTT samples in, a rate and a window out. It uses no floating point, no allocation
 * and no clock. This is its only public header.
 */
#ifndef POWERCC_LAW_H
#define POWERCC_LAW_H

#include <settings/settings.h>

#include "constants.h"

/* The packet in which the law counts. It is the same for all flows, so that they share bytes. */
#define POWERCC_NOMINAL_PACKET_BYTES 1088ULL

/* What adaptive sends to a peer before the first ACK, and at most in one burst after a pause. */
#define POWERCC_INITIAL_WINDOW_BYTES (16 * POWERCC_NOMINAL_PACKET_BYTES)

/* An ACK or a NAK. Sequence numbers may count bytes or packets, but do not wrap. */
struct powercc_ack {
	u64 now_ns;
	u64 rtt_ns; /* 0 for no sample */
	u64 ack_seq; /* the first number not acknowledged */
	u64 snd_nxt;
	u64 bytes; /* delivered since the last ACK that had a sample, or 0 if that is unknown */
	u64 qps; /* how many QPs are using the rate; 0 counts as 1 */
	u64 step_ns; /* how long a new rate takes to act, if more than a packet's time; else 0 */
	bool ecn;
	bool app_limited; /* the flow has not been using its rate */
};

/* The states of the adaptive profile. adaptive.c has a diagram of the moves between them. */
enum powercc_state {
	POWERCC_STATE_START,
	POWERCC_STATE_STEADY,
	POWERCC_STATE_DRAIN,
	POWERCC_STATE_RECOVERY,
};

/*
 * One flow's state. Its owner may read the members up to @last_rtt_ns, and changes it only through
 * the functions below. The owner serialises all calls, and starts it anew for a new profile.
 */
struct powercc_law {
	u64 rate_bps;
	u64 committed_bps; /* the rate at the end of the last round */
	u64 power; /* fixed point, never 0 */
	u64 base_rtt_ns;
	u64 last_ack_ns; /* this and the next are of the last ACK that led to a new rate */
	u64 last_rtt_ns; /* 0 before the first ACK */

	u64 round_end;

	/* Only adaptive uses the rest. */
	u64 window_bytes;
	u64 sampled_bps; /* the rate that the last sample asked for */
	u64 earlier_bps; /* what was delivered in the last round with no more than the target's queue */
	u64 round_start_ns;
	u64 round_bytes; /* delivered in this round */
	u64 base_seen_ns; /* when the base RTT was last confirmed */
	u64 rtt_fell_ns; /* when a queue was last seen to shrink */
	u32 peak_rtt_ns; /* the highest since */
	u32 moved_rtt_ns; /* the base RTT when it last fell by more than the noise, or was raised */
	u32 round_rtt_ns; /* the sample that began this round */
	u32 round_min_ns; /* the lowest since */
	u32 target_ns;
	u32 lag_ns; /* the last ACK's step_ns */
	u32 rise_ns; /* by how much the last RTT exceeded the one before */
	u32 jitter_ns;
	u16 shrink_permille; /* what losses have taken off the target */
	enum powercc_state state : 8;
	u8 calm_rounds; /* in a row, that found no queue */
	u8 drain_rounds; /* that this drain has lasted */
};

void powercc_law_init(struct powercc_law *law, const struct powercc_params *params);

/* Whether a change of the settings voids the state. A rate that was only observed had no feedback. */
static inline bool powercc_needs_restart(const struct powercc_params *old,
					 const struct powercc_params *params)
{
	return params->profile != old->profile || (old->observe_only && !params->observe_only);
}

/* Brings the rates into their range for @qps QPs, after a change of the settings. */
void powercc_law_bound(struct powercc_law *law, const struct powercc_params *params, u64 qps);

/* Returns whether the ACK led to a new rate. */
bool powercc_law_ack(struct powercc_law *law, const struct powercc_params *params,
		     struct powercc_ack ack);

/* A NAK or a timeout, with @qps as in an ACK. The published profiles take no notice. */
void powercc_law_loss(struct powercc_law *law, const struct powercc_params *params, u64 qps);

/* The flow sends again after it had nothing to send for @idle_ns. Returns whether that mattered. */
bool powercc_law_resume(struct powercc_law *law, const struct powercc_params *params, u64 idle_ns,
			u64 qps);

/* The longest RTT that the law expects of the path when no queue builds up. */
static inline u64 powercc_law_usual_rtt_ns(const struct powercc_law *law)
{
	return law->base_rtt_ns + law->target_ns;
}

u64 powercc_law_window_bytes(const struct powercc_law *law, const struct powercc_params *params);

/* How much the flow may send at once. */
u64 powercc_law_burst_bytes(const struct powercc_law *law, const struct powercc_params *params);

/* The state as a list of named numbers, so that a recording can begin in the middle of a flow. */
#define POWERCC_LAW_FIELD_COUNT 26

/* The first so many are those that every profile uses. */
#define POWERCC_LAW_SHARED_FIELDS 7

extern const struct powercc_setting powercc_law_fields[POWERCC_LAW_FIELD_COUNT];

struct powercc_law_state {
	u64 by_id[POWERCC_LAW_FIELD_COUNT];
};

struct powercc_law_state powercc_law_save(const struct powercc_law *law);
struct powercc_law powercc_law_load(const struct powercc_law_state *state);

#endif
