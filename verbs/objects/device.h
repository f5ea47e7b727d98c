/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the process knows of one RDMA device, however often it opens it: its settings and its sums. */
#ifndef VERBS_DEVICE_H
#define VERBS_DEVICE_H

#include <infiniband/verbs.h>

#include <process/status.h>

#include "../completion/nic_clock.h"
#include "provider.h"

/* In place of a reason why a QP is not. */
#define PACED PROCESS_REASON_COUNT

/* It lasts as long as the process. All but @sums and @warned_of_dscp is constant. */
struct device {
	struct device *next;
	struct process_device sums; /* its traffic is that of ended QPs; under registry_lock */

	struct powercc_choices choices;
	struct powercc_qp_choices qp_choices; /* win over a rule's */
	struct powercc_rule rules[POWERCC_RULES_MAX];
	unsigned int rule_count;
	bool cuts_immediate;
	bool has_dscp;
	u8 dscp; /* in place of the program's */
	bool warned_of_dscp; /* atomic */
	enum process_reason verdict; /* for all its QPs */

	const struct provider *provider;
	struct nic_clock clock; /* before its first timestamp */
	u32 cq_entries_max;
};

/* Returns NULL if there is no memory. The caller frees it. */
struct device *device_create(struct ibv_context *context);

/* Those of a new QP that sends to @address. */
struct powercc_qp_choices device_qp_choices(const struct device *device, const u8 *address,
					    u8 dscp);

void device_resolve(const struct device *device, const struct powercc_qp_choices *choices,
		    u64 link_bps, struct powercc_params *params);

/* It asks sysfs. */
bool device_is_paced_by_module(const struct device *device);

/* The first for each reason is reported on standard error. The caller holds registry_lock. */
void device_count_unpaced(struct device *device, enum process_reason reason);

#endif
