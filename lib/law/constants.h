/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The constants of the adaptive profile. "make search" sets them, and says what each one earns.
 * A "step" is the delay by which the target grows when a sender's share halves.
 */
#ifndef POWERCC_CONSTANTS_H
#define POWERCC_CONSTANTS_H

#include <util/types.h>

/* X(name, value, lowest, highest) */
#define POWERCC_CONSTANTS(X)                      \
	X(base_life_rtts, 3, 0, 16)               \
	X(regain_permille, 400, 0, 4000)          \
	X(margin_permille, 1500, 0, 4000)         \
	X(start_permille, 2000, 1500, 4000)       \
	X(jump_falls, 16, 1, 64)                  \
	X(covered_permille, 240, 0, 1000)         \
	X(loss_jitter_permille, 400, 0, 1000)     \
	X(patience_permille, 1300, 500, 4000)     \
	X(fall_permille, 328, 100, 1000)          \
	X(first_window_ns, 16000, 4000, 40000)    \
	X(step_ns, 3500, 500, 8000)               \
	X(step_floor_permille, 325, 50, 1000)     \
	X(least_target_permille, 1250, 500, 6000) \
	X(gain_permille, 270, 100, 1000)          \
	X(growth_permille, 1150, 0, 2000)         \
	X(power_max, 10, 2, 1000)                 \
	X(keep_permille, 800, 0, 1000)            \
	X(sparse_rtts, 8, 1, 1000)                \
	X(unused_permille, 4000, 2000, 16000)     \
	X(slack_permille, 70, 0, 500)             \
	X(pace_range_permille, 250, 0, 750)       \
	X(calm_rounds, 5, 2, 255)                 \
	X(jitter_permille, 1300, 0, 3000)         \
	X(jitter_samples, 64, 4, 512)             \
	X(jitter_floors, 6, 1, 32)                \
	X(empty_permille, 700, 100, 2000)         \
	X(base_life_steps, 140, 40, 2000)         \
	X(flat_permille, 50, 5, 300)              \
	X(drain_permille, 570, 300, 1000)         \
	X(drain_least_permille, 280, 50, 1000)    \
	X(shrink_permille, 135, 0, 750)           \
	X(shrink_rounds, 160, 2, 512)             \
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
