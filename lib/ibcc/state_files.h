/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the plugin keeps for good, in a directory for each OpenSM. The plugin writes the files, and
 * the command reads them. They may hold keys, so only their owner can read them.
 */
#ifndef POWERCC_IBCC_STATE_FILES_H
#define POWERCC_IBCC_STATE_FILES_H

#include <limits.h>
#include <stdlib.h>

#include <util/types.h>

#define STATE_SAVED "saved" /* what each port held before its first change */
#define STATE_KEYS "keys" /* the CC_Keys that a port may have, one in each line */
#define STATE_TAKEOVER "takeover" /* it exists while another master's settings may be in force */
#define STATE_REFRESH "refresh" /* the command touches it to make a standby read the ports */
#define STATE_CONFIG "config" /* a link to the config file that OpenSM's options name */

/* Configs in the history, with the one in force. They are numbered from 1. */
#define POWERCC_HISTORY_MAX 10

struct path {
	char text[PATH_MAX];
};

/* The directory of each OpenSM in it is named after the GUID of its port. */
static inline const char *state_root(void)
{
	const char *directory = getenv("POWERCC_STATE_DIR");

	return directory && *directory ? directory : "/var/lib/powercc";
}

struct path state_path(const char *directory, const char *name);
struct path history_path(const char *directory, u64 number);

/* The number of the newest config, or 0. */
u64 history_newest(const char *directory);

/* Whether the config with @number has this @text. */
bool history_is(const char *directory, u64 number, const char *text);

/* Whether a config with this @text has been in force. */
bool history_has(const char *directory, const char *text);

/* Returns how many it has read, which is 0 if it may not read them. */
unsigned int state_read_keys(const char *directory, u64 *keys, unsigned int room);

#endif
