// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <tools/powercc/commands.h>

#include "options.h"

static const struct command commands[] = {
	{ "incast", "many flows to one host: the queue, the link's use, fairness", incast_main },
	{ "workload", "flows of many sizes between all racks: their slowdown", workload_main },
	{ "fairness", "flows with different RTTs that join and leave", fairness_main },
	{},
};

int main(int argc, char **argv)
{
	program = "powercc-sim";
	return run_program("incast --senders 64 --cc all", commands, argc, argv);
}
