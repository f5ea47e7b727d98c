// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "json.h"

int write_json(FILE *out, json_t *json)
{
	int err = json_dumpf(json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));

	json_decref(json);
	return err || putc('\n', out) == EOF ? -1 : 0;
}

json_t *name_json(const char *name)
{
	return json_string(name) ?: json_string(shown(name).text);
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
