// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"

static const struct command commands[] = {
	{ "fabric", "look at an InfiniBand fabric that the OpenSM plugin keeps", fabric_main },
	{ "perf", "measure goodput, fairness and latency between two hosts", perf_main },
	{ "replay", "run the rate law over a trace of ACKs", replay_main },
	{},
};

int main(int argc, char **argv)
{
	int status = run_command("powercc", commands, argc, argv);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "standard output");
	return status;
}
