/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the plan needs to know of a port. */
#ifndef POWERCC_IBCC_ENDPORT_H
#define POWERCC_IBCC_ENDPORT_H

#include "settings.h"

/* One of a switch's external ports. */
struct link {
	u64 rate_bps; /* 0 if it is down */
	u16 peer_lid;
	u8 peer_port;
	bool to_switch;
};

/* What has a LID and may have a congestion control agent: a CA's port, or a whole switch. */
struct endport {
	u64 guid;
	u64 node_guid;
	u64 rate_bps; /* of a switch, its fastest link's */
	struct link *links; /* of a switch, by port number, from 0 to last_port */
	const struct endport *leaf; /* the switch that a CA is cabled to, or NULL */
	u32 vendor;
	u16 lid;
	u8 lmc;
	u8 node_type;
	u8 number;
	u8 last_port;
	bool is_sharp; /* an aggregation node: a CA inside its switch */
	bool rate_assumed; /* both ends of one of its links hide their speed */
	char name[IB_NODE_DESCRIPTION_SIZE + 1]; /* printable */
};

static inline bool is_switch(const struct endport *port)
{
	return port->node_type == IB_NODE_TYPE_SWITCH;
}

#endif
