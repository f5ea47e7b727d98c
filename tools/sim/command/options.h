/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The command line of every scenario. */
#ifndef POWERCC_SIM_OPTIONS_H
#define POWERCC_SIM_OPTIONS_H

#include <util/gnuplot.h>
#include <util/types.h>

/* Simulated time. A second of one busy link takes up to a minute. */
#define POWERCC_SIM_TIME_MAX_NS (10ULL * NSEC_PER_SEC)

/* Flows in one run of a workload, at about 600 bytes each; and runs. */
#define POWERCC_SIM_FLOWS_MAX 1000000
#define POWERCC_SIM_RUNS_MAX 100

/* Bytes in a flow or in a switch's buffer. RDMA's largest message has 2 GB. */
#define POWERCC_SIM_BYTES_MAX (4ULL << 30)

enum control_id {
	CONTROL_ADAPTIVE,
	CONTROL_ORIGINAL,
	CONTROL_EVOLVED,
	CONTROL_HPCC,
	CONTROL_DCQCN,
	CONTROL_TIMELY,
	CONTROL_DCTCP,
	CONTROL_SWIFT,
	CONTROL_NSCC,
	CONTROL_NONE,
	CONTROL_COUNT,
};

static inline bool is_profile(enum control_id control)
{
	return control <= CONTROL_EVOLVED;
}

enum scenario_id {
	SCENARIO_INCAST,
	SCENARIO_WORKLOAD,
	SCENARIO_FAIRNESS,
	SCENARIO_LINK,
	SCENARIO_JOB,
};

enum pattern_id {
	PATTERN_RING,
	PATTERN_ALL_TO_ALL,
	PATTERN_STORAGE,
};

enum dcqcn_id {
	DCQCN_PAPER,
	DCQCN_NVIDIA,
	DCQCN_SCALED,
	DCQCN_SHALLOW,
};

/* Each ends with NULL. */
extern const char *const control_names[], *const pattern_names[], *const dcqcn_names[];

enum pacer_id {
	PACER_PACKETS,
	PACER_RATES,
	PACER_SEGMENTS,
};

/* This many senders fit into the receiver's rack, beside the first flow's sender. */
#define SAME_RACK_SENDERS_MAX 30

/* In the fat tree. */
#define POWERCC_SIM_HOSTS 256

/* In the list that the senders take their weights from. */
#define POWERCC_SIM_WEIGHTS_MAX 16

#define NOT_GIVEN U64_MAX

/* What was not given and has no default is 0, or else NOT_GIVEN where 0 is a value. */
struct options {
	enum scenario_id scenario;
	enum pacer_id pacer;
	enum control_id nic_control; /* below the segments */
	enum dcqcn_id dcqcn;
	enum control_id controls[CONTROL_COUNT];
	unsigned int control_count;
	const struct powercc_choices *settings; /* of the law */
	struct picture picture;

	u64 change_ns;
	u64 hpcc_step_bps;
	u64 hpcc_min_rate_bps;

	u64 rate_bps;
	u64 host_rate_bps;
	u64 buffer_bytes;
	u64 ack_every;
	u64 unacked_packets;
	u64 noise_ns;
	u64 jitter_ns;
	double stall_share; /* 0 if each response has a delay of its own */
	double loss;
	u64 fail_at_ns;
	u64 timeout_ns;
	u64 seed;
	u64 duration_ns;

	u64 senders;
	u64 size_bytes;
	u64 stagger_ns;
	u64 settle_ns;
	u64 qps;
	u64 rounds;
	u64 gap_ns;
	u64 background;
	u64 processes;
	u64 unpaced;
	u64 weights[POWERCC_SIM_WEIGHTS_MAX];
	u64 weight_count;
	u64 delay_ns;
	u64 delay_period_ns;

	enum pattern_id pattern; /* a job's iterations are @rounds, and its pauses @gap_ns */
	u64 hosts;
	u64 small_bytes;

	u64 rtt_ns;
	u64 new_rtt_ns;
	u64 new_rtt_at_ns;
	u64 depth;
	u64 tcp_from_ns;
	u64 tcp_until_ns;

	const char *cdf;
	u64 cdf_unit_bytes;
	double load;
	u64 runs;

	bool json;
	bool separate_peers;
	bool lossy;
	bool batched;
	bool ecn;
	bool all_racks;
	bool reads;
	bool uncut;
	bool tcp_back;
};

/* Whether the simulator has no use for a setting. */
bool is_module_only(int setting);

/* Exits on a mistake. */
void parse_options(struct options *options, enum scenario_id scenario, int argc, char **argv);

int job_main(int argc, char **argv);
int incast_main(int argc, char **argv);
int workload_main(int argc, char **argv);
int fairness_main(int argc, char **argv);
int link_main(int argc, char **argv);

#endif
