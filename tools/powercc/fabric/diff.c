// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric diff: what the ports hold, against what a config asks for. */
#include <err.h>

#include "candidate.h"
#include "preview.h"
#include "status_file.h"
#include "subcommands.h"

static const struct usage usage = {
	.name = "fabric diff",
	.help = "[OPTION...] [FILE]\n"
		"\n"
		"Shows the old and the new value of each field that the config FILE would change on\n"
		"the fabric. Without FILE, it takes the plugin's own. It changes nothing, and exits\n"
		"with 1 if 'apply' would refuse the file.\n"
		"\n" ONLY_HELP STATUS_FILE_HELP "  --json        the same as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric diff new.conf\n",
	.options =
		(const struct option[]){
			ONLY_OPTION, STATUS_FILE_OPTION, JSON_OPTION, HELP_OPTION, {} },
	.operands = "at most one FILE",
	.most = 1,
};

/* The default file need not exist. */
static const char *live_path(const struct inventory *inventory)
{
	const char *path = inventory->config_path;
	struct message in_force = text_at(json_object_get(inventory->status, "config"), "in_force");
	struct file_stamp stamp = file_stamp(path);

	if (strcmp(stamp.text, in_force.text) != 0)
		warnx("%s is not the config in force; the next heavy sweep reads it",
		      shown(path).text);
	return stamp.text[0] || in_force.text[0] ? path : NULL;
}

int fabric_diff_main(int argc, char **argv)
{
	json_t *patterns = json_array(), *preview;
	const char *status_path = NULL, *path;
	struct inventory inventory;
	struct config *config;
	bool json = false, refused;
	int option;

	while ((option = next_option(&usage, argc, argv, &json)) != -1) {
		if (option == 'f')
			status_path = optarg;
		else
			add_pattern(patterns, optarg);
	}

	inventory_load(&inventory, status_path);
	if (!inventory.port_count)
		errx(EXIT_FAILURE, "the plugin has read no ports: %s",
		     text_at(inventory.status, "message").text);
	path = argv[optind] ?: live_path(&inventory);
	config = candidate_load(&inventory, path, patterns);
	preview = preview_make(&inventory, config);
	refused = preview_has_errors(preview);
	if (json)
		print_json(json_incref(preview));
	else
		preview_print(preview, path ?: inventory.config_path);

	json_decref(preview);
	json_decref(patterns);
	config_free(config);
	inventory_free(&inventory);
	return refused ? EXIT_FAILURE : EXIT_SUCCESS;
}
