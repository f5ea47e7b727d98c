// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include "warnings.h"

static void add_warning(void *warnings, const char *text)
{
	json_array_append_new(warnings, json_string(text));
}

json_t *warnings_of(const struct config *config)
{
	json_t *warnings = json_array();

	if (config->key_exposed)
		add_warning(warnings, "it " KEY_EXPOSED);
	config_warnings(config, add_warning, warnings);
	return warnings;
}

void print_warnings(const char *path, const json_t *warnings)
{
	json_t *warning;
	size_t i;

	json_array_foreach(warnings, i, warning)
		warnx("%s: %s", shown(path).text, json_string_value(warning));
}
