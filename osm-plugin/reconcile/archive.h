/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What each port held before the plugin first changed it. The file has a line of JSON for each
 * addition, and is only appended to. It may hold keys, so only its owner can read it.
 */
#ifndef POWERCC_OSM_ARCHIVE_H
#define POWERCC_OSM_ARCHIVE_H

#include <complib/cl_qmap.h>

#include <ibcc/file_stamp.h>

#include "pool.h"

/* Only the plugin's thread touches it. */
struct archive {
	const char *path; /* borrowed, as is the pool */
	struct pool *pool;
	cl_qmap_t records; /* owned; by port GUID */
	struct file_stamp stamp; /* of the file that the records are from */
	off_t length; /* of its whole lines */
	bool unsynced;
	struct message error; /* why it cannot be read; then nothing is added either */
};

void archive_init(struct archive *archive, const char *path, struct pool *pool);
void archive_free(struct archive *archive);

/* Reads the file again if someone has replaced or removed it, and returns whether it did. */
bool archive_follow(struct archive *archive);

/* The same, and also if it could not be read. */
void archive_refresh(struct archive *archive);

/* NULL if nothing is saved. It is valid until the next refresh, or addition for this port. */
const struct pooled *archive_find(const struct archive *archive, u64 guid);

/* Saves those blocks of @parts that are not saved yet. They then outlive a crash of OpenSM. */
int archive_add(struct archive *archive, u64 guid, const struct snapshot *held, unsigned int parts,
		struct message *error);

/* Makes the file outlive a power failure too. */
int archive_sync(struct archive *archive, struct message *error);

#endif
