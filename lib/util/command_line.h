/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Subcommands, options and their help. Text goes only to the streams that the caller gives. */
#ifndef POWERCC_COMMAND_LINE_H
#define POWERCC_COMMAND_LINE_H

#include <getopt.h>
#include <limits.h>
#include <stdio.h>

#include "text.h"

/* Bad input and failures exit with EXIT_FAILURE; a bad command line with this. */
#define EXIT_USAGE 2

struct command {
	const char *name;
	const char *summary;
	int (*main)(int argc, char **argv);
};

struct command_set {
	const char *name; /* what is typed before a command, such as "powercc rule" */
	const char *example;
	const struct command *commands; /* the last is empty */
};

/* Runs the command that argv[1] names, and returns the exit status. */
int run_command(const struct command_set *set, int argc, char **argv, FILE *out, FILE *errors);

/* The same for main(): it knows --version, and fails if @out could not be written. */
int run_program(const struct command_set *set, int argc, char **argv, FILE *out, FILE *errors);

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
	const char *help; /* follows "usage: PROGRAM NAME " */
	void (*more_help)(FILE *out); /* or NULL */
	const struct option *options;
	const char *operands; /* in words, if it takes any */
	int least;
	int most;
};

enum {
	OPTION_END = -1,
	OPTION_BAD = '?',
	OPTION_HELP = 'h',
};

/*
 * As getopt_long(), which names a bad option itself unless opterr is 0. This also takes --json and
 * counts the operands. OPTION_BAD comes with the @problem.
 */
int parse_option(const char *program, const struct usage *usage, int argc, char **argv, bool *json,
		 struct message *problem);

void write_usage(FILE *out, const char *program, const struct usage *usage);
void write_help_item(FILE *out, const char *item, const char *description);

#endif
