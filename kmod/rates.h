/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_RATES_H
#define POWERCC_RATES_H

#include <linux/mutex.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

struct powercc_device;
struct powercc_flow;

/**
 * struct powercc_rates - the QPs of a device whose driver does the pacing
 * @by_qpn: All of them. Read under RCU.
 * @lock: Guards @waiting. Nests inside a flow's lock.
 * @waiting: Those whose driver has yet to hear of their rate, longest waiting first.
 * @calling: Held around a call to the driver, and guards @next_call_ns.
 * @next_call_ns: When the driver may be called again.
 * @work: Makes the calls.
 */
struct powercc_rates {
	struct xarray by_qpn;
	spinlock_t lock; /* see above */
	struct list_head waiting;
	struct mutex calling; /* see above */
	u64 next_call_ns;
	struct delayed_work work;
};

void powercc_rates_init(struct powercc_rates *rates);
void powercc_rates_stop(struct powercc_rates *rates);
void powercc_rates_reconfigure(struct powercc_rates *rates);

/* These need RCU, and the second the flow's lock. */
struct powercc_flow *powercc_rates_find(struct powercc_rates *rates, u32 qpn);
void powercc_rates_update(struct powercc_flow *flow);

#endif
