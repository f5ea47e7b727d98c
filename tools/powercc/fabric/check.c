// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric check: reads a config file as the plugin does. */
#include <err.h>
#include <stdlib.h>

#include <ibcc/config.h>

#include "../commands.h"
#include "../print.h"

static const struct usage usage = {
	.name = "fabric check",
	.help = "[--json] FILE\n"
		"\n"
		"Validates a config file of the OpenSM plugin, and exits with 1 if it is bad.\n"
		"Whether it fits the ports shows in a dry run.\n"
		"\n"
		"  --json  the result as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric check /etc/opensm/osmpowercc.conf && pkill -HUP -x opensm\n",
	.options = (const struct option[]){ JSON_OPTION, HELP_OPTION, {} },
	.operands = "one FILE",
	.least = 1,
	.most = 1,
};

int fabric_check_main(int argc, char **argv)
{
	struct config *config;
	struct message error;
	const char *warning;
	bool json = false;
	bool valid;

	next_option(&usage, argc, argv, &json);
	config = config_load(argv[optind], &error);
	warning = config && config->key_exposed ? "it " KEY_EXPOSED : NULL;
	valid = config;
	config_free(config);

	if (json) {
		print_json(json_pack("{sb, ss?, ss?}", "valid", valid, "error",
				     valid ? NULL : error.text, "warning", warning));
	} else if (valid) {
		if (warning)
			warnx("%s: %s", argv[optind], warning);
		printf("%s: valid\n", argv[optind]);
	} else {
		warnx("%s", error.text);
	}
	return valid ? EXIT_SUCCESS : EXIT_FAILURE;
}
