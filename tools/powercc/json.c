// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "json.h"

void print_json(json_t *json)
{
	if (json_dumpf(json, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(6)))
		err(EXIT_FAILURE, "standard output");
	putchar('\n');
	json_decref(json);
}

void print_json_inline(json_t *json)
{
	if (json_dumpf(json, stdout, 0))
		err(EXIT_FAILURE, "standard output");
	json_decref(json);
}

void print_json_line(json_t *json)
{
	print_json_inline(json);
	putchar('\n');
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
