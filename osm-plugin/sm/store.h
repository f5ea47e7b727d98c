/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writes this OpenSM's state directory. ibcc/state_files.h lists its files. */
#ifndef POWERCC_OSM_STORE_H
#define POWERCC_OSM_STORE_H

#include <ibcc/state_files.h>

#include "../mad/keyring.h"
#include "arguments.h"

/* Only the plugin's thread touches it. */
struct store {
	struct path directory;
	struct path archive_path;
	u64 number; /* in the history, of the config in force; 0 if it is not there */
	struct keyring keys; /* as in the file */
	bool takeover; /* likewise */
	struct message problem; /* the last */
};

/* Makes the directory, and moves an earlier version's saved settings into it. */
void store_open(struct store *store, const struct arguments *arguments);

/* Adds the config that now comes into force to the history, unless it is the newest there. */
void store_record(struct store *store, const struct config *config);

/* If one of @keys is new, keeps these and the latest of the others. Returns 0, or -1 with errno. */
int store_keys(struct store *store, const struct keyring *keys);

void store_takeover(struct store *store, bool takeover);

#endif
