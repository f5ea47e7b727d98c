/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_DEVICE_H
#define POWERCC_DEVICE_H

#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/skbuff.h>
#include <linux/xarray.h>

#include <powercc/counters.h>
#include <powercc/provider.h>

#include "compat.h"
#include "config.h"
#include "rates.h"
#include "turns.h"

struct powercc_flow;

/**
 * struct powercc_packet_ops - what the pacer asks of a provider that hands over its packets
 * @request_ack: Make a packet ask for an ACK; false if it cannot. Runs under the flow's lock.
 * @transmit: Send and consume a packet, as ECN-capable if @ect; false if that failed. Runs under
 *	the flow's lock and RCU.
 * @find_flow: The flow of a local QP, or NULL. Runs under RCU.
 * @close_flows: Close all flows, as the device has been disabled. May sleep.
 */
struct powercc_packet_ops {
	bool (*request_ack)(struct sk_buff *skb);
	bool (*transmit)(struct sk_buff *skb, bool ect);
	struct powercc_flow *(*find_flow)(void *context, u32 qpn);
	void (*close_flows)(void *context);
};

struct powercc_counters {
	unsigned long by_id[POWERCC_COUNTER_COUNT];
};

/**
 * struct powercc_device - the settings, counters and flows of one RDMA device
 * @provider: Its callbacks.
 * @context: The argument of those for packets.
 * @rates: Unless it has those.
 * @turns: If it has.
 * @config: Read under RCU, replaced under @lock.
 * @counters: One set for each CPU.
 * @flows: By index, which a flow keeps for life, so that a dump can pause. Read under RCU.
 * @flow_count: How many there are.
 * @last_flow_id: That of the newest flow.
 * @lock: Serialises changes. Nests inside powercc_devices_lock.
 * @id: Its index in powercc_devices, which is not used again.
 * @kobj: The sysfs directory, whose last reference frees the device.
 *
 * The provider owns the device, and removes every flow before it unregisters it.
 */
struct powercc_device {
	struct powercc_provider provider;
	void *context;
	struct powercc_rates rates;
	struct powercc_turns turns;
	struct powercc_config __rcu *config;
	struct powercc_counters __percpu *counters;
	struct xarray flows;
	atomic_t flow_count;
	atomic64_t last_flow_id;

	struct mutex lock; /* see above */
	u32 id;
	struct kobject kobj;
};

/* While its lock is held, no device comes or goes. The lock nests inside the RTNL. */
extern struct xarray powercc_devices;
extern struct mutex powercc_devices_lock;

/* Changes a copy of a device's config. If it fails, the copy is thrown away. */
typedef int powercc_edit_fn(struct powercc_config *config, const void *argument);

void powercc_device_free(struct powercc_device *dev);
struct powercc_device *powercc_device_find(const char *name);
int powercc_device_change(struct powercc_device *dev, powercc_edit_fn *edit, const void *argument,
			  bool check_only);
struct powercc_flow *powercc_device_flow(struct powercc_device *dev, u32 qpn);
unsigned long powercc_device_counter(struct powercc_device *dev, enum powercc_counter_id id);

/* Valid until the caller leaves its RCU read-side section. */
static inline const struct powercc_config *powercc_device_config(const struct powercc_device *dev)
{
	return rcu_dereference(dev->config);
}

static inline void powercc_count(struct powercc_device *dev, enum powercc_counter_id id)
{
	this_cpu_inc(dev->counters->by_id[id]);
}

#endif
