// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric: the OpenSM plugin's status, tables and config. */
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "fabric.h"

static const struct command commands[] = {
	{ "status", "show whether each port is as planned, and why not", fabric_status_main },
	{ "hotspots", "rank the congested ports and flows", fabric_hotspots_main },
	{ "table", "print the table that is generated for a link", fabric_table_main },
	{ "check", "validate a config file", fabric_check_main },
	{},
};

int fabric_main(int argc, char **argv)
{
	return run_command("powercc fabric", commands, argc, argv);
}

int fabric_next_option(const struct fabric_usage *usage, int argc, char **argv, bool *json)
{
	int option;

	while ((option = getopt_long(argc, argv, "h", usage->options, NULL)) == 'j')
		*json = true;

	if (option == 'h') {
		printf("usage: powercc fabric %s %s", usage->name, usage->help);
		exit(EXIT_SUCCESS);
	}
	if (option == '?')
		errx(EXIT_USAGE, "see 'powercc fabric %s --help'", usage->name);
	if (option == -1 && argc - optind != usage->operands)
		errx(EXIT_USAGE, "fabric %s takes %s; see 'powercc fabric %s --help'", usage->name,
		     usage->operands ? "one FILE" : "only options", usage->name);
	return option;
}

void print_json(json_t *json)
{
	if (json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6)))
		err(EXIT_FAILURE, "standard output");
	putchar('\n');
	json_decref(json);
}

json_int_t integer_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

double number_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

struct message text_at(const json_t *object, const char *key)
{
	struct message text;

	complain(&text, "%s", json_string_value(json_object_get(object, key)) ?: "");
	return text;
}
