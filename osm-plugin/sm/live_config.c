// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include <ibcc/review.h>

#include "../status/report.h"
#include "live_config.h"

static size_t port_count(const struct live_config *live)
{
	return live->reconciler->fabric ? live->reconciler->fabric->port_count : 0;
}

/*
 * A standby that is set up from the file would not know a key that is gone from it. But the way back
 * to an earlier config is always open.
 */
static const struct port *port_with_removed_key(const struct live_config *live,
						const struct config *config)
{
	const struct reconciler *reconciler = live->reconciler;

	for (size_t i = 0; i < port_count(live); i++) {
		const struct port *port = &reconciler->ports[i];

		if (config_names_key(live->config, port->key) &&
		    !config_names_key(config, port->key) && port->key != reconciler->fabric->cc_key)
			return history_has(live->store->directory.text, config->text) ? NULL : port;
	}
	return NULL;
}

static void add_keys_of(struct keyring *keyring, const struct config *config)
{
	struct keyring named = config ? keyring_of(config) : (struct keyring){};

	keyring_extend(keyring, &named, named.count);
}

/* A key is on the disk before it is set, and stays there while a port has it. -1 with errno set. */
static int keep_keys(struct live_config *live, const struct config *coming)
{
	struct keyring needed = {};

	add_keys_of(&needed, coming);
	for (size_t i = 0; i < port_count(live) && needed.count < KEYRING_REMEMBERS; i++)
		keyring_add(&needed, live->reconciler->ports[i].key);
	add_keys_of(&needed, live->config);
	return store_keys(live->store, &needed);
}

static void renew_keyring(struct live_config *live)
{
	live->keyring = (struct keyring){};
	add_keys_of(&live->keyring, live->config);
	keyring_extend(&live->keyring, &live->store->keys, KEYRING_REMEMBERS);
	keyring_extend(&live->keyring, &live->seen_keys, KEYRING_REMEMBERS);
}

static void choose_path(struct live_config *live)
{
	live->path = access(live->own_path.text, F_OK) ? live->shared_path : live->own_path.text;
}

static void set_error(struct live_config *live, const char *problem)
{
	struct message error;

	complain(&error, "%s%s", problem,
		 *problem && live->config ? "; the last good config stays in force" : "");
	report_once(live->log, OSM_LOG_ERROR, &live->error, error.text);
}

/* Returns what the file says now, or NULL having logged why. */
static struct config *look_at_file(struct live_config *live)
{
	struct message problem;
	const struct port *port;
	struct config *config;

	choose_path(live);
	if (!access(live->shared_path, F_OK) || errno != ENOENT)
		live->may_be_missing = false;

	live->seen = file_stamp(live->path);
	config = config_load_reviewed(live_config_has_file(live) ? live->path : NULL, &problem);
	port = config ? port_with_removed_key(live, config) : NULL;
	if (port) {
		complain(&problem, "%s: key: %s still holds one that is gone from the file; %s",
			 live->path, port->facts->name, "keep it in other_keys");
		config_free(config);
		config = NULL;
	}
	if (config)
		live->seen_keys = keyring_of(config);
	live->edited = false;
	set_error(live, config ? "" : problem.text);
	return config;
}

void live_config_request(struct live_config *live)
{
	struct message problem;
	struct config *config;

	if (!live->shared_path)
		return;
	config = look_at_file(live);
	live->read = live->seen;
	if (!config)
		return;

	if (keep_keys(live, config)) {
		complain(&problem, "%s: key: it cannot be kept in %s first: %m", live->path,
			 live->store->directory.text);
		set_error(live, problem.text);
		config_free(config);
		return;
	}
	config_free(live->requested);
	live->requested = config;
}

void live_config_commit(struct live_config *live)
{
	if (!live->requested)
		return;
	store_record(live->store, live->requested);
	config_free(live->config);
	live->config = live->requested;
	live->requested = NULL;
	renew_keyring(live);
}

void live_config_start(struct live_config *live, const struct arguments *arguments, u64 port_guid)
{
	const char *directory = live->store->directory.text;
	struct message ignored;

	if (!live->shared_path)
		return;
	snprintf(live->own_path.text, PATH_MAX, "%s.0x%016llx", arguments->resolved_config_path,
		 port_guid);
	live->may_be_missing = arguments->config_is_default;
	live_config_request(live);
	if (!live->requested)
		live->requested = config_load(
			history_path(directory, history_newest(directory)).text, &ignored);
	live_config_commit(live);
}

bool live_config_watch(struct live_config *live)
{
	const struct config *latest = live->requested ?: live->config;
	unsigned int keys = live->keyring.count;
	bool changed;

	if (!live->shared_path)
		return false;
	choose_path(live);
	changed = !same_stamp(file_stamp(live->path), live->seen);
	if (changed) {
		struct config *config = look_at_file(live);

		live->edited = config && (!latest || strcmp(config->text, latest->text) != 0);
		config_free(config);
	}
	keep_keys(live, live->requested);
	renew_keyring(live);
	return changed || live->keyring.count != keys;
}

void live_config_free(struct live_config *live)
{
	config_free(live->config);
	config_free(live->requested);
}
