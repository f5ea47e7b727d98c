/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The config that is in force, and when the file may take its place. */
#ifndef POWERCC_OSM_LIVE_CONFIG_H
#define POWERCC_OSM_LIVE_CONFIG_H

#include "../opensm.h"
#include "../reconcile/reconcile.h"

/* Only the plugin's thread touches it. */
struct live_config {
	const char *path; /* NULL if the plugin's options are bad */
	bool may_be_missing; /* it is the default file, and has never been there */
	struct config *config; /* the last good one, or NULL */
	struct file_stamp read; /* of the file that was last read, good or bad */
	struct keyring keyring;
	struct message error;
};

/* Returns what the file says now, or NULL having logged why. */
struct config *live_config_read(struct live_config *live, const struct reconciler *reconciler,
				osm_log_t *log);

/* Takes over @config, unless it is NULL. Nothing may be using the last one any more. */
void live_config_replace(struct live_config *live, struct config *config);

#endif
