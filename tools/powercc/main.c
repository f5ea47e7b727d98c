// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "commands.h"

static const struct command commands[] = {
	{ "run", "run a program, and pace its QPs on any RDMA device", run_main },
	{ "show", "show the settings, rules and counters of devices", show_main },
	{ "set", "change the settings of devices or of QPs", set_main },
	{ "rule", "give settings to QPs still to come, by address or DSCP", rule_main },
	{ "apply", "take settings and rules from a file", apply_main },
	{ "flows", "show what each QP is doing, and what limits it", flows_main },
	{ "top", "show the same live, with percentiles of the RTT", top_main },
	{ "monitor", "print devices and flows as they come, change and go", monitor_main },
	{ "doctor", "say which RDMA devices are paced, and what slows their traffic", doctor_main },
	{ "metrics", "print metrics for Prometheus", metrics_main },
	{ "record", "write a live QP's ACKs as a trace", record_main },
	{ "fabric", "look at an InfiniBand fabric that the OpenSM plugin keeps", fabric_main },
	{ "perf", "measure goodput, fairness and latency between two hosts", perf_main },
	{ "replay", "run the rate law over a trace of ACKs", replay_main },
	{},
};

int main(int argc, char **argv)
{
	const struct command_set set = { PROGRAM, "flows rxe0", commands };

	return run_program(&set, argc, argv, stdout, stderr);
}
