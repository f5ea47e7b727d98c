// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <dirent.h>
#include <err.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <time.h>

#include <ibcc/status_format.h>

#include "port_name.h"
#include "status_file.h"

/* Bytes in a status file. The largest subnet, congested everywhere, needs half of it. */
#define POWERCC_STATUS_BYTES_MAX (256 << 20)

/* A live plugin may be late once or twice. */
#define STALE_AFTER_S (3 * POWERCC_STATUS_PERIOD_NS / NSEC_PER_SEC)

static int is_status_file(const struct dirent *entry)
{
	return !fnmatch(STATUS_PREFIX "*" STATUS_SUFFIX, entry->d_name, 0);
}

/* An array of their paths. */
static json_t *list_status_files(void)
{
	const char *directory = status_directory();
	struct dirent **found = NULL;
	int count = scandir(directory, &found, is_status_file, alphasort);
	json_t *paths;

	if (count < 0 && errno != ENOENT)
		err(EXIT_FAILURE, "%s", directory);

	paths = json_array();
	for (int i = 0; i < count; i++) {
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", directory, found[i]->d_name);
		json_array_append_new(paths, json_string_nocheck(path));
		free(found[i]);
	}
	free(found);
	return paths;
}

const char *status_file_find(void)
{
	json_t *paths = list_status_files();
	size_t count = json_array_size(paths);
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s", json_string_value(json_array_get(paths, 0)) ?: "");
	json_decref(paths);
	if (!count)
		errx(EXIT_FAILURE, "no status file in %s; %s", status_directory(),
		     "add osmpowercc to the one event_plugin_name line of opensm.conf, or name the file with --file");
	if (count > 1)
		errx(EXIT_FAILURE, "%zu status files in %s, such as %s; choose one with --file",
		     count, status_directory(), basename(path));
	return path;
}

/* Returns NULL after a warning. */
static json_t *parse_file(FILE *file, const char *path)
{
	struct stat status;
	json_error_t error;
	json_t *json;

	if (!fstat(fileno(file), &status) && status.st_size > POWERCC_STATUS_BYTES_MAX) {
		warnx("%s: too large for a status file", path);
		return NULL;
	}

	json = json_loadf(file, 0, &error);
	/* The library's message would quote the file, which may be the config with its key. */
	if (ferror(file))
		warn("%s", path);
	else if (!json)
		warnx("%s:%d: not a status file: it is not JSON", path, error.line);
	else if (integer_at(json, "version") != STATUS_VERSION ||
		 !json_is_array(json_object_get(json, "ports")))
		warnx("%s: not a status file of version %d", path, STATUS_VERSION);
	else
		return json;
	json_decref(json);
	return NULL;
}

/* Returns NULL after a warning. */
static json_t *open_and_parse(const char *path)
{
	FILE *file = fopen(path, "r");
	json_t *status;

	if (!file) {
		warn("%s", path);
		return NULL;
	}
	status = parse_file(file, path);
	fclose(file);
	return status;
}

json_t *status_file_peek(const char *path)
{
	json_t *status = open_and_parse(path);

	if (!status)
		exit(EXIT_FAILURE);
	return status;
}

/* Returns NULL after a warning. */
static json_t *read_status(const char *path)
{
	json_t *status = open_and_parse(path);
	double age_s;
	bool stale;

	if (!status)
		return NULL;

	age_s = (double)time(NULL) - number_at(status, "written");
	stale = age_s > (int)STALE_AFTER_S;
	if (stale)
		warnx("the status is %.0f s old; is OpenSM running?", age_s);
	json_object_set_new(status, "stale", json_boolean(stale));
	return status;
}

json_t *status_file_load(const char *path)
{
	json_t *status = read_status(path ?: status_file_find());

	if (!status)
		exit(EXIT_FAILURE);
	name_ports(status);
	return status;
}

json_t *status_files_load(size_t *unreadable)
{
	json_t *paths = list_status_files(), *statuses = json_array(), *path;
	size_t i;

	*unreadable = 0;
	json_array_foreach(paths, i, path) {
		if (json_array_append_new(statuses, read_status(json_string_value(path))))
			++*unreadable;
	}
	json_decref(paths);
	return statuses;
}
