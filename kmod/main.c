// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/module.h>

#include <powercc/version.h>

#include "core/params.h"
#include "netlink/netlink.h"
#include "softroce/softroce.h"
#include "sysfs/sysfs.h"

static int __init powercc_init(void)
{
	int err;

	err = powercc_module_params_check();
	if (err)
		return err;

	err = powercc_sysfs_init();
	if (err)
		return err;

	err = powercc_netlink_init();
	if (err)
		goto exit_sysfs;

	err = softroce_init();
	if (err)
		goto exit_netlink;
	return 0;

exit_netlink:
	powercc_netlink_exit();
exit_sysfs:
	powercc_sysfs_exit();
	return err;
}

static void __exit powercc_exit(void)
{
	softroce_exit();
	powercc_netlink_exit();
	powercc_sysfs_exit();
}

module_init(powercc_init);
module_exit(powercc_exit);

MODULE_DESCRIPTION("Power-based congestion control for RoCE queue pairs");
MODULE_LICENSE("Dual BSD/GPL");
MODULE_VERSION(POWERCC_VERSION);
