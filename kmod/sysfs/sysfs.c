// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* /sys/kernel/powercc/IBDEV/: a view of the tables of settings, counters and totals. */
#include <linux/capability.h>
#include <linux/kobject.h>
#include <linux/slab.h>
#include <linux/sysfs.h>

#include "core/device.h"
#include "core/frontend.h"
#include "core/params.h"
#include "sysfs.h"

/* Freed with its kobject. Only its files use @dev, and they are removed before the device. */
struct powercc_directory {
	struct kobject kobj;
	struct powercc_device *dev;
};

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
	return container_of(kobj, struct powercc_directory, kobj)->dev;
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

static ssize_t total_show(struct kobject *kobj, struct kobj_attribute *attr, char *page)
{
	return sysfs_emit(page, "%llu\n",
			  powercc_traffic_sum(to_device(kobj)->traffic, to_id(attr)));
}

static umode_t total_mode(struct kobject *kobj, struct attribute *attr, int index)
{
	return to_device(kobj)->backend->counts_totals ? attr->mode : 0;
}

#define TABLE_ATTRIBUTE(name, mode, show, store, id) \
	(&(&(struct table_attribute){ __ATTR(name, mode, show, store), id })->attr.attr)
#define SETTING_ATTRIBUTE(name, range, description) \
	TABLE_ATTRIBUTE(name, 0644, setting_show, setting_store, POWERCC_SETTING_##name),
#define COUNTER_ATTRIBUTE(name, description) \
	TABLE_ATTRIBUTE(name, 0444, counter_show, NULL, POWERCC_COUNTER_##name),
#define TOTAL_ATTRIBUTE(name, description) \
	TABLE_ATTRIBUTE(name, 0444, total_show, NULL, POWERCC_TOTAL_##name),

static struct attribute *setting_attrs[] = { POWERCC_SETTINGS(SETTING_ATTRIBUTE) NULL };
static struct attribute *counter_attrs[] = { POWERCC_COUNTERS(COUNTER_ATTRIBUTE) NULL };
static struct attribute *total_attrs[] = { POWERCC_TOTALS(TOTAL_ATTRIBUTE) NULL };

static const struct attribute_group setting_group = { .attrs = setting_attrs };
static const struct attribute_group counter_group = { .name = "counters", .attrs = counter_attrs };
static const struct attribute_group total_group = {
	.name = "totals",
	.attrs = total_attrs,
	.is_visible = total_mode,
};

static const struct attribute_group *device_groups[] = {
	&setting_group,
	&counter_group,
	&total_group,
	NULL,
};

static void directory_release(struct kobject *kobj)
{
	kfree(container_of(kobj, struct powercc_directory, kobj));
}

static const struct kobj_type directory_type = {
	.release = directory_release,
	.sysfs_ops = &kobj_sysfs_ops,
	.default_groups = device_groups,
};

static int add_directory(struct powercc_device *dev, const char *name)
{
	struct powercc_directory *directory = kzalloc(sizeof(*directory), GFP_KERNEL);
	int err;

	if (!directory)
		return -ENOMEM;

	directory->dev = dev;
	directory->kobj.kset = devices;
	err = kobject_init_and_add(&directory->kobj, &directory_type, NULL, "%s", name);
	if (err) {
		kobject_put(&directory->kobj);
		return err;
	}

	dev->directory = directory;
	kobject_uevent(&directory->kobj, KOBJ_ADD);
	return 0;
}

static int rename_directory(struct powercc_device *dev, const char *name)
{
	return kobject_rename(&dev->directory->kobj, name);
}

static void remove_directory(struct powercc_device *dev)
{
	kobject_del(&dev->directory->kobj);
	kobject_put(&dev->directory->kobj);
}

static const struct powercc_directory_ops directory_ops = {
	.add = add_directory,
	.rename = rename_directory,
	.remove = remove_directory,
};

int __init powercc_sysfs_init(void)
{
	powercc_directories = &directory_ops;
	devices = kset_create_and_add(KBUILD_MODNAME, NULL, kernel_kobj);
	return devices ? 0 : -ENOMEM;
}

void powercc_sysfs_exit(void)
{
	kset_unregister(devices);
}
