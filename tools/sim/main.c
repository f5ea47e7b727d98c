// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <util/command_line.h>

#include "command/constants.h"
#include "command/options.h"
#include "fabric/command.h"

static const struct command commands[] = {
	{ "job", "a ring all-reduce, an all-to-all or storage: each iteration's time", job_main },
	{ "incast", "many flows to one host: the queue, the link's use, fairness", incast_main },
	{ "workload", "flows of many sizes between all racks: their slowdown", workload_main },
	{ "fairness", "flows with different RTTs that join and leave", fairness_main },
	{ "link", "one bottleneck of any rate, RTT and buffer: goodput, loss, the queue",
	  link_main },
	{ "fabric", "InfiniBand's own congestion control, with the OpenSM plugin's plan",
	  fabric_main },
	{ "constants", "list the constants of adaptive, which --constant changes", constants_main },
	{},
};

int main(int argc, char **argv)
{
	const struct command_set set = { PROGRAM, "incast --senders 64 --cc all", commands };

	return run_program(&set, argc, argv, stdout, stderr);
}
