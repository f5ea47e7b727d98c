// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include <ibcc/snapshot_json.h>
#include <util/durable.h>

#include "archive.h"

struct record {
	cl_map_item_t item;
	struct pooled *saved;
};

void archive_init(struct archive *archive, const char *path, struct pool *pool)
{
	*archive = (struct archive){ .path = path, .pool = pool };
	cl_qmap_init(&archive->records);
}

void archive_free(struct archive *archive)
{
	cl_map_item_t *item;

	while ((item = cl_qmap_head(&archive->records)) != cl_qmap_end(&archive->records)) {
		cl_qmap_remove_item(&archive->records, item);
		pool_drop(archive->pool, ((struct record *)item)->saved);
		free(item);
	}
}

static struct record *find_record(const struct archive *archive, u64 guid)
{
	cl_map_item_t *item = cl_qmap_get(&archive->records, guid);

	return item == cl_qmap_end(&archive->records) ? NULL : (struct record *)item;
}

const struct pooled *archive_find(const struct archive *archive, u64 guid)
{
	const struct record *record = find_record(archive, guid);

	return record ? record->saved : NULL;
}

/* What is saved already, and then what only @more has. Returns how many blocks that is. */
static int extend(const struct archive *archive, u64 guid, const struct snapshot *more,
		  unsigned int parts, struct snapshot *result)
{
	const struct pooled *saved = archive_find(archive, guid);

	if (saved && snapshot_merge(result, &saved->snapshot, ~0U) < 0)
		return -ENOMEM;
	return snapshot_merge(result, more, parts);
}

/* Takes over @snapshot's blocks. */
static int remember(struct archive *archive, u64 guid, struct snapshot *snapshot)
{
	struct pooled *saved = pool_take(archive->pool, snapshot);
	struct record *record = find_record(archive, guid);

	if (saved && !record) {
		record = calloc(1, sizeof(*record));
		if (record)
			cl_qmap_insert(&archive->records, guid, &record->item);
	}
	if (!saved || !record) {
		pool_drop(archive->pool, saved);
		return -ENOMEM;
	}
	pool_drop(archive->pool, record->saved);
	record->saved = saved;
	return 0;
}

static int read_line(struct archive *archive, const char *line)
{
	json_t *json = json_loads(line, 0, NULL);
	const char *text = json_string_value(json_object_get(json, "guid"));
	u64 guid = text ? strtoull(text, NULL, 16) : 0;
	struct snapshot read = {}, saved = {};
	int err = guid ? snapshot_from_json(&read, json_object_get(json, "held")) : -EINVAL;

	if (!err)
		err = extend(archive, guid, &read, ~0U, &saved) < 0 ?
			      -ENOMEM :
			      remember(archive, guid, &saved);
	snapshot_free(&saved);
	snapshot_free(&read);
	json_decref(json);
	return err;
}

/* A last line without its end is from a write that was cut short, before any Set. */
static void read_file(struct archive *archive, FILE *file)
{
	char *line = NULL;
	size_t room = 0;
	ssize_t length;

	for (size_t number = 1; (length = getline(&line, &room, file)) > 0; number++) {
		int err = line[length - 1] == '\n' ? read_line(archive, line) : 1;

		if (err < 0)
			complain(&archive->error, "%s:%zu: %s", archive->path, number,
				 err == -EINVAL ? "not a port's saved settings" : "out of memory");
		if (err)
			break;
		archive->length += length;
	}
	if (length < 0 && !feof(file))
		complain(&archive->error, "%s: %m", archive->path);
	free(line);
}

/* Opening a FIFO would block. */
static int open_file(const struct archive *archive, int flags)
{
	return open(archive->path, flags | O_NONBLOCK | O_CLOEXEC, 0600);
}

static void reload(struct archive *archive)
{
	struct file_stamp stamp = file_stamp(archive->path);
	FILE *file;
	int fd;

	archive_free(archive);
	archive_init(archive, archive->path, archive->pool);
	archive->stamp = stamp;

	fd = open_file(archive, O_RDONLY);
	file = fd < 0 ? NULL : fdopen(fd, "r");
	if (file) {
		/* It may be a copy from another OpenSM, with any mode and not yet on the disk. */
		fchmod(fd, 0600);
		archive->unsynced = true;
		read_file(archive, file);
		fclose(file);
		return;
	}
	if (errno != ENOENT)
		complain(&archive->error, "%s: %m", archive->path);
	if (fd >= 0)
		close(fd);
}

bool archive_follow(struct archive *archive)
{
	bool changed = !same_stamp(file_stamp(archive->path), archive->stamp);

	if (changed)
		reload(archive);
	return changed;
}

void archive_refresh(struct archive *archive)
{
	if (!archive_follow(archive) && archive->error.text[0])
		reload(archive);
}

/* Returns -1 with errno set. */
static int append_line(struct archive *archive, const char *line)
{
	int fd = open_file(archive, O_WRONLY | O_APPEND | O_CREAT);
	int length, cause;

	if (fd < 0)
		return -1;
	length = ftruncate(fd, archive->length) ? -1 : dprintf(fd, "%s\n", line);
	cause = errno;
	close(fd);
	archive->stamp = file_stamp(archive->path);
	errno = cause;
	if (length < 0)
		return -1;
	archive->length += length;
	archive->unsynced = true;
	return 0;
}

static int append(struct archive *archive, u64 guid, const struct snapshot *saved)
{
	json_t *json = json_pack("{so, so}", "guid", json_sprintf("0x%016llx", guid), "held",
				 snapshot_to_json(saved, snapshot_key(saved)));
	char *line = json_dumps(json, JSON_COMPACT);
	int err = line ? append_line(archive, line) : -1;

	err = err ? -(line ? errno : ENOMEM) : 0;
	free(line);
	json_decref(json);
	return err;
}

int archive_add(struct archive *archive, u64 guid, const struct snapshot *held, unsigned int parts,
		struct message *error)
{
	struct snapshot saved = {};
	int result;

	if (archive->error.text[0])
		return complain(error, "%s", archive->error.text);
	if (!same_stamp(file_stamp(archive->path), archive->stamp))
		return complain(error, "%s has just been replaced", archive->path);

	result = extend(archive, guid, held, parts, &saved);
	if (result > 0)
		result = append(archive, guid, &saved) ?: remember(archive, guid, &saved);
	snapshot_free(&saved);
	return result ? complain(error, "%s: %s", archive->path, strerror(-result)) : 0;
}

int archive_sync(struct archive *archive, struct message *error)
{
	if (archive->unsynced && durable_sync(archive->path))
		return complain(error, "%s: %m", archive->path);
	archive->unsynced = false;
	return 0;
}
