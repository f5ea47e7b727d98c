/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the status file's writer, the plugin, and its reader, the command, agree on. */
#ifndef POWERCC_OSM_STATUS_FORMAT_H
#define POWERCC_OSM_STATUS_FORMAT_H

#include <stdlib.h>

#include <opensm/osm_base.h>

#define STATUS_VERSION 1

/* Between them is the GUID of OpenSM's port: a host may run an OpenSM for each of its ports. */
#define STATUS_PREFIX "powercc-"
#define STATUS_SUFFIX ".json"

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

static inline const char *status_directory(void)
{
	const char *directory = getenv("OSM_CACHE_DIR");

	return directory && *directory ? directory : OSM_DEFAULT_CACHE_DIR;
}

#endif
