/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Replacing the plugin's config file, and putting the old one back. Each function exits on failure. */
#ifndef POWERCC_FABRIC_INSTALLATION_H
#define POWERCC_FABRIC_INSTALLATION_H

#include <ibcc/state_files.h>

#include "inventory.h"

/* A file as it was. */
struct old_file {
	char *data; /* owned; NULL if there was no such file */
	size_t length;
	mode_t mode;
};

struct installation {
	struct path path; /* the plugin's file or, if other OpenSMs share that, one of its own */
	struct path previous_path;
	int lock; /* on the directory, against another "apply" */
	struct file_stamp old_stamp;
	struct old_file old;
	struct old_file previous;
	struct stat like; /* the new files get this owner and this mode */
};

/* Locks the directory, and reads the old files. */
void installation_begin(struct installation *installation, const struct inventory *inventory);
void installation_end(struct installation *installation);

/* Keeps @in_force, unless it is NULL, as the previous file. Returns the new file's stamp. */
struct file_stamp installation_commit(struct installation *installation,
				      const struct config *config, const struct config *in_force);

/* Puts back the old and the previous file. */
void installation_undo(struct installation *installation);

#endif
