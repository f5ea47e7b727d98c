/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the plugin has read from a port's congestion log and clock. */
#ifndef POWERCC_OSM_LOGS_H
#define POWERCC_OSM_LOGS_H

#include <ibcc/endport.h>

/* Flows remembered for one port: one more than a switch's log holds. */
#define POWERCC_LOGGED_FLOWS_MAX 16

/* The time in which a congestion event loses half its weight in the ranking. */
#define POWERCC_HALF_LIFE_NS (300ULL * NSEC_PER_SEC)

/* A weight is a number of events, halved with each POWERCC_HALF_LIFE_NS. */
struct logged_flow {
	u64 last_seen;
	float weight;
	float entries; /* the log entries behind the weight, halved like it */
	u32 local_qp; /* only a CA logs QPs */
	u32 remote_qp;
	u16 slid;
	u16 dlid; /* 0 for a CA's datagrams, which go to many */
	u8 sl;
};

struct congestion {
	u64 weighed_at;
	float weight;
	unsigned int flow_count;
	struct logged_flow flows[POWERCC_LOGGED_FLOWS_MAX];
	unsigned int link_count;
	float link_weights[]; /* of a switch, by port number */
};

struct port_log {
	u64 events;
	u64 read_at; /* 0 before the first time, as is clock_at */
	u64 clock_at;
	u32 clock;
	struct congestion *congestion; /* owned; NULL until the first event */
};

/* Takes a TimeStamp. Returns whether the port's clock has started again since the last. */
bool log_take_clock(struct port_log *log, const ib_time_stamp_t *stamp, u64 now);

/* Takes a CongestionLog, unless it is of the wrong type. */
void log_take_events(struct port_log *log, const struct endport *port, const ib_cong_log_t *data,
		     u64 now);

/* Brings the weights up to @now. */
void congestion_decay(struct congestion *congestion, u64 now);

#endif
