// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <osm-plugin/text.h>

#include "commands.h"

static void print_help(FILE *out, const char *parent, const struct command *commands)
{
	fprintf(out, "usage: %s COMMAND [ARGUMENT...]\n\n", parent);
	for (; commands->name; commands++)
		fprintf(out, "  %-10s%s\n", commands->name, commands->summary);
	fputs("\nEach command has its own --help.\n", out);
}

int run_command(const char *parent, const struct command *commands, int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr, parent, commands);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout, parent, commands);
		return EXIT_SUCCESS;
	}
	for (; commands->name; commands++) {
		if (!strcmp(argv[1], commands->name)) {
			/* getopt_long() starts its messages with this. */
			argv[1] = program_invocation_short_name;
			return commands->main(argc - 1, argv + 1);
		}
	}
	errx(EXIT_USAGE, "no command '%s'; see '%s --help'", argv[1], parent);
}

int next_option(const struct usage *usage, int argc, char **argv, bool *json)
{
	int option;

	while ((option = getopt_long(argc, argv, "h", usage->options, NULL)) == 'j')
		*json = true;

	if (option == 'h') {
		printf("usage: powercc %s %s", usage->name, usage->help);
		exit(EXIT_SUCCESS);
	}
	if (option == '?')
		errx(EXIT_USAGE, "see 'powercc %s --help'", usage->name);
	if (option == -1 && (argc - optind < usage->least || argc - optind > usage->most))
		errx(EXIT_USAGE, "%s takes %s; see 'powercc %s --help'", usage->name,
		     usage->operands ?: "only options", usage->name);
	return option;
}

u64 option_number(const char *option, const char *text, enum powercc_unit unit, u64 min, u64 max)
{
	struct message problem;
	u64 value;

	if (parse_quantity(text, unit, min, max, &value, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return value;
}
