// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device's life, and the one path by which its settings change. */
#include <linux/export.h>
#include <linux/slab.h>

#include "device.h"
#include "netlink/netlink.h"
#include "sysfs.h"

DEFINE_XARRAY(powercc_devices);
DEFINE_MUTEX(powercc_devices_lock);
static u32 next_id; /* guarded by powercc_devices_lock */

static void publish(struct powercc_device *dev, struct powercc_config *config)
{
	struct powercc_config *old;

	config->generation++;
	old = rcu_replace_pointer(dev->config, config, lockdep_is_held(&dev->lock));
	if (!dev->provider.packets)
		powercc_rates_reconfigure(&dev->rates);
	else if (old->params.enable && !config->params.enable)
		dev->provider.packets->close_flows(dev->context);
	kvfree_rcu(old, rcu);
	powercc_netlink_device_event(dev, POWERCC_CMD_DEV_CHANGE_NTF);
}

/* Takes over @config, which is memory for the new one. */
static int change(struct powercc_device *dev, struct powercc_config *config, powercc_edit_fn *edit,
		  const void *argument, bool check_only)
{
	const struct powercc_config *old;
	int err;

	mutex_lock(&dev->lock);
	old = rcu_dereference_protected(dev->config, lockdep_is_held(&dev->lock));
	memcpy(config, old, sizeof(*config));
	err = edit(config, argument) ?: powercc_config_resolve(config, old);
	if (!err && !check_only && powercc_config_differs(config, old))
		publish(dev, config);
	else
		kvfree(config);
	mutex_unlock(&dev->lock);
	return err;
}

/**
 * powercc_device_change() - change a device's config, wholly or not at all
 * @dev: The device.
 * @edit: Makes the change.
 * @argument: For @edit.
 * @check_only: Only find out whether it would succeed.
 *
 * Return: 0, -ENOMEM, or an error of @edit or of powercc_config_resolve().
 */
int powercc_device_change(struct powercc_device *dev, powercc_edit_fn *edit, const void *argument,
			  bool check_only)
{
	struct powercc_config *config = kvmalloc(sizeof(*config), GFP_KERNEL);

	return config ? change(dev, config, edit, argument, check_only) : -ENOMEM;
}

struct link {
	u64 bps;
	bool new_path;
};

static int edit_link(struct powercc_config *config, const void *argument)
{
	const struct link *link = argument;

	config->link_bps = link->bps;
	config->path_changes += link->new_path;
	return 0;
}

/**
 * powercc_set_link() - tell of a change to a device's link
 * @dev: The device.
 * @link_bps: Its speed now.
 * @new_path: The carrier is back, or a bond has failed over. Every QP's law starts anew.
 *
 * Context: May sleep.
 * Return: 0 or -ENOMEM.
 */
int powercc_set_link(struct powercc_device *dev, u64 link_bps, bool new_path)
{
	const struct link link = { .bps = link_bps, .new_path = new_path };

	return powercc_device_change(dev, edit_link, &link, false);
}
EXPORT_SYMBOL_GPL(powercc_set_link);

static bool is_valid_name(const char *name)
{
	return *name && strlen(name) < POWERCC_DEVICE_NAME_MAX;
}

static int edit_name(struct powercc_config *config, const void *name)
{
	strscpy(config->name, name, sizeof(config->name));
	return 0;
}

/* Nothing can fail once sysfs has the name. Not under the device's lock, which its files take. */
static int change_name(struct powercc_device *dev, const char *name)
{
	struct powercc_config *config = kvmalloc(sizeof(*config), GFP_KERNEL);
	int err = config ? kobject_rename(&dev->kobj, name) : -ENOMEM;

	if (err) {
		kvfree(config);
		return err;
	}
	return change(dev, config, edit_name, name, false);
}

/**
 * powercc_rename_device() - follow the RDMA device to a new name
 * @dev: The device.
 * @name: As for powercc_register_device().
 *
 * Context: May sleep.
 * Return: 0, or a negative errno with the old name kept.
 */
int powercc_rename_device(struct powercc_device *dev, const char *name)
{
	struct powercc_device *holder;
	int err = 0;

	if (!is_valid_name(name))
		return -EINVAL;

	/* Under one lock, so that whoever hears sysfs's uevent finds the new name in netlink too. */
	mutex_lock(&powercc_devices_lock);
	holder = powercc_device_find(name);
	if (!holder)
		err = change_name(dev, name);
	else if (holder != dev)
		err = -EEXIST;
	mutex_unlock(&powercc_devices_lock);
	return err;
}
EXPORT_SYMBOL_GPL(powercc_rename_device);

/* The flow of a local QP, or NULL. Needs RCU. */
struct powercc_flow *powercc_device_flow(struct powercc_device *dev, u32 qpn)
{
	if (dev->provider.packets)
		return dev->provider.packets->find_flow(dev->context, qpn);
	return powercc_rates_find(&dev->rates, qpn);
}

unsigned long powercc_device_counter(struct powercc_device *dev, enum powercc_counter_id id)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dev->counters, cpu)->by_id[id]);
	return sum;
}

/* The result, or NULL, holds for as long as the caller keeps powercc_devices_lock. */
struct powercc_device *powercc_device_find(const char *name)
{
	struct powercc_device *dev;
	unsigned long id;

	lockdep_assert_held(&powercc_devices_lock);
	rcu_read_lock();
	xa_for_each(&powercc_devices, id, dev) {
		if (!strcmp(powercc_device_config(dev)->name, name))
			break;
	}
	rcu_read_unlock();
	return dev;
}

/* Only for the kobject's release, or for a device that never had one. */
void powercc_device_free(struct powercc_device *dev)
{
	kvfree(rcu_access_pointer(dev->config));
	free_percpu(dev->counters);
	xa_destroy(&dev->flows);
	mutex_destroy(&dev->lock);
	kfree(dev);
}

static struct powercc_device *device_alloc(const char *name, u64 link_bps, u64 rtt_floor_ns)
{
	struct powercc_device *dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	struct powercc_config *config;

	if (!dev)
		return NULL;

	mutex_init(&dev->lock);
	xa_init_flags(&dev->flows, XA_FLAGS_ALLOC | XA_FLAGS_LOCK_BH);
	dev->counters = alloc_percpu(struct powercc_counters);
	config = kvzalloc(sizeof(*config), GFP_KERNEL);
	RCU_INIT_POINTER(dev->config, config);
	if (!dev->counters || !config) {
		powercc_device_free(dev);
		return NULL;
	}

	edit_name(config, name);
	config->link_bps = link_bps;
	powercc_config_reset(config);
	config->rtt_floor_ns = rtt_floor_ns;
	powercc_config_resolve(config, config);
	return dev;
}

/**
 * powercc_register_device() - give an RDMA device its settings and counters
 * @name: The RDMA device's.
 * @link_bps: Its link's speed.
 * @provider: It is copied.
 * @context: The argument of @provider->packets, or NULL.
 *
 * Context: May sleep.
 * Return: The device; or -EEXIST, -EINVAL or -ENOMEM.
 */
struct powercc_device *powercc_register_device(const char *name, u64 link_bps,
					       const struct powercc_provider *provider,
					       void *context)
{
	struct powercc_device *dev;
	int err;

	if (!provider->set_rate == !provider->packets || !is_valid_name(name))
		return ERR_PTR(-EINVAL);

	dev = device_alloc(name, link_bps, provider->packets ? POWERCC_SOFT_RTT_FLOOR_NS : 0);
	if (!dev)
		return ERR_PTR(-ENOMEM);

	dev->provider = *provider;
	dev->context = context;
	powercc_rates_init(&dev->rates);

	/* Under one lock, so that whoever hears sysfs's uevent finds the device in netlink too. */
	mutex_lock(&powercc_devices_lock);
	dev->id = next_id++;
	err = powercc_sysfs_add(dev, name);
	if (!err)
		err = xa_insert(&powercc_devices, dev->id, dev, GFP_KERNEL);
	if (!err)
		powercc_netlink_device_event(dev, POWERCC_CMD_DEV_ADD_NTF);
	mutex_unlock(&powercc_devices_lock);

	if (err) {
		kobject_put(&dev->kobj);
		return ERR_PTR(err);
	}
	return dev;
}
EXPORT_SYMBOL_GPL(powercc_register_device);

/**
 * powercc_unregister_device() - undo powercc_register_device()
 * @dev: The device, all of whose QPs have been removed.
 *
 * Context: May sleep. No callback runs after this returns.
 */
void powercc_unregister_device(struct powercc_device *dev)
{
	kobject_del(&dev->kobj);

	mutex_lock(&powercc_devices_lock);
	xa_erase(&powercc_devices, dev->id);
	powercc_netlink_device_event(dev, POWERCC_CMD_DEV_DEL_NTF);
	mutex_unlock(&powercc_devices_lock);

	powercc_rates_stop(&dev->rates);
	kobject_put(&dev->kobj);
}
EXPORT_SYMBOL_GPL(powercc_unregister_device);
