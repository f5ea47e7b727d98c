/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command line of every scenario. */
#ifndef POWERCC_SIM_OPTIONS_H
#define POWERCC_SIM_OPTIONS_H

#include <tools/powercc/gnuplot.h>

#include <powercc/types.h>

enum control_id {
	CONTROL_ADAPTIVE,
	CONTROL_ORIGINAL,
	CONTROL_EVOLVED,
	CONTROL_HPCC,
	CONTROL_DCQCN,
	CONTROL_TIMELY,
	CONTROL_DCTCP,
	CONTROL_COUNT,
};

extern const char *const control_names[CONTROL_COUNT];

enum scenario_id {
	SCENARIO_INCAST,
	SCENARIO_WORKLOAD,
	SCENARIO_FAIRNESS,
};

/* So many of an incast fit into the receiver's rack, beside the first flow's sender. */
#define SAME_RACK_SENDERS_MAX 30

#define NOT_GIVEN U64_MAX

/* A time or a size that was not given is 0, but for settle_ns. */
struct options {
	enum control_id controls[CONTROL_COUNT];
	unsigned int control_count;
	const struct powercc_choices *settings; /* of the law */
	bool json;
	struct picture picture;

	u64 rate_bps;
	u64 buffer_bytes;
	bool lossy;
	u64 ack_every;
	u64 noise_ns;
	u64 fail_at_ns;
	u64 timeout_ns;
	u64 seed;
	u64 duration_ns;

	u64 senders;
	u64 size_bytes;
	u64 stagger_ns;
	u64 settle_ns;

	const char *cdf;
	double load;
	u64 runs;
};

/* Exits on a mistake. */
void parse_options(struct options *options, enum scenario_id scenario, int argc, char **argv);

int incast_main(int argc, char **argv);
int workload_main(int argc, char **argv);
int fairness_main(int argc, char **argv);

#endif
