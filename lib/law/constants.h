/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The constants of the adaptive profile. "make search" sets them, and says what each one earns.
 * A "step" is the delay by which the target grows when a sender's share halves.
 */
#ifndef POWERCC_CONSTANTS_H
#define POWERCC_CONSTANTS_H

#include <util/types.h>

/* X(name, value, lowest, highest) */
#define POWERCC_CONSTANTS(X)                                                              \
	/* The first window, at the line rate: about the RTT across a data centre. */     \
	X(first_window_ns, 16000, 4000, 40000)                                            \
	/* The step on a NIC: more than software's error in timing a completion. */       \
	X(step_ns, 2500, 500, 8000)                                                       \
	/* The step on a host with scheduling delays, as a share of rtt_floor_ns. */      \
	X(step_floor_permille, 300, 50, 1000)                                             \
	/* The target of a sender at the line rate, in steps. */                          \
	X(least_target_permille, 2000, 500, 6000)                                         \
	/* How much of the way to rate / power a round goes, upwards and downwards. */    \
	X(rise_permille, 600, 100, 1000)                                                  \
	X(fall_permille, 800, 100, 1000)                                                  \
	/* The weight of the queue's growth beside its level. */                          \
	X(growth_permille, 300, 0, 1500)                                                  \
	/* A queue cuts the rate to no less than this much of what the path delivers. */  \
	X(keep_permille, 900, 0, 1000)                                                    \
	/* The window grows to at most this many times what a round delivers. */          \
	X(unused_permille, 6000, 2000, 16000)                                             \
	/* Pacing is this much faster than a window an RTT, so that ACKs set the pace. */ \
	X(pace_permille, 1200, 1000, 2000)                                                \
	/* Each round in a row with no queue adds this much to the rise. */               \
	X(calm_permille, 30, 0, 300)                                                      \
	/* The target grows by this much of the recent jumps of the RTT. */               \
	X(jitter_permille, 1000, 0, 3000)                                                 \
	/* A jump is forgotten over this many samples. */                                 \
	X(jitter_samples, 64, 4, 512)                                                     \
	/* A base RTT that has not been seen for this many steps is in doubt. */          \
	X(base_life_steps, 1000, 100, 8000)                                               \
	/* So is one that the RTT exceeds by this many targets for a whole round. */      \
	X(doubt_permille, 2000, 1200, 8000)                                               \
	/* A drain sends at this much of the rate. */                                     \
	X(drain_permille, 750, 300, 950)                                                  \
	/* A loss takes this much off the target, as the buffer may not hold it. */       \
	X(shrink_permille, 250, 0, 750)                                                   \
	/* The target comes back over this many rounds. */                                \
	X(shrink_rounds, 32, 2, 512)                                                      \
	/* A pause of this many steps doubles a rate that is below a new sender's. */     \
	X(memory_steps, 20000, 400, 400000)

#define POWERCC_CONSTANT_ID(name, value, low, high) POWERCC_CONSTANT_##name,
#define POWERCC_CONSTANT_FIELD(name, value, low, high) u32 name;

enum powercc_constant_id {
	POWERCC_CONSTANTS(POWERCC_CONSTANT_ID) POWERCC_CONSTANT_COUNT
};

struct powercc_constants {
	union {
		struct {
			POWERCC_CONSTANTS(POWERCC_CONSTANT_FIELD)
		};
		u32 by_id[POWERCC_CONSTANT_COUNT];
	};
};

/* Only the simulator changes them, before it starts a flow. */
extern struct powercc_constants powercc_constants;

#endif
