/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_STATUS_FILE_H
#define POWERCC_STATUS_FILE_H

#include "../commands.h"
#include "../print.h"

#define STATUS_FILE_OPTION                           \
	{                                            \
		"file", required_argument, NULL, 'f' \
	}
#define STATUS_FILE_HELP \
	"  --file FILE   the plugin's status file, if it is not in OpenSM's cache directory\n"

/* The one status file in the usual place, in a static buffer. Exits if there is not just one. */
const char *status_file_find(void);

/*
 * Reads the plugin's status, from the usual place if @path is NULL, or exits. Adds "stale", and
 * warns if that is true.
 */
json_t *status_file_load(const char *path);

/* The same from @path, without a look at its age and without names for its ports. */
json_t *status_file_peek(const char *path);

/* An array of all those in the usual place, one for each OpenSM. Bad ones get a warning. */
json_t *status_files_load(size_t *unreadable);

static inline bool status_is(const json_t *status, const char *state)
{
	return !strcmp(text_at(status, "state").text, state);
}

#endif
