// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device's life, and the one path by which its settings change. */
#include <linux/slab.h>

#include "device.h"
#include "params.h"
#include "sysfs.h"

static int publish(struct powercc_device *dev, const struct powercc_params *params)
{
	struct powercc_config *config = kmalloc(sizeof(*config), GFP_KERNEL);

	if (!config)
		return -ENOMEM;

	config->params = *params;
	config = rcu_replace_pointer(dev->config, config, lockdep_is_held(&dev->lock));
	if (config)
		kfree_rcu(config, rcu);
	return 0;
}

int powercc_device_set_link(struct powercc_device *dev, u64 link_bps)
{
	struct powercc_params params;
	int err;

	mutex_lock(&dev->lock);
	powercc_resolve(&params, &dev->choices, link_bps);
	err = publish(dev, &params);
	if (!err)
		dev->link_bps = link_bps;
	mutex_unlock(&dev->lock);
	return err;
}

static int set_locked(struct powercc_device *dev, enum powercc_setting_id id, const char *text)
{
	struct powercc_choices choices = dev->choices;
	struct powercc_params params;
	int err;

	err = powercc_choose(&choices, id, text);
	if (err)
		return err;

	/* A link that has slowed below the minimum rate must not block the other settings. */
	if (!powercc_resolve(&params, &choices, dev->link_bps) &&
	    (id == POWERCC_SETTING_min_rate_bps || id == POWERCC_SETTING_line_rate_bps))
		return -ERANGE;

	err = publish(dev, &params);
	if (err)
		return err;
	dev->choices = choices;

	if (id == POWERCC_SETTING_enable && !params.enable)
		dev->ops->close_flows(dev->provider);
	return 0;
}

int powercc_device_set(struct powercc_device *dev, enum powercc_setting_id id, const char *text)
{
	int err;

	mutex_lock(&dev->lock);
	err = set_locked(dev, id, text);
	mutex_unlock(&dev->lock);
	return err;
}

u64 powercc_device_get(struct powercc_device *dev, enum powercc_setting_id id)
{
	u64 value;

	rcu_read_lock();
	value = powercc_device_params(dev)->by_id[id];
	rcu_read_unlock();
	return value;
}

unsigned long powercc_device_counter(struct powercc_device *dev, enum powercc_counter_id id)
{
	unsigned long sum = 0;
	int cpu;

	for_each_possible_cpu(cpu)
		sum += READ_ONCE(per_cpu_ptr(dev->counters, cpu)->by_id[id]);
	return sum;
}

int powercc_device_rename(struct powercc_device *dev, const char *name)
{
	strscpy(dev->name, name, sizeof(dev->name));
	return kobject_rename(&dev->kobj, name);
}

/* Only for the kobject's release, or for a device that never had one. */
void powercc_device_free(struct powercc_device *dev)
{
	kfree(rcu_access_pointer(dev->config));
	free_percpu(dev->counters);
	mutex_destroy(&dev->lock);
	kfree(dev);
}

struct powercc_device *powercc_device_create(const char *name, u64 link_bps,
					     const struct powercc_provider_ops *ops, void *provider)
{
	struct powercc_device *dev = kzalloc(sizeof(*dev), GFP_KERNEL);
	int err;

	if (!dev)
		return ERR_PTR(-ENOMEM);

	dev->ops = ops;
	dev->provider = provider;
	dev->choices = powercc_module_choices;
	mutex_init(&dev->lock);
	strscpy(dev->name, name, sizeof(dev->name));

	dev->counters = alloc_percpu(struct powercc_counters);
	if (!dev->counters || powercc_device_set_link(dev, link_bps)) {
		powercc_device_free(dev);
		return ERR_PTR(-ENOMEM);
	}

	err = powercc_sysfs_add(dev);
	if (err) {
		kobject_put(&dev->kobj);
		return ERR_PTR(err);
	}
	return dev;
}

/* No callback runs after this returns. */
void powercc_device_destroy(struct powercc_device *dev)
{
	kobject_del(&dev->kobj);
	kobject_put(&dev->kobj);
}
