/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * How the core tells its front ends, sysfs and netlink, what happens. They call the core, and the
 * core knows them only by these tables.
 */
#ifndef POWERCC_FRONTEND_H
#define POWERCC_FRONTEND_H

#include <linux/types.h>

#include <uapi/powercc_netlink.h>

struct powercc_ack;
struct powercc_device;
struct powercc_flow;

enum powercc_change {
	POWERCC_ADDED,
	POWERCC_CHANGED,
	POWERCC_REMOVED,
};

/**
 * struct powercc_directory_ops - keeps a directory for each device; all may sleep
 * @add: Makes it, and sets the device's directory. A failure leaves nothing behind.
 * @rename: Gives it a new name, or fails with the old one kept.
 * @remove: Removes it, and waits for those who use its files.
 */
struct powercc_directory_ops {
	int (*add)(struct powercc_device *dev, const char *name);
	int (*rename)(struct powercc_device *dev, const char *name);
	void (*remove)(struct powercc_device *dev);
};

/**
 * struct powercc_event_ops - passes events on to those who listen
 * @device: May sleep.
 * @flow: Runs under RCU and the flow's lock.
 * @sample: An event that a recorded flow's law saw. Runs under RCU and the lock of the flow's
 *	control, and returns whether anyone still listens.
 */
struct powercc_event_ops {
	void (*device)(struct powercc_device *dev, enum powercc_change change);
	void (*flow)(struct powercc_flow *flow, enum powercc_change change);
	bool (*sample)(const struct powercc_flow *flow, enum powercc_event event,
		       const struct powercc_ack *ack);
};

/* Each front end sets its own as the module loads, before there is a device. */
extern const struct powercc_directory_ops *powercc_directories;
extern const struct powercc_event_ops *powercc_events;

#endif
