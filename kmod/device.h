/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_DEVICE_H
#define POWERCC_DEVICE_H

#include <linux/kobject.h>
#include <linux/mutex.h>
#include <linux/percpu.h>
#include <linux/rcupdate.h>
#include <linux/skbuff.h>

#include <powercc/settings.h>

#include "counters.h"

#define POWERCC_DEVICE_NAME_MAX 64

/**
 * struct powercc_provider_ops - what the core asks of the provider of a device
 * @request_ack: Make a packet ask for an ACK; false if it cannot. Runs under the flow's lock.
 * @transmit: Send and consume a packet; false if that failed. Runs under the flow's lock and RCU.
 * @close_flows: Close all flows, as the device has been disabled. May sleep.
 */
struct powercc_provider_ops {
	bool (*request_ack)(struct sk_buff *skb);
	bool (*transmit)(struct sk_buff *skb);
	void (*close_flows)(void *provider);
};

/* The settings in force. Never changed, only replaced. */
struct powercc_config {
	struct powercc_params params;
	struct rcu_head rcu;
};

/**
 * struct powercc_device - the settings and counters of one RDMA device
 * @ops: The provider's callbacks.
 * @provider: Their argument.
 * @config: Read under RCU, replaced under @lock.
 * @counters: One set for each CPU.
 * @lock: Guards @choices and @link_bps.
 * @choices: What the user has set.
 * @link_bps: The link's speed.
 * @name: A copy for the tracepoint, which may catch it half renamed.
 * @kobj: The sysfs directory, whose last reference frees the device.
 *
 * The provider owns the device, and closes every flow before it destroys it.
 */
struct powercc_device {
	const struct powercc_provider_ops *ops;
	void *provider;
	struct powercc_config __rcu *config;
	struct powercc_counters __percpu *counters;

	struct mutex lock; /* see above */
	struct powercc_choices choices;
	u64 link_bps;

	char name[POWERCC_DEVICE_NAME_MAX];
	struct kobject kobj;
};

struct powercc_device *powercc_device_create(const char *name, u64 link_bps,
					     const struct powercc_provider_ops *ops,
					     void *provider);
void powercc_device_destroy(struct powercc_device *dev);
void powercc_device_free(struct powercc_device *dev);
int powercc_device_rename(struct powercc_device *dev, const char *name);
int powercc_device_set_link(struct powercc_device *dev, u64 link_bps);
int powercc_device_set(struct powercc_device *dev, enum powercc_setting_id id, const char *text);
u64 powercc_device_get(struct powercc_device *dev, enum powercc_setting_id id);
unsigned long powercc_device_counter(struct powercc_device *dev, enum powercc_counter_id id);

/* Valid until the caller leaves its RCU read-side section. */
static inline const struct powercc_params *powercc_device_params(const struct powercc_device *dev)
{
	return &rcu_dereference(dev->config)->params;
}

static inline void powercc_count(struct powercc_device *dev, enum powercc_counter_id id)
{
	this_cpu_inc(dev->counters->by_id[id]);
}

#endif
