// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>
#include <stdlib.h>

#include "arguments.h"
#include <ibcc/state_files.h>
#include <ibcc/status_format.h>

#define OLD_ARCHIVE_SUFFIX ".saved"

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

/* A mistyped option must not leave the fabric with the defaults. */
static int take_options(struct arguments *arguments, const osm_subn_opt_t *options,
			struct message *error)
{
	bool shared = strpbrk(options->event_plugin_name, ", \t");
	char *copy = strdup(options->event_plugin_options ?: "");
	char *rest;
	int err = 0;

	if (!copy)
		return complain(error, "out of memory");
	for (char *word = strtok_r(copy, BLANKS, &rest); word && !err;
	     word = strtok_r(NULL, BLANKS, &rest)) {
		if (!shared || (*word == '-' && strcasestr(word, "powercc")))
			err = take_option(arguments, word, &rest, error);
	}
	free(copy);
	return err;
}

char *resolve_path(const char *path)
{
	char *resolved = realpath(path, NULL), *directory;
	const char *name = basename(path);

	if (resolved)
		return resolved;
	directory = realpath(name == path ? "." : strndupa(path, name - path), NULL);
	if (!directory)
		return strdup(path);
	if (asprintf(&resolved, "%s/%s", directory, name) < 0)
		resolved = NULL;
	free(directory);
	return resolved;
}

/* A config that is empty, or not there yet, would pass for a status file. */
static int keep_files_apart(struct arguments *arguments, struct message *error)
{
	char *status = resolve_path(arguments->status_path);
	bool same = status && !strcmp(arguments->resolved_config_path, status);

	free(status);
	if (!same)
		return 0;
	free(arguments->status_path);
	arguments->status_path = NULL;
	return complain(error, "event_plugin_options: --powercc-status names the config, %s",
			arguments->config_path);
}

static char *cache_path(const osm_subn_t *subnet, const char *suffix)
{
	char *path;

	if (asprintf(&path, "%s/" STATUS_PREFIX "0x%016llx%s", status_directory(),
		     (u64)cl_ntoh64(subnet->sm_port_guid), suffix) < 0)
		return NULL;
	return path;
}

int arguments_parse(struct arguments *arguments, const osm_subn_t *subnet, struct message *error)
{
	const char *beside = subnet->opt.config_file ?: HAVE_DEFAULT_OPENSM_CONFIG_FILE;
	int err = take_options(arguments, &subnet->opt, error);

	arguments->config_is_default = !arguments->config_path;
	if (!arguments->config_path && asprintf(&arguments->config_path, "%.*sosmpowercc.conf",
						(int)(basename(beside) - beside), beside) < 0)
		arguments->config_path = NULL;
	if (arguments->config_path)
		arguments->resolved_config_path = resolve_path(arguments->config_path);
	if (arguments->resolved_config_path && arguments->status_path)
		err |= keep_files_apart(arguments, error);
	arguments->status_path = arguments->status_path ?: cache_path(subnet, STATUS_SUFFIX);
	arguments->old_archive_path = cache_path(subnet, OLD_ARCHIVE_SUFFIX);
	if (asprintf(&arguments->state_directory, "%s/0x%016llx", state_root(),
		     (u64)cl_ntoh64(subnet->sm_port_guid)) < 0)
		arguments->state_directory = NULL;
	return err;
}

void arguments_free(struct arguments *arguments)
{
	free(arguments->state_directory);
	free(arguments->old_archive_path);
	free(arguments->resolved_config_path);
	free(arguments->config_path);
	free(arguments->status_path);
}
