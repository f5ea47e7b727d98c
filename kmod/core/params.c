// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The table of settings as module parameters. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/moduleparam.h>
#include <linux/printk.h>
#include <linux/sysfs.h>

#include "params.h"

/* The default limit of flows on one device. QPs beyond it pass unpaced. */
#define POWERCC_FLOWS_MAX 131072

struct powercc_choices powercc_module_choices;

unsigned int powercc_max_flows __read_mostly = POWERCC_FLOWS_MAX;
module_param_named(max_flows, powercc_max_flows, uint, 0444);
MODULE_PARM_DESC(max_flows, "the QPs that one device paces; the rest pass");

int powercc_setting_emit(char *page, enum powercc_setting_id id, u64 value)
{
	const struct powercc_setting *setting = &powercc_settings[id];

	if (setting->words[0])
		return sysfs_emit(page, "%s\n", setting->words[value]);
	return sysfs_emit(page, "%llu\n", value);
}

static enum powercc_setting_id param_id(const struct kernel_param *param)
{
	return (const u64 *)param->arg - powercc_module_choices.values.by_id;
}

static int param_set(const char *text, const struct kernel_param *param)
{
	return powercc_choose(&powercc_module_choices, param_id(param), text);
}

static int param_get(char *page, const struct kernel_param *param)
{
	enum powercc_setting_id id = param_id(param);

	if (!powercc_module_choices.given[id])
		return sysfs_emit(page, "default\n");
	return powercc_setting_emit(page, id, powercc_module_choices.values.by_id[id]);
}

static const struct kernel_param_ops param_ops = {
	.set = param_set,
	.get = param_get,
};

#define SETTING_PARAM(name, range, description)                                       \
	module_param_cb(name, &param_ops, &powercc_module_choices.values.name, 0444); \
	MODULE_PARM_DESC(name, description);

POWERCC_SETTINGS(SETTING_PARAM)

int powercc_module_params_check(void)
{
	struct powercc_params params;

	if (powercc_resolve(&params, &powercc_module_choices, POWERCC_RATE_MAX_BPS))
		return 0;

	pr_err("min_rate_bps is above line_rate_bps\n");
	return -ERANGE;
}
