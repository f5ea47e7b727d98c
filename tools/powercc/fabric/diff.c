// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric diff: what the ports hold, against what a config asks for. */
#include <err.h>

#include "candidate.h"
#include "plugin.h"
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
		"\n"
		"  --exit-code   exit with 3 if a port differs from the file, or cannot be read\n" ONLY_HELP
			STATUS_FILE_HELP "  --json        the same as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric diff new.conf\n",
	.options = (const struct option[]){ { "exit-code", no_argument, NULL, 'e' },
					    ONLY_OPTION,
					    STATUS_FILE_OPTION,
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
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
		warnx("%s has changed since it came into force", shown(path).text);
	return stamp.text[0] || in_force.text[0] ? path : NULL;
}

int fabric_diff_main(int argc, char **argv)
{
	json_t *patterns = json_array(), *preview;
	const char *status_path = NULL, *path;
	struct inventory inventory;
	struct config *config;
	bool json = false, exit_code = false;
	int option, result = EXIT_SUCCESS;

	while ((option = next_option(&usage, argc, argv, &json)) != -1) {
		if (option == 'f')
			status_path = optarg;
		else if (option == 'e')
			exit_code = true;
		else
			add_pattern(patterns, optarg);
	}

	status_path = status_path ?: status_file_find();
	plugin_await_current(status_path);
	inventory_load(&inventory, status_path);
	if (exit_code && (json_is_true(json_object_get(inventory.status, "stale")) ||
			  status_is(inventory.status, "stopped")))
		errx(EXIT_FAILURE, "OpenSM does not run, so what the ports hold is unknown");
	if (!inventory.port_count)
		errx(EXIT_FAILURE, "the plugin has read no ports: %s",
		     text_at(inventory.status, "message").text);
	path = argv[optind] ?: live_path(&inventory);
	config = candidate_load(&inventory, path, patterns);
	preview = preview_make(&inventory, config);
	if (preview_has_errors(preview))
		result = EXIT_FAILURE;
	else if (exit_code && preview_shows_drift(preview))
		result = EXIT_DIFFERS;
	if (json)
		print_json(json_incref(preview));
	else
		preview_print(preview, path ?: inventory.config_path);

	json_decref(preview);
	json_decref(patterns);
	config_free(config);
	inventory_free(&inventory);
	return result;
}
