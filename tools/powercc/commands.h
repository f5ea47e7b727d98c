/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_COMMANDS_H
#define POWERCC_COMMANDS_H

#include <getopt.h>
#include <limits.h>

#include <powercc/units.h>

/* Bad input and failures exit with EXIT_FAILURE; a bad command line with this. */
#define EXIT_USAGE 2

/* The name that help and messages give. */
extern const char *program;

struct command {
	const char *name;
	const char *summary;
	int (*main)(int argc, char **argv);
};

/* Runs the one of @commands that argv[1] names. They end with an empty one. */
int run_command(const char *parent, const char *example, const struct command *commands, int argc,
		char **argv);

/* The same for main(): it knows --version, and fails if the output was not written. */
int run_program(const char *example, const struct command *commands, int argc, char **argv);

#define HELP_OPTION                            \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}
#define JSON_OPTION                            \
	{                                      \
		"json", no_argument, NULL, 'j' \
	}

#define DURATION_OPTION                                  \
	{                                                \
		"duration", required_argument, NULL, 'd' \
	}
#define JSON_HELP "  --json        as JSON\n"
#define DURATION_HELP "  --duration TIME  end after this long, such as 10s\n"

struct usage {
	const char *name;
	const char *help; /* follows "usage: powercc NAME " */
	void (*more_help)(void); /* or NULL */
	const struct option *options;
	const char *operands; /* in words, if it takes any */
	int least;
	int most;
};

/* As getopt_long(), but it deals with --help, --json and mistakes itself. */
int next_option(const struct usage *usage, int argc, char **argv, bool *json);

/* Exits with a message unless @text is a number of @unit in the range. */
u64 option_number(const char *option, const char *text, enum powercc_unit unit, u64 min, u64 max);

/* The same for a time to wait or to run for. */
u64 option_time(const char *option, const char *text);

void print_help_item(const char *item, const char *description);

/* From now on SIGINT and SIGTERM only make the result readable. Exits on failure. */
int open_signal_fd(void);

/* Makes room for one more item after @count, in an array that only this has allocated; or exits. */
void *grow_array(void *array, size_t count, size_t item_size);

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
