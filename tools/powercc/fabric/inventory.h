/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What a status file says of the fabric, in the form in which the plugin plans with it. */
#ifndef POWERCC_FABRIC_INVENTORY_H
#define POWERCC_FABRIC_INVENTORY_H

#include <ibcc/status_format.h>
#include <ibcc/target.h>
#include <util/json.h>

struct known_port {
	json_t *json; /* borrowed from the status */
	struct endport facts;
	struct endport leaf; /* for facts.leaf to point to */
	enum port_state state;
	struct abilities abilities;
	const struct snapshot *held; /* in the inventory, or NULL, as is the next */
	const struct snapshot *saved;
};

/* Owns all that it points to. */
struct inventory {
	json_t *status;
	const char *config_path;
	const char *state_directory; /* NULL with an older plugin */
	struct config *in_force; /* NULL if neither the history nor the file has it for this user */
	bool knows_keys; /* this user can read the plugin's state */
	struct settings inherited;
	struct snapshot *snapshots;
	size_t snapshot_count;
	struct known_port *ports;
	size_t port_count;
};

/* From the usual place if @status_path is NULL. Exits on failure. */
void inventory_load(struct inventory *inventory, const char *status_path);
void inventory_free(struct inventory *inventory);

/* A status has only the numbers of keys. One that the plugin's files do not resolve is this. */
bool is_unresolved_key(u64 key);

#endif
