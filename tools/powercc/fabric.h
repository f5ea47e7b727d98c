/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the subcommands of "powercc fabric" share. */
#ifndef POWERCC_FABRIC_H
#define POWERCC_FABRIC_H

#include <getopt.h>

#include <jansson.h>

#include <osm-plugin/text.h>

#define HELP_OPTION                            \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}
#define JSON_OPTION                            \
	{                                      \
		"json", no_argument, NULL, 'j' \
	}

struct fabric_usage {
	const char *name;
	const char *help;
	const struct option *options;
	int operands;
};

/* As getopt_long(), but it deals with --help, --json and mistakes itself. */
int fabric_next_option(const struct fabric_usage *usage, int argc, char **argv, bool *json);

/* Prints @json and drops the reference. */
void print_json(json_t *json);

/* An object's members. A missing one reads as 0 or "", and text is made printable. */
json_int_t integer_at(const json_t *object, const char *key);
double number_at(const json_t *object, const char *key);
struct message text_at(const json_t *object, const char *key);

#endif
