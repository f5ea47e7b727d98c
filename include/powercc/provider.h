/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What powercc.ko exports to the drivers of RDMA devices. Documentation/provider.rst is the guide.
 *
 * A driver registers a device and its QPs, reports what the hardware sees of each, and is told the
 * rates to give them. Nothing here may be called from a hard interrupt or with interrupts off.
 */
#ifndef POWERCC_PROVIDER_H
#define POWERCC_PROVIDER_H

#include <linux/in6.h>
#include <linux/sched.h>
#include <linux/types.h>

struct powercc_device;
struct powercc_qp;

/**
 * struct powercc_provider - how the QPs of a device are paced
 * @set_rate: Limits the QP that was added with @context to @rate_bps, or lifts its limit if that
 *	is 0. May sleep. One call runs at a time for a device. After an error the QP is queued for
 *	another call. It must not remove a QP, nor wait for a lock under which the driver does.
 * @change_ns: The least time from the start of one @set_rate to that of the device's next.
 */
struct powercc_provider {
	int (*set_rate)(void *context, u64 rate_bps);
	u64 change_ns;
};

/* Where a QP sends to. IPv4 addresses are mapped, as in a GID. */
struct powercc_path {
	struct in6_addr local;
	struct in6_addr remote;
	u32 remote_qpn;
	u8 dscp;
};

/* A QP's creator: a process and its name or, if @pid is NULL, a part of the kernel. */
struct powercc_owner {
	struct pid *pid;
	char command[TASK_COMM_LEN];
};

/**
 * struct powercc_report - what the hardware saw of a QP at one moment
 * @time_ns: When, on the clock of ktime_get_ns().
 * @rtt_ns: The round trip of the packet that was acknowledged then, or 0.
 * @marked: A CNP has come.
 * @lost: A NAK has come, or the QP has timed out.
 * @app_limited: The QP had less to send than its rate allows.
 */
struct powercc_report {
	u64 time_ns;
	u64 rtt_ns;
	bool marked;
	bool lost;
	bool app_limited;
};

/* These may sleep. */
struct powercc_device *powercc_register_device(const char *name, u64 link_bps,
					       const struct powercc_provider *provider,
					       void *context);
void powercc_unregister_device(struct powercc_device *dev);
int powercc_rename_device(struct powercc_device *dev, const char *name);
int powercc_set_link(struct powercc_device *dev, u64 link_bps, bool new_path);

struct powercc_qp *powercc_add_qp(struct powercc_device *dev, u32 qpn,
				  const struct powercc_path *path,
				  const struct powercc_owner *owner, void *context);
void powercc_remove_qp(struct powercc_qp *qp);

/* This does not sleep. */
void powercc_report(struct powercc_qp *qp, const struct powercc_report *reports, size_t count);

#endif
