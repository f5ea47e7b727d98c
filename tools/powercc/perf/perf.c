// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc perf: goodput, fairness and latency between two hosts. */
#include "../commands.h"
#include "perf.h"

static const struct command commands[] = {
	{ "server", "verify and answer what clients send", perf_server_main },
	{ "client", "send to a server, and report goodput and latency", perf_client_main },
	{},
};

int perf_main(int argc, char **argv)
{
	const struct command_set set = { "powercc perf", "client --qps 4 192.0.2.1", commands };

	return run_command(&set, argc, argv, stdout, stderr);
}
