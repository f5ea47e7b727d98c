/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the status file's writer, the plugin, and its reader, the command, agree on. */
#ifndef POWERCC_IBCC_STATUS_FORMAT_H
#define POWERCC_IBCC_STATUS_FORMAT_H

#include <stdlib.h>

#include <opensm/osm_base.h>

#include <util/types.h>

/* The status file is written at least this often, so that its reader can detect a dead OpenSM. */
#define POWERCC_STATUS_PERIOD_NS (10ULL * NSEC_PER_SEC)

#define STATUS_VERSION 1

/* The file's name has the GUID of OpenSM's port in between: a host may run one OpenSM per port. */
#define STATUS_PREFIX "powercc-"
#define STATUS_SUFFIX ".json"

/* The status has a number in place of each CC_Key. Equal numbers are equal keys, but for the last. */
enum {
	KEY_NUMBER_KEY = 1,
	KEY_NUMBER_OTHER_KEYS, /* the first of them, as are the next two */
	KEY_NUMBER_KEPT = 10, /* in the file STATE_KEYS */
	KEY_NUMBER_FOREIGN = 32,
	KEY_NUMBER_UNKNOWN = 0xff,
};

enum port_state {
	PORT_IN_SYNC,
	PORT_PENDING,
	PORT_UNSUPPORTED,
	PORT_FAILING,
	PORT_IGNORED,
	PORT_STATE_COUNT
};

static const char *const port_state_names[PORT_STATE_COUNT] = {
	"in sync", "pending", "unsupported", "failing", "ignored",
};

#define REASON_ROLLED_BACK "rolled back"
#define REASON_RESTORED "restored"
#define REASON_NOTHING_SAVED "nothing is saved for it"
#define REASON_AWAITS_CAS "it does not begin to mark until the CAs react"

/* The plugin's thread in OpenSM. */
#define THREAD_NAME "powercc"

static inline const char *status_directory(void)
{
	const char *directory = getenv("OSM_CACHE_DIR");

	return directory && *directory ? directory : OSM_DEFAULT_CACHE_DIR;
}

#endif
