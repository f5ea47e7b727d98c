/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What flows and devices did between two readings. */
#ifndef POWERCC_INTERVAL_H
#define POWERCC_INTERVAL_H

#include "port.h"
#include "processes.h"

/* All zeroes is a reading from before any device. */
struct reading {
	u64 time_ns;
	struct device *devices;
	size_t device_count;
	struct process_list programs; /* their flows are in @list, with the module's */
	struct flow_list list;
	struct port_list ports;
};

/* Since the earlier reading or, if that lacks the flow, since it began. */
struct flow_interval {
	const struct flow *flow;
	const struct flow *before; /* or NULL */
	u64 time_ns;
	u64 limited_ns[LIMIT_COUNT];
	u64 main_limit;
	u64 sent_bytes;
	u64 uncut_bytes;
	u64 stalls;
	struct totals totals;
};

/* It includes the flows that ended meanwhile. */
struct device_interval {
	const struct device *device;
	u64 time_ns; /* 0 if the earlier reading lacks the device; the rest is then 0 too */
	struct totals totals;
	u64 counters[POWERCC_COUNTER_COUNT];
	u64 percentiles_ns[PERCENTILE_COUNT];
};

/*
 * @device and @qpn are as for flows_get(). A reading of one QP has no device. It has the ports
 * of the devices that programs use. Exits on failure.
 */
struct reading reading_take(const char *device, u32 qpn);

/* Of all devices and their ports, and no failure if the module is not loaded. */
struct reading reading_take_all(void);
void reading_free(struct reading *reading);

/* The results point into both readings. */
struct flow_interval flow_since(const struct flow *flow, const struct reading *earlier);
struct device_interval device_since(const struct device *device, const struct reading *now,
				    const struct reading *earlier);

#endif
