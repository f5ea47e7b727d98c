/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * One sender of a comparison: "powercc perf client --held", on this host or on another. It connects,
 * prints a line that says what paces it, and waits for a byte on its standard input. So all senders
 * start together, however long they take to launch. It then prints its report as JSON.
 */
#ifndef POWERCC_PERF_SENDER_H
#define POWERCC_PERF_SENDER_H

#include <stdio.h>
#include <sys/types.h>

#include <jansson.h>

#include "options.h"

#define PACED_BY_NOTHING "nothing"
#define PACED_BY_MODULE "module"
#define PACED_BY_LIBRARY "library"

/* It owns the process and both pipes, until sender_finish(). */
struct sender {
	const char *host;
	pid_t pid;
	int input;
	FILE *output;
};

/* These exit with a message if they fail. The senders then end, as their input closes. */
struct sender sender_launch(const struct client_options *options, u32 number, bool paced);
void sender_await(const struct sender *sender, bool paced);
void sender_start(const struct sender *sender);

/* The caller owns the report. */
json_t *sender_finish(struct sender *sender);

/* With a space before it. */
void write_shell_word(FILE *out, const char *word);

#endif
