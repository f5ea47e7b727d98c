// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <powercc/version.h>

#include "command_line.h"

#define HELP_COLUMN 28

static void write_commands(FILE *out, const struct command_set *set)
{
	fprintf(out, "usage: %s COMMAND [ARGUMENT...]\n\n", set->name);
	for (const struct command *command = set->commands; command->name; command++)
		fprintf(out, "  %-10s%s\n", command->name, command->summary);
	fprintf(out, "\nEach command has its own --help.\n\nExample:\n  %s %s\n", set->name,
		set->example);
}

int run_command(const struct command_set *set, int argc, char **argv, FILE *out, FILE *errors)
{
	if (argc < 2) {
		write_commands(errors, set);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		write_commands(out, set);
		return EXIT_SUCCESS;
	}
	for (const struct command *command = set->commands; command->name; command++) {
		if (!strcmp(argv[1], command->name)) {
			/* getopt_long() starts its messages with this. */
			argv[1] = program_invocation_short_name;
			return command->main(argc - 1, argv + 1);
		}
	}
	fprintf(errors, "%s: no command '%s'; see '%s --help'\n", program_invocation_short_name,
		argv[1], set->name);
	return EXIT_USAGE;
}

int run_program(const struct command_set *set, int argc, char **argv, FILE *out, FILE *errors)
{
	int status = EXIT_SUCCESS;

	if (argc == 2 && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")))
		fprintf(out, "%s " POWERCC_VERSION "\n", set->name);
	else
		status = run_command(set, argc, argv, out, errors);

	if (!fflush(out) && !ferror(out))
		return status;
	fprintf(errors, "%s: standard output: %m\n", program_invocation_short_name);
	return EXIT_FAILURE;
}

int parse_option(const char *program, const struct usage *usage, int argc, char **argv, bool *json,
		 struct message *problem)
{
	int option;

	while ((option = getopt_long(argc, argv, "h", usage->options, NULL)) == 'j')
		*json = true;

	if (option == OPTION_BAD)
		complain(problem, "see '%s %s --help'", program, usage->name);
	if (option != OPTION_END || (argc - optind >= usage->least && argc - optind <= usage->most))
		return option;

	complain(problem, "%s takes %s; see '%s %s --help'", usage->name,
		 usage->operands ?: "only options", program, usage->name);
	return OPTION_BAD;
}

void write_usage(FILE *out, const char *program, const struct usage *usage)
{
	fprintf(out, "usage: %s %s %s", program, usage->name, usage->help);
	if (usage->more_help)
		usage->more_help(out);
}

void write_help_item(FILE *out, const char *item, const char *description)
{
	int width = fprintf(out, "  %s", item);

	if (width >= HELP_COLUMN) {
		putc('\n', out);
		width = 0;
	}
	fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", description);
}
