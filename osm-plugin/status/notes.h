/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What an operator should know about a config that is valid. */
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
	NOTE_ARCHIVE,
	NOTE_COUNT
};

/* Those that do not apply are empty. */
struct notes {
	struct message texts[NOTE_COUNT];
};

/* @path is where the config was read or, unless @found, looked for. */
void notes_take(struct notes *notes, const struct reconciler *reconciler, const char *path,
		bool found);

#endif
