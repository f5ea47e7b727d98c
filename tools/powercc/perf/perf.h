/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_PERF_PERF_H
#define POWERCC_PERF_PERF_H

struct client_options;

/* Returns the exit status. */
int compare_runs(const struct client_options *options);

int perf_client_main(int argc, char **argv);
int perf_server_main(int argc, char **argv);

#endif
