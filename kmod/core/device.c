// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Adding and removing a device, and the one path by which its settings change. */
#include <linux/export.h>
#include <linux/slab.h>

#include "device.h"
#include "frontend.h"

const struct powercc_directory_ops *powercc_directories __ro_after_init;
const struct powercc_event_ops *powercc_events __ro_after_init;

DEFINE_XARRAY(powercc_devices);
DEFINE_MUTEX(powercc_devices_lock);
static u32 next_id; /* guarded by powercc_devices_lock */

static void publish(struct powercc_device *dev, struct powercc_config *config)
{
	struct powercc_config *old;

	config->generation++;
	old = rcu_replace_pointer(dev->config, config, lockdep_is_held(&dev->lock));
	dev->backend->config_changed(dev->context, old, config);
	kvfree_rcu(old, rcu);
	powercc_events->device(dev, POWERCC_CHANGED);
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
 * powercc_device_change() - change a device's config atomically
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
 * powercc_set_link() - report a change to a device's link
 * @dev: The device.
 * @link_bps: Its speed now.
 * @new_path: The carrier is back, or a bond has failed over. Every QP's law restarts.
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

/*
 * Allocates first, so that nothing can fail after the rename in sysfs. That runs without the
 * device's lock, because the sysfs files take it.
 */
static int change_name(struct powercc_device *dev, const char *name)
{
	struct powercc_config *config = kvmalloc(sizeof(*config), GFP_KERNEL);
	int err = config ? powercc_directories->rename(dev, name) : -ENOMEM;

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

	/* Under one lock, so that a uevent's receiver finds the new name in netlink too. */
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

unsigned long powercc_device_counter(struct powercc_device *dev, enum powercc_counter_id id)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dev->counters, cpu)->by_id[id]);
	return sum;
}

/* Returns NULL, or a device that is valid while the caller holds powercc_devices_lock. */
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

static void device_free(struct powercc_device *dev)
{
	kvfree(rcu_access_pointer(dev->config));
	free_percpu(dev->counters);
	free_percpu(dev->traffic);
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
	dev->traffic = powercc_traffic_alloc();
	config = kvzalloc(sizeof(*config), GFP_KERNEL);
	RCU_INIT_POINTER(dev->config, config);
	if (!dev->counters || !dev->traffic || !config) {
		device_free(dev);
		return NULL;
	}

	edit_name(config, name);
	config->link_bps = link_bps;
	powercc_config_reset(config);
	config->rtt_floor_ns = rtt_floor_ns;
	powercc_config_resolve(config, config);
	return dev;
}

static int device_list(struct powercc_device *dev, const char *name)
{
	int err;

	dev->id = next_id++;
	err = powercc_directories->add(dev, name);
	if (err)
		return err;

	err = xa_insert(&powercc_devices, dev->id, dev, GFP_KERNEL);
	if (err)
		powercc_directories->remove(dev);
	else
		powercc_events->device(dev, POWERCC_ADDED);
	return err;
}

/**
 * powercc_device_add() - give an RDMA device its settings and counters
 * @name: The RDMA device's.
 * @link_bps: Its link's speed.
 * @rtt_floor_ns: The adaptive profile's default for that setting.
 * @backend: What paces it. It may be called before this returns.
 * @context: For @backend.
 *
 * Context: May sleep.
 * Return: The device; or -EEXIST, -EINVAL or -ENOMEM.
 */
struct powercc_device *powercc_device_add(const char *name, u64 link_bps, u64 rtt_floor_ns,
					  const struct powercc_backend_ops *backend, void *context)
{
	struct powercc_device *dev;
	int err;

	if (!is_valid_name(name))
		return ERR_PTR(-EINVAL);

	dev = device_alloc(name, link_bps, rtt_floor_ns);
	if (!dev)
		return ERR_PTR(-ENOMEM);

	dev->backend = backend;
	dev->context = context;

	/* Under one lock, so that a uevent's receiver finds the device in netlink too. */
	mutex_lock(&powercc_devices_lock);
	err = device_list(dev, name);
	mutex_unlock(&powercc_devices_lock);

	if (err) {
		device_free(dev);
		return ERR_PTR(err);
	}
	return dev;
}

/* Frees a device that has no flow left. The back end is not called again. May sleep. */
void powercc_device_remove(struct powercc_device *dev)
{
	powercc_directories->remove(dev);

	mutex_lock(&powercc_devices_lock);
	xa_erase(&powercc_devices, dev->id);
	powercc_events->device(dev, POWERCC_REMOVED);
	mutex_unlock(&powercc_devices_lock);

	device_free(dev);
}
