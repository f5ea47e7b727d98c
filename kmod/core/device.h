/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_DEVICE_H
#define POWERCC_DEVICE_H

#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/xarray.h>

#include <powercc/provider.h>
#include <settings/counters.h>

#include "compat.h"
#include "config.h"
#include "traffic.h"

struct powercc_directory;
struct powercc_flow;

/**
 * struct powercc_progress - what a back end knows of a flow's packets
 * @ack_seq: The first number that is not acknowledged, as the flow's law counts.
 * @snd_nxt: The next to be sent.
 * @sharing_flows: How many flows are using that law's rate.
 * @inflight_bytes: The flow's own.
 * @sent_bytes: On the wire, since the flow began.
 * @held_packets: How many wait to be sent.
 * @whole_reads: Its last large READ could not be asked for in pieces.
 */
struct powercc_progress {
	u64 ack_seq;
	u64 snd_nxt;
	u32 sharing_flows;
	u64 inflight_bytes;
	u64 sent_bytes;
	u32 held_packets;
	bool whole_reads;
};

/**
 * struct powercc_backend_ops - what the core asks of the back end that paces a device
 * @config_changed: The device has a new config in place of @old. May sleep.
 * @find_flow: The flow of a local QP, or NULL. Runs under RCU.
 * @flow_configured: A flow has new settings, and is to start anew if @restart is set.
 * @flow_run: Acts on a flow's new settings now, without waiting for its next event.
 * @flow_progress: Reports the flow's packets, for netlink and the tracepoint. Runs under the lock
 *	of the flow's control too.
 * @counts_totals: It sees the packets, and counts POWERCC_TOTALS. Otherwise those are unknown.
 *
 * The last three functions run under RCU and the flow's lock.
 */
struct powercc_backend_ops {
	void (*config_changed)(void *context, const struct powercc_config *old,
			       const struct powercc_config *config);
	struct powercc_flow *(*find_flow)(void *context, u32 qpn);
	void (*flow_configured)(struct powercc_flow *flow, bool restart);
	void (*flow_run)(struct powercc_flow *flow);
	struct powercc_progress (*flow_progress)(const struct powercc_flow *flow);
	bool counts_totals;
};

struct powercc_counters {
	unsigned long by_id[POWERCC_COUNTER_COUNT];
};

/**
 * struct powercc_device - the settings, counters and flows of one RDMA device
 * @backend: What paces its flows.
 * @context: The back end's own state for the device.
 * @config: Read under RCU, replaced under @lock.
 * @counters: One set for each CPU.
 * @traffic: The same.
 * @flows: By index, which a flow keeps for life, so that a dump can pause. Read under RCU.
 * @flow_count: How many there are.
 * @last_flow_id: That of the newest flow.
 * @lock: Serialises changes. Nests inside powercc_devices_lock.
 * @id: Its index in powercc_devices, which is not used again.
 * @contained: It is in another network namespace than the first. The back end sets this before it
 *	adds a flow.
 * @directory: In sysfs, which owns it.
 *
 * The back end owns the device, and removes every flow before it removes the device.
 */
struct powercc_device {
	const struct powercc_backend_ops *backend;
	void *context;
	struct powercc_config __rcu *config;
	struct powercc_counters __percpu *counters;
	struct powercc_traffic __percpu *traffic;
	struct xarray flows;
	atomic_t flow_count;
	atomic64_t last_flow_id;

	struct mutex lock; /* see above */
	u32 id;
	bool contained;
	struct powercc_directory *directory;
};

/* While its lock is held, no device comes or goes. The lock nests inside the RTNL. */
extern struct xarray powercc_devices;
extern struct mutex powercc_devices_lock;

/* Changes a copy of a device's config. If it fails, the copy is thrown away. */
typedef int powercc_edit_fn(struct powercc_config *config, const void *argument);

struct powercc_device *powercc_device_add(const char *name, u64 link_bps, u64 rtt_floor_ns,
					  const struct powercc_backend_ops *backend, void *context);
void powercc_device_remove(struct powercc_device *dev);
struct powercc_device *powercc_device_find(const char *name);
int powercc_device_change(struct powercc_device *dev, powercc_edit_fn *edit, const void *argument,
			  bool check_only);
unsigned long powercc_device_counter(struct powercc_device *dev, enum powercc_counter_id id);

/* Valid until the caller leaves its RCU read-side section. */
static inline const struct powercc_config *powercc_device_config(const struct powercc_device *dev)
{
	return rcu_dereference(dev->config);
}

/* The flow of a local QP, or NULL. Needs RCU. */
static inline struct powercc_flow *powercc_device_flow(struct powercc_device *dev, u32 qpn)
{
	return dev->backend->find_flow(dev->context, qpn);
}

static inline void powercc_count(struct powercc_device *dev, enum powercc_counter_id id)
{
	this_cpu_inc(dev->counters->by_id[id]);
}

#endif
