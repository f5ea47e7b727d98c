// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include <osm-plugin/text.h>
#include <powercc/limits.h>
#include <powercc/version.h>

#include "commands.h"

#define HELP_COLUMN 28

const char *program = "powercc";

static void print_help(FILE *out, const char *parent, const char *example,
		       const struct command *commands)
{
	fprintf(out, "usage: %s COMMAND [ARGUMENT...]\n\n", parent);
	for (; commands->name; commands++)
		fprintf(out, "  %-10s%s\n", commands->name, commands->summary);
	fprintf(out, "\nEach command has its own --help.\n\nExample:\n  %s %s\n", parent, example);
}

int run_command(const char *parent, const char *example, const struct command *commands, int argc,
		char **argv)
{
	if (argc < 2) {
		print_help(stderr, parent, example, commands);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout, parent, example, commands);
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

int run_program(const char *example, const struct command *commands, int argc, char **argv)
{
	int status = EXIT_SUCCESS;

	if (argc == 2 && (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")))
		printf("%s " POWERCC_VERSION "\n", program);
	else
		status = run_command(program, example, commands, argc, argv);

	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "standard output");
	return status;
}

int next_option(const struct usage *usage, int argc, char **argv, bool *json)
{
	int option;

	while ((option = getopt_long(argc, argv, "h", usage->options, NULL)) == 'j')
		*json = true;

	if (option == 'h') {
		printf("usage: %s %s %s", program, usage->name, usage->help);
		if (usage->more_help)
			usage->more_help();
		exit(EXIT_SUCCESS);
	}
	if (option == '?')
		errx(EXIT_USAGE, "see '%s %s --help'", program, usage->name);
	if (option == -1 && (argc - optind < usage->least || argc - optind > usage->most))
		errx(EXIT_USAGE, "%s takes %s; see '%s %s --help'", usage->name,
		     usage->operands ?: "only options", program, usage->name);
	return option;
}

u64 option_number(const char *option, const char *text, enum powercc_unit unit, u64 min, u64 max)
{
	struct message problem;
	u64 value;

	if (unit == POWERCC_UNIT_TIME ? parse_time(text, min, max, &value, &problem) :
					parse_quantity(text, unit, min, max, &value, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return value;
}

u64 option_time(const char *option, const char *text)
{
	return option_number(option, text, POWERCC_UNIT_TIME, POWERCC_WAIT_MIN_NS,
			     POWERCC_WAIT_MAX_NS);
}

void print_help_item(const char *item, const char *description)
{
	int width = printf("  %s", item);

	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", description);
}

int open_signal_fd(void)
{
	sigset_t signals;
	int fd;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	fd = signalfd(-1, &signals, SFD_CLOEXEC);
	if (fd < 0 || sigprocmask(SIG_BLOCK, &signals, NULL))
		err(EXIT_FAILURE, "signals");
	return fd;
}

void *grow_array(void *array, size_t count, size_t item_size)
{
	/* It doubles whenever the count is a power of two. */
	if (count & (count - 1))
		return array;

	array = reallocarray(array, count ? 2 * count : 1, item_size);
	if (!array)
		err(EXIT_FAILURE, NULL);
	return array;
}
