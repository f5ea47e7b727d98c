// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gives a driver the rates of its QPs, one call at a time. A QP is in the queue for the firmware at
 * most once, and gets its latest rate when its turn comes.
 */
#include <linux/delay.h>

#include "rates.h"

/* The pause after a driver has failed to set a rate, so that a dead firmware costs no CPU. */
#define POWERCC_RATE_RETRY_NS (10ULL * NSEC_PER_MSEC)

/* After anything that may have changed the QP's rate. Needs RCU and the flow's lock. */
void driver_rates_update(struct powercc_qp *qp)
{
	struct driver_nic *nic = qp->flow.dev->context;

	if (qp->rate_bps == driver_wanted_bps(qp)) {
		powercc_rounds_applied(&qp->rounds, qp->rounds.round, qp->control.event_ns);
		return;
	}

	spin_lock(&nic->lock);
	if (list_empty(&qp->waiting) && !qp->removed) {
		list_add_tail(&qp->waiting, &nic->waiting);
		queue_delayed_work(system_dfl_wq, &nic->work, 0);
	}
	spin_unlock(&nic->lock);
}

/* Waits for a call that is under way. Afterwards the driver is not called for the QP again. */
void driver_rates_withdraw(struct powercc_qp *qp)
{
	struct driver_nic *nic = qp->flow.dev->context;

	mutex_lock(&nic->calling);
	spin_lock_bh(&nic->lock);
	qp->removed = true;
	list_del_init(&qp->waiting);
	spin_unlock_bh(&nic->lock);
	mutex_unlock(&nic->calling);
}

static void tell_driver(struct driver_nic *nic, struct powercc_qp *qp)
{
	u64 rate_bps, round;
	bool changes;
	int err;

	rcu_read_lock();
	powercc_flow_lock(&qp->flow);
	rate_bps = driver_wanted_bps(qp);
	/* A loss during the call begins another round, whose rate this is not. */
	round = qp->rounds.round;
	changes = rate_bps != qp->rate_bps;
	powercc_flow_unlock(&qp->flow);
	rcu_read_unlock();
	if (!changes)
		return;

	nic->next_call_ns = ktime_get_ns() + nic->provider.change_ns;
	err = nic->provider.set_rate(qp->context, rate_bps);
	if (err)
		nic->next_call_ns = max(nic->next_call_ns, ktime_get_ns() + POWERCC_RATE_RETRY_NS);
	powercc_count(qp->flow.dev,
		      err ? POWERCC_COUNTER_rate_errors : POWERCC_COUNTER_rate_changes);

	rcu_read_lock();
	powercc_flow_lock(&qp->flow);
	if (!err) {
		qp->rate_bps = rate_bps;
		powercc_rounds_applied(&qp->rounds, round, ktime_get_ns());
	}
	driver_rates_update(qp);
	powercc_flow_unlock(&qp->flow);
	rcu_read_unlock();
}

/* One call per run, so that a busy device neither hogs a worker nor blocks a QP's removal. */
static void call_driver(struct work_struct *work)
{
	struct driver_nic *nic = container_of(work, struct driver_nic, work.work);
	struct powercc_qp *qp;
	u64 wait_ns;

	mutex_lock(&nic->calling);
	wait_ns = powercc_excess(nic->next_call_ns, ktime_get_ns());
	if (wait_ns > TICK_NSEC) {
		queue_delayed_work(system_dfl_wq, &nic->work, nsecs_to_jiffies(wait_ns) ?: 1);
		goto unlock;
	}
	if (wait_ns)
		fsleep(DIV_ROUND_UP((u32)wait_ns, NSEC_PER_USEC));

	spin_lock_bh(&nic->lock);
	qp = list_first_entry_or_null(&nic->waiting, struct powercc_qp, waiting);
	if (qp)
		list_del_init(&qp->waiting);
	if (!list_empty(&nic->waiting))
		queue_delayed_work(system_dfl_wq, &nic->work, 0);
	spin_unlock_bh(&nic->lock);

	if (qp)
		tell_driver(nic, qp);
unlock:
	mutex_unlock(&nic->calling);
}

void driver_rates_init(struct driver_nic *nic)
{
	spin_lock_init(&nic->lock);
	INIT_LIST_HEAD(&nic->waiting);
	mutex_init(&nic->calling);
	INIT_DELAYED_WORK(&nic->work, call_driver);
}

/* The device has no QP left. */
void driver_rates_stop(struct driver_nic *nic)
{
	cancel_delayed_work_sync(&nic->work);
	mutex_destroy(&nic->calling);
}
