/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command line of powercc-sim fabric. */
#ifndef POWERCC_SIM_FABRIC_OPTIONS_H
#define POWERCC_SIM_FABRIC_OPTIONS_H

#include <ibcc/config.h>

#define SCENARIO_COUNT 5

enum control {
	CONTROL_PLAN,
	CONTROL_MELLANOX,
	CONTROL_NONE,
	CONTROL_COUNT
};

extern const char *const fabric_controls[];

struct options {
	struct config *config; /* the caller frees it */
	const char *config_path;
	const char *plot;
	bool json;

	/* A bit for each that is chosen. */
	unsigned int scenarios;
	unsigned int controls;
	unsigned int mellanox_tables;

	u64 mellanox_timer; /* 0 to search for it */
	u64 rate_bps;
	u64 receiver_bps;
	u64 rtt_ns;
	u64 buffer_bytes;
	u64 mtu_bytes;
	u64 sl;
	u64 size_bytes;
	u64 gap_ns;
	u64 dwell_ns;
	u64 duration_ns; /* 0 for the scenario's own */
	u64 periods; /* of the control loop, in a run without a duration */
	u64 hot_periods;
	u64 seed;
	u64 fan_in;
};

static inline bool chosen(unsigned int set, unsigned int member)
{
	return set >> member & 1;
}

/* Exits on bad input, and after --help. */
void parse_fabric_options(struct options *options, int argc, char **argv);

#endif
