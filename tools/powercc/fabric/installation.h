/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Replacing the plugin's config file, and putting the old one back. Each function exits on failure. */
#ifndef POWERCC_FABRIC_INSTALLATION_H
#define POWERCC_FABRIC_INSTALLATION_H

#include <limits.h>

#include <ibcc/config.h>

#define PREVIOUS_SUFFIX ".previous"

struct bytes {
	char *data; /* owned */
	size_t length;
};

struct installation {
	const char *path; /* borrowed */
	char previous_path[PATH_MAX];
	int lock; /* on the directory, against another "apply" */
	struct file_stamp old_stamp;
	struct bytes old;
	struct stat old_status; /* the new files get its owner and its mode */
	struct bytes displaced; /* the previous file, once the old one has replaced it */
	mode_t displaced_mode;
};

/* Locks the directory, and reads the old file. */
void installation_begin(struct installation *installation, const char *path);
void installation_end(struct installation *installation);

/*
 * Keeps the old file as the previous one, and installs @source, which was loaded as @config. A stage
 * that only @config has is added to it. Returns the new file's stamp.
 */
struct file_stamp installation_commit(struct installation *installation, const char *source,
				      const struct config *config);

/* Puts back the old and the previous file. Returns the stamp of the old file's copy. */
struct file_stamp installation_undo(struct installation *installation);

#endif
