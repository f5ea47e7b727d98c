/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef DRIVER_RATES_H
#define DRIVER_RATES_H

#include <linux/mutex.h>
#include <linux/workqueue.h>
#include <linux/xarray.h>

#include <transport/rounds.h>

#include "core/flow.h"

/**
 * struct driver_nic - a device whose driver does the pacing
 * @provider: The driver's callback. Constant.
 * @by_qpn: All its QPs. Read under RCU.
 * @lock: Guards @waiting. Nests inside a flow's lock.
 * @waiting: The QPs whose rate the driver has not been given yet, longest waiting first.
 * @calling: Held around a call to the driver, and guards @next_call_ns.
 * @next_call_ns: When the driver may be called again.
 * @work: Makes the calls.
 *
 * It is the context of its powercc_device, and the driver owns both.
 */
struct driver_nic {
	struct powercc_provider provider;
	struct xarray by_qpn;
	spinlock_t lock; /* see above */
	struct list_head waiting;
	struct mutex calling; /* see above */
	u64 next_call_ns;
	struct delayed_work work;
};

/**
 * struct powercc_qp - a QP that its driver paces
 * @flow: Its settings. Its lock guards the next four.
 * @control: Its own, as the hardware has a rate limit for each QP.
 * @rounds: Its law. Changing that takes the control's lock too.
 * @marked: Congestion has been reported, and the law has not acted on it yet.
 * @rate_bps: What the driver has been told, or 0 for no limit.
 * @law_lock: That of @control.
 * @waiting: In the device's list, or empty. Guarded by that list's lock.
 * @removed: It must not be queued again. Guarded by the same lock.
 * @context: The driver's.
 * @rcu: Frees it.
 *
 * The driver owns it.
 */
struct powercc_qp {
	struct powercc_flow flow;
	struct powercc_control control;
	struct powercc_rounds rounds;
	bool marked;
	u64 rate_bps;

	spinlock_t law_lock; /* see above */
	struct list_head waiting;
	bool removed;
	void *context;
	struct rcu_head rcu;
};

void driver_rates_init(struct driver_nic *nic);
void driver_rates_stop(struct driver_nic *nic);
void driver_rates_update(struct powercc_qp *qp);
void driver_rates_withdraw(struct powercc_qp *qp);

/* The limit that the QP should have, or 0 for none. Needs the flow's lock. */
static inline u64 driver_wanted_bps(const struct powercc_qp *qp)
{
	const struct powercc_params *params = &qp->flow.params;

	return params->enable && !params->observe_only ? qp->rounds.law.rate_bps : 0;
}

#endif
