/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What an operator should know about a config that is valid, and about its roll-out. */
#ifndef POWERCC_OSM_NOTES_H
#define POWERCC_OSM_NOTES_H

#include "../reconcile/reconcile.h"

enum note {
	NOTE_FILE,
	NOTE_INHERITED,
	NOTE_DRY_RUN,
	NOTE_UNMATCHED,
	NOTE_IDLE_SLS,
	NOTE_KEY_EXPOSED,
	NOTE_UNLIKELY,
	NOTE_STAGE, /* the first of notes_of_events() */
	NOTE_EDITED,
	NOTE_STANDBY,
	NOTE_KEPT,
	NOTE_OVERWRITTEN,
	NOTE_UNNAMED_KEY,
	NOTE_ARCHIVE,
	NOTE_STORE,
	NOTE_COUNT
};

/* Those that do not apply are empty. */
struct notes {
	struct message texts[NOTE_COUNT];
};

/* @path is where the config was read or, unless @found, looked for. */
void notes_of_config(struct notes *notes, const struct reconciler *reconciler, const char *path,
		     bool found);

/* Those that may change at any time. @edited is the path of a file that is not in force, or NULL. */
void notes_of_events(struct notes *notes, const struct reconciler *reconciler,
		     const struct rollout *rollout, const char *edited, const char *store_problem);

#endif
