// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* /sys/kernel/powercc/IBDEV/: a view of the tables of settings and counters. */
#include <linux/capability.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "device.h"
#include "params.h"
#include "sysfs.h"

struct table_attribute {
	struct kobj_attribute attr;
	int id;
};

struct written_setting {
	enum powercc_setting_id id;
	const char *text;
};

static struct kset *devices;

static struct powercc_device *to_device(struct kobject *kobj)
{
	return container_of(kobj, struct powercc_device, kobj);
}

static int to_id(struct kobj_attribute *attr)
{
	return container_of(attr, struct table_attribute, attr)->id;
}

static ssize_t setting_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	u64 value;

	rcu_read_lock();
	value = powercc_device_config(to_device(kobj))->params.by_id[to_id(attr)];
	rcu_read_unlock();
	return powercc_setting_emit(page, to_id(attr), value);
}

static int edit_setting(struct powercc_config *config, const void *argument)
{
	const struct written_setting *written = argument;

	return powercc_choose(&config->choices, written->id, written->text);
}

static ssize_t setting_store(struct kobject *kobj, struct kobj_attribute *attr, const char *page,
			     size_t count)
{
	struct written_setting written = { .id = to_id(attr) };
	char *text;
	int err;

	if (!capable(CAP_NET_ADMIN))
		return -EPERM;

	text = kmemdup_nul(page, count, GFP_KERNEL);
	if (!text)
		return -ENOMEM;

	written.text = strim(text);
	err = powercc_device_change(to_device(kobj), edit_setting, &written, false);
	kfree(text);
	return err ? err : (ssize_t)count;
}

static ssize_t counter_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%lu\n", powercc_device_counter(to_device(kobj), to_id(attr)));
}

#define TABLE_ATTRIBUTE(name, mode, show, store, id) \
	(&(&(struct table_attribute){ __ATTR(name, mode, show, store), id })->attr.attr)
#define SETTING_ATTRIBUTE(name, range, description) \
	TABLE_ATTRIBUTE(name, 0644, setting_show, setting_store, POWERCC_SETTING_##name),
#define COUNTER_ATTRIBUTE(name, description) \
	TABLE_ATTRIBUTE(name, 0444, counter_show, NULL, POWERCC_COUNTER_##name),

static struct attribute *setting_attrs[] = { POWERCC_SETTINGS(SETTING_ATTRIBUTE) NULL };
static struct attribute *counter_attrs[] = { POWERCC_COUNTERS(COUNTER_ATTRIBUTE) NULL };

static const struct attribute_group setting_group = { .attrs = setting_attrs };
static const struct attribute_group counter_group = { .name = "counters", .attrs = counter_attrs };
static const struct attribute_group *device_groups[] = { &setting_group, &counter_group, NULL };

static void device_release(struct kobject *kobj)
{
	powercc_device_free(to_device(kobj));
}

static const struct kobj_type device_type = {
	.release = device_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = device_groups,
};

/* The caller has a reference to the kobject afterwards, even on failure. */
int powercc_sysfs_add(struct powercc_device *dev, const char *name)
{
	int err;

	dev->kobj.kset = devices;
	err = kobject_init_and_add(&dev->kobj, &device_type, NULL, "%s", name);
	if (!err)
		kobject_uevent(&dev->kobj, KOBJ_ADD);
	return err;
}

int powercc_sysfs_init(void)
{
	devices = kset_create_and_add(KBUILD_MODNAME, NULL, kernel_kobj);
	return devices ? 0 : -ENOMEM;
}

void powercc_sysfs_exit(void)
{
	kset_unregister(devices);
}
