/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* All that differs between kernels. The code uses the newest kernel's names. */
#ifndef POWERCC_COMPAT_H
#define POWERCC_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>

/* Its name until Linux 6.8, and in the early releases of 6.1. */
#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

#if KERNEL_VERSION(6, 13, 0) > LINUX_VERSION_CODE
#define hrtimer_setup powercc_hrtimer_setup
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

#if KERNEL_VERSION(6, 18, 0) > LINUX_VERSION_CODE
#define system_dfl_wq system_unbound_wq
#endif

#endif
