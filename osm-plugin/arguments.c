// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include "arguments.h"

#define BLANKS " \t\r\n"

static int take_option(struct arguments *arguments, char *word, char **rest, struct message *error)
{
	const char *name = strsep(&word, "=");
	const char *value = word ?: strtok_r(NULL, BLANKS, rest);
	char **path;

	if (!strcmp(name, "--powercc-config"))
		path = &arguments->config_path;
	else if (!strcmp(name, "--powercc-status"))
		path = &arguments->status_path;
	else
		return complain(error, "event_plugin_options: %.40s is not %s", name,
				"--powercc-config or --powercc-status");

	if (!value || !*value || *value == '-' || *path)
		return complain(error, "event_plugin_options: %s takes one FILE", name);
	*path = strdup(value);
	return *path ? 0 : complain(error, "out of memory");
}

int arguments_parse(struct arguments *arguments, const char *text, struct message *error)
{
	char *copy = strdup(text ?: "");
	char *rest;
	int err = 0;

	if (!copy)
		return complain(error, "out of memory");
	for (char *word = strtok_r(copy, BLANKS, &rest); word && !err;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		/* A mistyped option must not leave the fabric with the defaults. */
		if (*word == '-' && strcasestr(word, "powercc"))
			err = take_option(arguments, word, &rest, error);
	}
	free(copy);
	return err;
}

void arguments_free(struct arguments *arguments)
{
	free(arguments->config_path);
	free(arguments->status_path);
}
