/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Why an RDMA device is paced or not, from what sysfs and the module say of it. */
#ifndef POWERCC_DIAGNOSIS_H
#define POWERCC_DIAGNOSIS_H

#include "device.h"
#include "sysfs.h"

struct diagnosis {
	const char *state; /* a device_mode(), "unsupported", "not attached" or "not found" */
	struct message reason;
	const char *advice; /* or NULL */
};

bool is_unsupported(const char *name);

/* By Soft-RoCE's own count, with ACKs. For any other device it is 0. */
u64 packets_sent(const char *name);

/* @device is the module's, or NULL if it has none of that name. */
struct diagnosis diagnose(const char *name, const struct device *device);

#endif
