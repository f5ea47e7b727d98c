// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <dirent.h>
#include <stdio.h>

#include <util/config_text.h>

#include "state_files.h"

#define HISTORY_SUFFIX ".conf"

struct path state_path(const char *directory, const char *name)
{
	struct path path;

	snprintf(path.text, sizeof(path.text), "%s/%s", directory, name);
	return path;
}

struct path history_path(const char *directory, u64 number)
{
	char name[32];

	snprintf(name, sizeof(name), "%llu" HISTORY_SUFFIX, number);
	return state_path(directory, name);
}

u64 history_newest(const char *directory)
{
	DIR *entries = opendir(directory);
	const struct dirent *entry;
	u64 newest = 0;

	if (!entries)
		return 0;
	while ((entry = readdir(entries))) {
		char *end;
		u64 number = strtoull(entry->d_name, &end, 10);

		if (!strcmp(end, HISTORY_SUFFIX) && number > newest)
			newest = number;
	}
	closedir(entries);
	return newest;
}

bool history_is(const char *directory, u64 number, const char *text)
{
	struct message error;
	char *kept = config_text_load(history_path(directory, number).text, &error);
	bool same = kept && !strcmp(kept, text);

	free(kept);
	return same;
}

bool history_has(const char *directory, const char *text)
{
	u64 newest = history_newest(directory);

	for (u64 age = 0; age < newest && age < POWERCC_HISTORY_MAX; age++) {
		if (history_is(directory, newest - age, text))
			return true;
	}
	return false;
}

unsigned int state_read_keys(const char *directory, u64 *keys, unsigned int room)
{
	struct message error;
	char *text = config_text_load(state_path(directory, STATE_KEYS).text, &error);
	unsigned int count = 0;

	for (char *at = text; at && count < room; count++) {
		keys[count] = strtoull(at, &at, 16);
		if (!keys[count])
			break;
	}
	free(text);
	return count;
}
