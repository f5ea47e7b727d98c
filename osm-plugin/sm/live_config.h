/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The config that is in force, and when the file may take its place: only at OpenSM's start and on a
 * SIGHUP. At other times someone may be half way through an edit.
 */
#ifndef POWERCC_OSM_LIVE_CONFIG_H
#define POWERCC_OSM_LIVE_CONFIG_H

#include "../opensm.h"
#include "../reconcile/reconcile.h"
#include "store.h"

/* Only the plugin's thread touches it. */
struct live_config {
	osm_log_t *log; /* borrowed, as are the next three */
	struct store *store;
	const struct reconciler *reconciler;
	const char *shared_path; /* as the options name it; NULL if they are bad */
	struct path own_path; /* if this file exists, it is read instead */
	const char *path; /* one of those two */
	bool may_be_missing; /* the shared file is the default one, and has never been there */

	struct config *config; /* owned, as is the next; the last good one, or NULL */
	struct config *requested; /* waits for the visits to end, or NULL */
	struct file_stamp read; /* of the file that was last to come into force, good or bad */
	struct file_stamp seen; /* of the file that was last looked at */
	bool edited; /* that one is good, and not the config in force */
	struct message error; /* or what is wrong with it */

	struct keyring seen_keys; /* a master may have set them already */
	struct keyring keyring; /* all that are tried */
};

/* Without one, the defaults apply. */
static inline bool live_config_has_file(const struct live_config *live)
{
	return live->path != live->shared_path || !live->may_be_missing;
}

/* Puts the file into force or, if it is bad, the config that was in force last. */
void live_config_start(struct live_config *live, const struct arguments *arguments, u64 port_guid);

/* Reads the file. If it is good, it is then the requested config. */
void live_config_request(struct live_config *live);

/* Puts any requested config into force. Nothing may be using the last one any more. */
void live_config_commit(struct live_config *live);

/* Notes whether the file has been edited, and keeps the keys of the ports. True if there is news. */
bool live_config_watch(struct live_config *live);

void live_config_free(struct live_config *live);

#endif
