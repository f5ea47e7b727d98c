/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* All that differs between kernels. The code uses the newest kernel's names. */
#ifndef POWERCC_COMPAT_H
#define POWERCC_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/version.h>
#include <linux/workqueue.h>
#include <net/genetlink.h>

#ifndef CONFIG_KRETPROBES
#error "powercc needs a kernel with CONFIG_KRETPROBES"
#endif

/* For udp4_lib_lookup(). */
#if !IS_ENABLED(CONFIG_NF_SOCKET_IPV4) && !IS_ENABLED(CONFIG_NF_TPROXY_IPV4)
#error "powercc needs a kernel with CONFIG_NF_SOCKET_IPV4"
#endif

/* The flag had the other name until Linux 6.8, and in the early releases of 6.1. */
#ifndef GENL_MCAST_CAP_NET_ADMIN
#define GENL_MCAST_CAP_NET_ADMIN GENL_UNS_ADMIN_PERM
#endif

/*
 * Whether rxe may free a destroyed QP after 200 jiffies although its packets still point to it. The
 * wait is 50 s from commit edc4ef0e0154 on, and from 6.10 until then packets did not point to the QP.
 * A distribution's kernel with a number below 6.1 may have any rxe.
 */
#ifndef POWERCC_RXE_WAITS_BRIEFLY
#define POWERCC_RXE_WAITS_BRIEFLY                           \
	(KERNEL_VERSION(6, 1, 129) > LINUX_VERSION_CODE ||  \
	 (KERNEL_VERSION(6, 2, 0) <= LINUX_VERSION_CODE &&  \
	  KERNEL_VERSION(6, 6, 76) > LINUX_VERSION_CODE) || \
	 (KERNEL_VERSION(6, 7, 0) <= LINUX_VERSION_CODE &&  \
	  KERNEL_VERSION(6, 10, 0) > LINUX_VERSION_CODE))
#endif

/* Whether rxe routes and listens in its netdev's network namespace, and not only in the first. */
#define POWERCC_RXE_HAS_NETNS (KERNEL_VERSION(7, 1, 0) <= LINUX_VERSION_CODE)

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
