/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The status file. Documentation/fabric.rst lists its fields. */
#ifndef POWERCC_OSM_STATUS_H
#define POWERCC_OSM_STATUS_H

#include "../reconcile/reconcile.h"
#include "notes.h"

/* What the file says of the plugin itself. The strings are printable. */
struct status_head {
	const char *state;
	const char *message;
	const char *config_error;
	const char *config_path; /* any bytes; NULL if the options are bad */
	const char *own_config_path; /* any bytes, as in the next */
	const char *state_directory;
	const char *config_read; /* the stamp of the file that was last read */
	const struct config *config; /* the one in force, or NULL */
	u64 config_number; /* in the history, or 0 */
	bool config_edited;
	const struct keyring *kept_keys;
	const char *refresh; /* the stamp of STATE_REFRESH that a standby has acted on */
	const struct notes *notes;
	struct rollout rollout;
	bool other_manager; /* on OpenSM's own port */
	u64 sm_port_guid;
	u64 master_port_guid; /* 0 if it is not known */
	u64 sweeps;
	bool sweep_pending; /* the pass that follows the last one has not ended */
};

/* Replaces the file in one step, or leaves it as it was. It replaces only a status file. */
int status_write(const char *path, const struct status_head *head, struct reconciler *reconciler,
		 struct message *error);

#endif
