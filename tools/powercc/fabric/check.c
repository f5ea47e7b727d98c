// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric check: reads a config file as the plugin does. */
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "../print.h"
#include "warnings.h"

static const struct usage usage = {
	.name = "fabric check",
	.help = "[--json] FILE\n"
		"\n"
		"Validates a config file of the OpenSM plugin, and exits with 1 if it is bad.\n"
		"It warns of values that are legal but unlikely. Whether the file fits the\n"
		"ports shows in 'powercc fabric diff FILE'.\n"
		"\n"
		"  --json  the result as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric check /etc/opensm/osmpowercc.conf\n",
	.options = (const struct option[]){ JSON_OPTION, HELP_OPTION, {} },
	.operands = "one FILE",
	.least = 1,
	.most = 1,
};

int fabric_check_main(int argc, char **argv)
{
	struct config *config;
	struct message error;
	json_t *warnings;
	bool json = false;
	bool valid;

	next_option(&usage, argc, argv, &json);
	config = config_load_reviewed(argv[optind], &error);
	warnings = config ? warnings_of(config) : json_array();
	valid = config;
	config_free(config);

	if (json) {
		print_json(json_pack("{sb, ss?, sO?, sO}", "valid", valid, "error",
				     valid ? NULL : error.text, "warning",
				     json_array_get(warnings, 0), "warnings", warnings));
	} else if (valid) {
		print_warnings(argv[optind], warnings);
		printf("%s: valid\n", argv[optind]);
	} else {
		warnx("%s", error.text);
	}
	json_decref(warnings);
	return valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
