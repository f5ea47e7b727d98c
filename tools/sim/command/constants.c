// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <law/law.h>
#include <settings/quantity.h>
#include <util/json.h>

#include "constants.h"

#define DESCRIBE(name, value, low, high) { #name, value, low, high },

static const struct constant {
	const char *name;
	u32 value, low, high;
} constants[] = { POWERCC_CONSTANTS(DESCRIBE) };

void take_constant(const struct row *row, void *member)
{
	char *assignment = optarg;
	const char *name = strsep(&assignment, "=");
	struct message problem;
	u64 value;
	int id = 0;

	(void)member;
	while (id < POWERCC_CONSTANT_COUNT && strcmp(name, constants[id].name) != 0)
		id++;
	if (!assignment || id == POWERCC_CONSTANT_COUNT)
		errx(EXIT_USAGE, "--%s takes NAME=VALUE; '" PROGRAM " constants' lists the names",
		     row->name);
	if (parse_option_value(assignment, POWERCC_UNIT_NONE, constants[id].low, constants[id].high,
			       &value, &problem))
		errx(EXIT_USAGE, "--constant %s: %s", name, problem.text);
	powercc_constants.by_id[id] = value;
}

json_t *overridden_constants(void)
{
	json_t *values = json_object();

	for (int id = 0; id < POWERCC_CONSTANT_COUNT; id++) {
		if (powercc_constants.by_id[id] != constants[id].value)
			json_object_set_new(values, constants[id].name,
					    json_integer(powercc_constants.by_id[id]));
	}
	return values;
}

static void list_constants(void)
{
	printf("%-28s%10s%10s%10s\n", "constant", "value", "lowest", "highest");
	for (int id = 0; id < POWERCC_CONSTANT_COUNT; id++)
		printf("%-28s%10u%10u%10u\n", constants[id].name, constants[id].value,
		       constants[id].low, constants[id].high);
}

static json_t *constants_json(void)
{
	json_t *all = json_object();

	for (int id = 0; id < POWERCC_CONSTANT_COUNT; id++)
		json_object_set_new(all, constants[id].name,
				    json_pack("{sI sI sI}", "value",
					      (json_int_t)constants[id].value, "lowest",
					      (json_int_t)constants[id].low, "highest",
					      (json_int_t)constants[id].high));
	return all;
}

int constants_main(int argc, char **argv)
{
	static const struct row none[] = { {} };
	static const struct usage usage = {
		.name = "constants",
		.help = "[--json]\n\n"
			"Lists the constants of adaptive, with the range that --constant accepts.\n\n" JSON_HELP
			"\nExample:\n  powercc-sim constants\n",
	};

	if (!parse_table(usage, none, 0, NULL, argc, argv))
		list_constants();
	else if (write_json(stdout, constants_json()))
		err(EXIT_FAILURE, "standard output");
	return EXIT_SUCCESS;
}
