// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric: the OpenSM plugin's status, tables and config. */
#include "../commands.h"
#include "subcommands.h"

static const struct command commands[] = {
	{ "status", "show whether each port is as planned, and why not", fabric_status_main },
	{ "hotspots", "rank the congested ports and flows", fabric_hotspots_main },
	{ "map", "draw the topology, its hot links and its failing ports", fabric_map_main },
	{ "table", "print the table that is generated for a link", fabric_table_main },
	{ "check", "validate a config file", fabric_check_main },
	{ "diff", "show which values a config would change", fabric_diff_main },
	{ "apply", "install a config, and wait for the result", fabric_apply_main },
	{ "undo", "go back to the config that was in force before", fabric_undo_main },
	{ "history", "list the configs that have been in force", fabric_history_main },
	{},
};

int fabric_main(int argc, char **argv)
{
	const struct command_set set = { "powercc fabric", "status", commands };

	return run_command(&set, argc, argv, stdout, stderr);
}
