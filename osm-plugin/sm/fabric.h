/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A copy of what the plugin needs from OpenSM, so that it works without OpenSM's lock. */
#ifndef POWERCC_OSM_FABRIC_H
#define POWERCC_OSM_FABRIC_H

#include <ibcc/target.h>

struct osm_opensm;

/* Made by OpenSM's sweeper and handed over to the plugin's thread. It never changes. */
struct fabric {
	struct endport *ports; /* by LID */
	size_t port_count;
	bool of_standby; /* as OpenSM last discovered it; nothing may be set */
	u16 sm_lid;
	u64 cc_key;
	struct settings inherited; /* OpenSM's cc_* options, and the fan_in for its size */
};

static inline struct policy policy_of(const struct config *config, const struct fabric *fabric)
{
	return (struct policy){ config, &fabric->inherited, fabric->sm_lid };
}

/* Takes OpenSM's lock for reading. Returns NULL if memory is short. */
struct fabric *fabric_copy(struct osm_opensm *osm);
void fabric_free(struct fabric *fabric);

/* The CA ports, less those of SHARP nodes. */
size_t fabric_host_ports(const struct fabric *fabric);

/* The port that has this base LID, or NULL. */
const struct endport *fabric_find(const struct fabric *fabric, u16 lid);

#endif
