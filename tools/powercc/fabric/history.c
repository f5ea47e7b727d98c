// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric history: the configs that the plugin has had in force, and since when. */
#include <err.h>
#include <time.h>

#include <ibcc/stage.h>
#include <ibcc/state_files.h>
#include <util/config_text.h>

#include "status_file.h"
#include "subcommands.h"

/* Of a config's settings, in the text. The JSON has as many as a message holds. */
#define SETTINGS_WIDTH 72

static const struct usage usage = {
	.name = "fabric history",
	.help = "[OPTION...]\n"
		"\n"
		"Lists the last configs that have been in force, with the time at which each came\n"
		"into force. 'diff' and 'apply' take their files. It needs root, and shows no key.\n"
		"\n" STATUS_FILE_HELP "  --json        the same as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric history\n",
	.options = (const struct option[]){ STATUS_FILE_OPTION, JSON_OPTION, HELP_OPTION, {} },
};

/* In one line, and without comments. Each key begins with 0x. */
static struct message settings_of(const struct config *config)
{
	char *own = strndup(config->text, stage_own_length(config)), *text, *rest;
	struct message line = {}, error;

	text = own ? config_text_prepare(own, "the config", &error) : NULL;
	if (!text)
		errx(EXIT_FAILURE, "%s", own ? error.text : "out of memory");
	for (char *word = strtok_r(text, "\n ", &rest); word; word = strtok_r(NULL, "\n ", &rest)) {
		const char *number = config->key_count ? strcasestr(word, "0x") : NULL;

		add_item(&line, "", " ", "%.*s%s", (int)(number ? number - word : INT_MAX), word,
			 number ? "0x..." : "");
	}
	free(text);
	free(own);
	return line;
}

/* NULL if it is not there. */
static json_t *entry_json(const char *directory, u64 number, u64 in_force)
{
	struct path path = history_path(directory, number);
	struct config *config;
	struct message error;
	struct stat status;
	struct tm local;
	char time[32];
	json_t *json;

	if (stat(path.text, &status))
		return NULL;
	config = config_load(path.text, &error);
	if (!config)
		errx(EXIT_FAILURE, "%s", error.text);
	strftime(time, sizeof(time), "%FT%T%z", localtime_r(&status.st_mtime, &local));
	json = json_pack("{sI, ss, so, sb, sI, ss}", "number", (json_int_t)number, "time", time,
			 "file", name_json(path.text), "in_force", number == in_force, "stage",
			 (json_int_t)config->top.stage.count, "settings", settings_of(config).text);
	config_free(config);
	return json;
}

static void print_history(const json_t *entries, const char *directory)
{
	json_t *entry;
	size_t i;

	printf("%-10s %-24s  %5s  %s\n", "FILE", "IN FORCE FROM", "PORTS", "SETTINGS");
	json_array_foreach(entries, i, entry) {
		struct message settings = text_at(entry, "settings"), file = text_at(entry, "file");
		u64 stage = integer_at(entry, "stage");

		printf("%-10s %-24s  %5s  %.*s%s\n", basename(file.text),
		       text_at(entry, "time").text,
		       stage ? format_quantity(stage, POWERCC_UNIT_NONE).text : "all",
		       SETTINGS_WIDTH, settings.text[0] ? settings.text : "(the defaults)",
		       strlen(settings.text) > SETTINGS_WIDTH ? "..." : "");
	}
	printf("\nThe files are in %s.\n", shown(directory).text);
}

int fabric_history_main(int argc, char **argv)
{
	json_t *status, *entries = json_array();
	const char *path = NULL, *directory;
	u64 newest, in_force;
	bool json = false;

	while (next_option(&usage, argc, argv, &json) != -1)
		path = optarg;
	status = status_file_load(path);
	directory =
		json_string_value(json_object_get(json_object_get(status, "files"), "directory"));
	if (!directory)
		errx(EXIT_FAILURE, "the status is from an older plugin, which keeps no history");

	newest = history_newest(directory);
	in_force = integer_at(json_object_get(status, "config"), "number");
	for (u64 age = 0; age < newest && age < POWERCC_HISTORY_MAX; age++)
		json_array_insert_new(entries, 0, entry_json(directory, newest - age, in_force));
	if (json)
		print_json(json_pack("{sO}", "configs", entries));
	else
		print_history(entries, directory);
	json_decref(entries);
	json_decref(status);
	return EXIT_SUCCESS;
}
