/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Asking the running plugin for something, and waiting until its status shows the answer. */
#ifndef POWERCC_FABRIC_PLUGIN_H
#define POWERCC_FABRIC_PLUGIN_H

#include <ibcc/file_stamp.h>
#include <util/json.h>

/* Whether the plugin that wrote @status runs on this host. */
bool plugin_runs(const json_t *status);

/*
 * Waits until the status is fit for a preview: no sweep is pending, and it has the saved settings as
 * they are on the disk. A standby reads the ports first, if this user may ask for that.
 */
void plugin_await_current(const char *status_path);

/*
 * Makes the plugin read its file. Returns the first status with the result for the file that has
 * @stamp, or NULL after a warning.
 */
json_t *plugin_reload(const json_t *status, const char *status_path, struct file_stamp stamp,
		      u64 timeout_ns);

bool plugin_has_in_force(const json_t *status, struct file_stamp stamp);

#endif
