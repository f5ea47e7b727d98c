// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/signalfd.h>

#include <util/array.h>

#include "commands.h"

/* The times that the command waits or runs for. A bare number would be nanoseconds, and too short. */
#define POWERCC_WAIT_MIN_NS (10ULL * NSEC_PER_MSEC)
#define POWERCC_WAIT_MAX_NS (1000000ULL * NSEC_PER_SEC)

int next_option(const struct usage *usage, int argc, char **argv, bool *json)
{
	struct message problem;
	int option = parse_option(PROGRAM, usage, argc, argv, json, &problem);

	if (option == OPTION_BAD)
		errx(EXIT_USAGE, "%s", problem.text);
	if (option == OPTION_HELP) {
		write_usage(stdout, PROGRAM, usage);
		exit(EXIT_SUCCESS);
	}
	return option;
}

u64 option_number(const char *option, const char *text, enum powercc_unit unit, u64 min, u64 max)
{
	struct message problem;
	u64 value;

	if (parse_option_value(text, unit, min, max, &value, &problem))
		errx(EXIT_USAGE, "%s: %s", option, problem.text);
	return value;
}

u64 option_time(const char *option, const char *text)
{
	return option_number(option, text, POWERCC_UNIT_TIME, POWERCC_WAIT_MIN_NS,
			     POWERCC_WAIT_MAX_NS);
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
	array = array_grow(array, count, item_size);
	if (!array)
		err(EXIT_FAILURE, NULL);
	return array;
}
