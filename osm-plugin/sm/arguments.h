/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The plugin's share of OpenSM's event_plugin_options. */
#ifndef POWERCC_OSM_ARGUMENTS_H
#define POWERCC_OSM_ARGUMENTS_H

#include "../opensm.h"
#include <util/text.h>

/* Owns its strings. Each has its default even if the options are bad, unless memory is short. */
struct arguments {
	char *config_path;
	char *status_path;
	char *resolved_config_path; /* for the command, which has another directory */
	char *state_directory;
	char *old_archive_path; /* where earlier versions saved the ports' settings */
	bool config_is_default;
};

int arguments_parse(struct arguments *arguments, const osm_subn_t *subnet, struct message *error);
void arguments_free(struct arguments *arguments);

/* Without links and dots. The file need not exist. The caller frees the result. */
char *resolve_path(const char *path);

#endif
