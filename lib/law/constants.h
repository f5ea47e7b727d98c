/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The constants of the adaptive profile. "make search" sets them, and says what each one earns.
 * A "step" is the delay by which the target grows when a sender's share halves.
 */
#ifndef POWERCC_CONSTANTS_H
#define POWERCC_CONSTANTS_H

#include <util/types.h>

/* X(name, value, lowest, highest) */
#define POWERCC_CONSTANTS(X)                                                                                \
	/* A new peer sends this long at its start rate, which covers a fabric's RTT. */                    \
	X(first_window_ns, 16000, 4000, 40000)                                                              \
	/* The step on a NIC. It has to be above the noise of the timestamps. */                            \
	X(step_ns, 3500, 500, 8000)                                                                         \
	/* The step as a part of rtt_floor_ns, for a host whose own delays are longer. */                   \
	X(step_floor_permille, 325, 50, 1000)                                                               \
	/* How far one round moves the rate. The next round's samples come too early to show it. */         \
	X(gain_permille, 300, 100, 1000)                                                                    \
	/* Bounds one round's cut, as the queue of a burst says little about the share afterwards. */       \
	X(power_max, 10, 2, 1000)                                                                           \
	/* A flow sends a packet in so many RTTs at least, or it could not see the queue go. */             \
	X(sparse_rtts, 8, 1, 1000)                                                                          \
	/* The rate does not rise above this multiple of what the path delivers. */                         \
	X(unused_permille, 4000, 2000, 16000)                                                               \
	/* After a cut within a round, one sample raises the rate by this at most. */                       \
	X(regain_permille, 400, 0, 4000)                                                                    \
	/* The pacing follows the RTT this far, so that a flow can use its window on an empty path. */      \
	X(pace_range_permille, 250, 0, 750)                                                                 \
	/* So many rounds with no queue mean that the others have left, and the rate doubles. */            \
	X(calm_rounds, 5, 2, 255)                                                                           \
	/* The target grows by this multiple of the jitter, which must not look like a queue. */            \
	X(jitter_permille, 1300, 0, 3000)                                                                   \
	/* The jitter fades over so many samples. */                                                        \
	X(jitter_samples, 64, 4, 512)                                                                       \
	/* The most jitter, in rtt_floor_ns. More would hide a full buffer. */                              \
	X(jitter_floors, 6, 1, 32)                                                                          \
	/* A rise is jitter up to this multiple of the fall after it. A queue's rise has no fall. */        \
	X(jump_falls, 16, 1, 64)                                                                            \
	/* The base RTT is in doubt after so many steps. Less finds a new route sooner, and drains more. */ \
	X(base_life_steps, 100, 40, 2000)                                                                   \
	/* And after so many base RTTs more, or a long path would do nothing but drain. */                  \
	X(base_life_rtts, 3, 0, 16)                                                                         \
	/* A drain works if the RTT falls by this part. Otherwise the delay is not the flow's own. */       \
	X(flat_permille, 50, 5, 300)                                                                        \
	/* The least part of its rate that a flow keeps in a drain, which a foreign queue makes futile. */  \
	X(drain_least_permille, 250, 50, 1000)                                                              \
	/* A loss takes this part off the target, which may be more than the buffer holds. */               \
	X(shrink_permille, 135, 0, 750)                                                                     \
	/* The target grows back over so many rounds. */                                                    \
	X(shrink_rounds, 160, 2, 512)                                                                       \
	/* A pause of so many steps doubles a low rate. Jobs repeat their bursts, so it is long. */         \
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
