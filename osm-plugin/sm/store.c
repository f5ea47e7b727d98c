// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <util/durable.h>

#include "store.h"

/* Anyone may look at the files' stamps, for "powercc fabric diff". */
static int make_directory(const char *path)
{
	if (mkdir(path, 0755))
		return errno == EEXIST ? 0 : -1;
	/* On a disk that fails at this, the files in it will fail too. */
	durable_sync(path);
	return 0;
}

static int copy_file(const char *from, const char *to)
{
	int fd = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC), err = -1;
	void *data = MAP_FAILED;
	struct stat status;

	if (fd < 0)
		return -1;
	if (!fstat(fd, &status))
		data = mmap(NULL, status.st_size + 1, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data != MAP_FAILED) {
		err = durable_write(to, data, status.st_size);
		munmap(data, status.st_size + 1);
	}
	close(fd);
	return err;
}

/* A copy that stayed would come back once someone deletes the new file on purpose. */
static void move_archive(struct store *store, const char *old)
{
	const char *new = store->archive_path.text;

	if (access(old, F_OK))
		return;
	if (!access(new, F_OK)) {
		complain(&store->problem, "%s is not used, because there is %s", old, new);
	} else if (!copy_file(old, new)) {
		unlink(old);
	} else {
		complain(&store->problem, "cannot move %s to %s: %m", old, new);
		snprintf(store->archive_path.text, PATH_MAX, "%s", old);
	}
}

void store_open(struct store *store, const struct arguments *arguments)
{
	const char *directory = store->directory.text;
	struct path link;

	if (make_directory(state_root()) || make_directory(arguments->state_directory) ||
	    !realpath(arguments->state_directory, store->directory.text)) {
		complain(&store->problem, "cannot make %s: %m", arguments->state_directory);
		snprintf(store->directory.text, PATH_MAX, "%s", arguments->state_directory);
	}
	store->archive_path = state_path(directory, STATE_SAVED);
	move_archive(store, arguments->old_archive_path);
	store->keys.count = state_read_keys(directory, store->keys.keys, KEYRING_REMEMBERS);
	store->takeover = !access(state_path(directory, STATE_TAKEOVER).text, F_OK);

	link = state_path(directory, STATE_CONFIG);
	unlink(link.text);
	if (symlink(arguments->resolved_config_path, link.text) && !store->problem.text[0])
		complain(&store->problem, "cannot make %s: %m", link.text);
}

/* A full disk must not stand in the way of a rollback, so the config is used in any case. */
void store_record(struct store *store, const struct config *config)
{
	const char *directory = store->directory.text;
	u64 newest = history_newest(directory);
	struct path path = history_path(directory, newest + 1);

	if (history_is(directory, newest, config->text)) {
		store->number = newest;
	} else if (durable_write(path.text, config->text, strlen(config->text))) {
		complain(&store->problem, "the history lacks a config: %s: %m", path.text);
		store->number = 0;
	} else {
		store->number = newest + 1;
		if (store->number > POWERCC_HISTORY_MAX)
			unlink(history_path(directory, store->number - POWERCC_HISTORY_MAX).text);
	}
}

int store_keys(struct store *store, const struct keyring *keys)
{
	char text[KEYRING_REMEMBERS * sizeof("0x0123456789abcdef\n")];
	struct keyring kept = *keys;
	size_t length = 0;
	bool known = true;

	for (unsigned int i = 0; i < keys->count; i++)
		known &= keyring_has(&store->keys, keys->keys[i]);
	if (known)
		return 0;

	keyring_extend(&kept, &store->keys, POWERCC_RETIRED_KEYS_MAX);
	for (unsigned int i = 0; i < kept.count; i++)
		length += sprintf(text + length, "0x%016llx\n", kept.keys[i]);
	if (durable_write(state_path(store->directory.text, STATE_KEYS).text, text, length))
		return -1;
	store->keys = kept;
	return 0;
}

void store_takeover(struct store *store, bool takeover)
{
	struct path path;

	if (takeover == store->takeover)
		return;
	store->takeover = takeover;
	path = state_path(store->directory.text, STATE_TAKEOVER);
	if (takeover ? durable_write(path.text, "", 0) : unlink(path.text) && errno != ENOENT)
		complain(&store->problem, "%s: %m", path.text);
}
