/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A copy of what the plugin needs from OpenSM, so that it works without OpenSM's lock. */
#ifndef POWERCC_OSM_FABRIC_H
#define POWERCC_OSM_FABRIC_H

#include "settings.h"

struct osm_opensm;

/* One of a switch's external ports. */
struct link {
	u64 rate_bps; /* 0 if it is down */
	u16 peer_lid;
	bool to_switch;
};

/* What has a LID and may have a congestion control agent: a CA's port, or a whole switch. */
struct endport {
	u64 guid;
	u64 node_guid;
	u64 rate_bps; /* of a switch, its fastest link's */
	struct link *links; /* of a switch, by port number, from 0 to last_port */
	u16 lid;
	u8 lmc;
	u8 node_type;
	u8 number;
	u8 last_port;
	char name[IB_NODE_DESCRIPTION_SIZE + 1]; /* printable */
};

/* Made by OpenSM's sweeper and handed over to the plugin's thread. It never changes. */
struct fabric {
	struct endport *ports; /* by LID */
	size_t port_count;
	u16 sm_lid;
	u64 cc_key;
	struct settings inherited; /* OpenSM's cc_* options */
};

/* Takes OpenSM's lock for reading. Returns NULL if memory is short. */
struct fabric *fabric_copy(struct osm_opensm *osm);
void fabric_free(struct fabric *fabric);

/* The port that has this base LID, or NULL. */
const struct endport *fabric_find(const struct fabric *fabric, u16 lid);

static inline bool is_switch(const struct endport *port)
{
	return port->node_type == IB_NODE_TYPE_SWITCH;
}

#endif
