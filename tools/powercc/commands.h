/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The subcommands, and their helpers that end the process on failure. */
#ifndef POWERCC_COMMANDS_H
#define POWERCC_COMMANDS_H

#include <settings/quantity.h>
#include <util/command_line.h>

#define PROGRAM "powercc"

/* As getopt_long(), but it deals with --help, --json and mistakes itself. */
int next_option(const struct usage *usage, int argc, char **argv, bool *json);

/* Exits with a message unless @text is a number of @unit in the range. */
u64 option_number(const char *option, const char *text, enum powercc_unit unit, u64 min, u64 max);

/* The same for a time to wait or to run for. */
u64 option_time(const char *option, const char *text);

/* From now on SIGINT and SIGTERM only make the result readable. Exits on failure. */
int open_signal_fd(void);

/* As array_grow(), but it exits on failure. */
void *grow_array(void *array, size_t count, size_t item_size);

int run_main(int argc, char **argv);
int show_main(int argc, char **argv);
int set_main(int argc, char **argv);
int rule_main(int argc, char **argv);
int apply_main(int argc, char **argv);
int flows_main(int argc, char **argv);
int top_main(int argc, char **argv);
int monitor_main(int argc, char **argv);
int record_main(int argc, char **argv);
int metrics_main(int argc, char **argv);
int doctor_main(int argc, char **argv);
int perf_main(int argc, char **argv);
int replay_main(int argc, char **argv);
int fabric_main(int argc, char **argv);
int fabric_status_main(int argc, char **argv);
int fabric_hotspots_main(int argc, char **argv);
int fabric_table_main(int argc, char **argv);
int fabric_check_main(int argc, char **argv);

#endif
