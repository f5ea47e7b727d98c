// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <unistd.h>

#include <ibcc/review.h>

#include "../status/report.h"
#include "live_config.h"

/* A standby, or this OpenSM after a restart, would not know a key that is gone from the file. */
static const struct port *port_with_removed_key(const struct reconciler *reconciler,
						const struct config *config)
{
	struct keyring before, after = keyring_of(config);

	if (!reconciler->fabric)
		return NULL;
	before = keyring_of(reconciler->config);
	keyring_add(&after, reconciler->fabric->cc_key);
	for (size_t i = 0; i < reconciler->fabric->port_count; i++) {
		const struct port *port = &reconciler->ports[i];

		if (keyring_has(&before, port->key) && !keyring_has(&after, port->key))
			return port;
	}
	return NULL;
}

struct config *live_config_read(struct live_config *live, const struct reconciler *reconciler,
				osm_log_t *log)
{
	struct message problem, error = {};
	const struct port *port;
	struct config *config;

	if (!live->path)
		return NULL;
	if (!access(live->path, F_OK) || errno != ENOENT)
		live->may_be_missing = false;

	live->read = file_stamp(live->path);
	config = config_load_reviewed(live->may_be_missing ? NULL : live->path, &problem);
	port = config ? port_with_removed_key(reconciler, config) : NULL;
	if (port) {
		complain(&problem, "%s: key: %s still holds one that is gone from the file; %s",
			 live->path, port->facts->name, "keep it in other_keys");
		config_free(config);
		config = NULL;
	}
	if (!config)
		complain(&error, "%s%s", problem.text,
			 live->config ? "; the last good config stays in force" : "");
	report_once(log, OSM_LOG_ERROR, &live->error, error.text);
	return config;
}

void live_config_replace(struct live_config *live, struct config *config)
{
	if (!config)
		return;
	config_free(live->config);
	live->config = config;
	keyring_renew(&live->keyring, config);
}
