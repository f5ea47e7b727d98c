// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc metrics: the host and the fabric, for Prometheus. */
#include <err.h>
#include <stdlib.h>

#include <util/output.h>
#include "../fabric/status_file.h"
#include "prometheus.h"

static const struct usage usage = {
	.name = "metrics",
	.help = "[--output FILE] [--flows] [--status-file FILE]\n"
		"\n"
		"Prints Prometheus metrics for the module's devices, for the programs under\n"
		"'powercc run', for RDMA ports, and for the fabric if the OpenSM plugin runs here.\n"
		"\n"
		"  --output FILE  replace this file in one step, as the textfile collector needs\n"
		"  --flows       add series for each QP\n"
		"  --status-file FILE  the plugin's, if it is not in OpenSM's cache directory\n"
		"\n"
		"Example:\n"
		"  powercc metrics --output /var/lib/prometheus/node-exporter/powercc.prom\n",
	.options = (const struct option[]){ HELP_OPTION,
					    { "status-file", required_argument, NULL, 'f' },
					    { "output", required_argument, NULL, 'o' },
					    { "flows", no_argument, NULL, 'q' },
					    {} },
};

static struct output output;

/* A failure while the metrics are gathered ends the process. */
static void discard_output(void)
{
	output_discard(&output);
}

int metrics_main(int argc, char **argv)
{
	const char *path = NULL, *status_path = NULL;
	bool each_flow = false;
	struct message problem;
	FILE *out;
	int option;

	while ((option = next_option(&usage, argc, argv, NULL)) != -1) {
		if (option == 'o')
			path = optarg;
		else if (option == 'f')
			status_path = optarg;
		else
			each_flow = true;
	}

	atexit(discard_output);
	if (path && output_open(&output, path, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);

	out = path ? output.file : stdout;
	write_host_metrics(out, each_flow);
	write_fabric_metrics(out, status_path);
	if (path && output_commit(&output, &problem))
		errx(EXIT_FAILURE, "%s", problem.text);
	return EXIT_SUCCESS;
}
