/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The plugin's share of OpenSM's event_plugin_options. */
#ifndef POWERCC_OSM_ARGUMENTS_H
#define POWERCC_OSM_ARGUMENTS_H

#include "text.h"

/* Owns its strings. */
struct arguments {
	char *config_path;
	char *status_path;
};

/* @text may be NULL, and may hold the options of other plugins. */
int arguments_parse(struct arguments *arguments, const char *text, struct message *error);
void arguments_free(struct arguments *arguments);

#endif
