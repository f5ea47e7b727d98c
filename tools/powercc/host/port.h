/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What an RDMA port's own driver counts of losses and congestion, for all traffic of the port. */
#ifndef POWERCC_TOOL_PORT_H
#define POWERCC_TOOL_PORT_H

#include "traffic_text.h"

/* X(name, description) */
#define PORT_COUNTERS(X)                                                    \
	X(timeouts, "Times that the NIC retransmitted because no ACK came") \
	X(naks, "NAKs for a missing packet")                                \
	X(retransmissions, "Retransmissions, in the driver's own unit")     \
	X(rnr_naks, "NAKs from a receiver that was not ready")              \
	X(cnps_received, "CNPs that made the NIC slow down")                \
	X(cnps_sent, "CNPs sent in answer to a congestion mark")            \
	X(pauses_received, "Pause frames received")                         \
	X(pauses_sent, "Pause frames sent")                                 \
	X(pfc_received, "PFC frames received, of all priorities")           \
	X(pfc_sent, "PFC frames sent, of all priorities")                   \
	X(xmit_wait, "Ticks in which an InfiniBand port had data and no credit")

#define PORT_COUNTER_ID(name, description) PORT_##name,

enum port_counter_id {
	PORT_COUNTERS(PORT_COUNTER_ID) PORT_COUNTER_COUNT
};

extern const struct counter port_counters[PORT_COUNTER_COUNT];

struct port {
	char device[POWERCC_DEVICE_NAME_MAX];
	u32 number;
	bool known[PORT_COUNTER_COUNT]; /* each driver has only some */
	u64 counts[PORT_COUNTER_COUNT];
};

struct port_list {
	struct port *ports; /* the list's holder frees them */
	size_t count;
};

/* Adds those ports of @device that have any of the counters, unless the list has them. */
void ports_add(struct port_list *list, const char *device);

/* Leaves in @port what it has counted since @earlier. Returns false if that lacks the port. */
bool port_subtract(struct port *port, const struct port_list *earlier);

/* "timeouts 2, naks 0, cnps_received 96" */
struct message format_port_counts(const struct port *port);
json_t *port_counts_json(const struct port *port);

/* Its device, its number and its counters. */
json_t *port_json(const struct port *port);

/* Also what it has counted since @earlier. */
json_t *port_interval_json(const struct port *port, const struct port_list *earlier);

#endif
