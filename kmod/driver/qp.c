// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The QPs that a driver paces, and its reports on them. */
#include <linux/export.h>
#include <linux/slab.h>

#include <transport/psn.h>

#include "rates.h"

static void take_report(struct powercc_qp *qp, const struct powercc_report *report)
{
	struct powercc_flow *flow = &qp->flow;
	u64 now_ns = powercc_control_event_ns(&qp->control, report->time_ns);

	/* A CNP carries no PSN and no timestamp, so the mark is applied to the next RTT sample. */
	if (report->marked) {
		qp->marked = true;
		powercc_count(flow->dev, POWERCC_COUNTER_cnps_received);
	}

	if (report->rtt_ns) {
		struct powercc_ack ack = {
			.now_ns = now_ns,
			.rtt_ns = report->rtt_ns,
			.app_limited = report->app_limited,
			.ecn = qp->marked,
		};
		bool new_rate = powercc_rounds_ack(&qp->rounds, &flow->params, &ack);

		qp->marked &= !new_rate;
		powercc_count(flow->dev, POWERCC_COUNTER_acks);
		powercc_flow_note_sample(flow, &qp->control, &ack, new_rate);
	}

	if (report->lost) {
		powercc_count(flow->dev, POWERCC_COUNTER_naks);
		flow->stats.naks++;
		if (powercc_rounds_loss(&qp->rounds, &flow->params, now_ns)) {
			const struct powercc_ack ack = { .now_ns = now_ns,
							 .ack_seq = qp->rounds.round,
							 .snd_nxt = qp->rounds.round };

			powercc_flow_note_loss(flow, &qp->control, POWERCC_EVENT_TIMEOUT, &ack);
		}
	}
}

static enum powercc_limit present_limit(const struct powercc_qp *qp, bool app_limited)
{
	if (app_limited || !driver_wanted_bps(qp))
		return POWERCC_LIMIT_APPLICATION;
	if (powercc_rounds_in_recovery(&qp->rounds))
		return POWERCC_LIMIT_LOSS;
	return powercc_flow_is_capped(&qp->flow, qp->rounds.law.rate_bps) ? POWERCC_LIMIT_CAP :
									    POWERCC_LIMIT_RATE;
}

/**
 * powercc_report() - report what the hardware has seen of a QP
 * @qp: From powercc_add_qp().
 * @reports: Oldest first.
 * @count: How many. Bottom halves are off while they are worked through.
 *
 * Context: Process or softirq.
 */
void powercc_report(struct powercc_qp *qp, const struct powercc_report *reports, size_t count)
{
	struct powercc_flow *flow = &qp->flow;

	rcu_read_lock();
	powercc_flow_lock(flow);
	if (count && flow->params.enable) {
		spin_lock(&qp->law_lock);
		for (size_t i = 0; i < count; i++)
			take_report(qp, &reports[i]);
		spin_unlock(&qp->law_lock);
		powercc_stats_set_limit(&flow->stats, ktime_get_ns(),
					present_limit(qp, reports[count - 1].app_limited), U64_MAX);
		driver_rates_update(qp);
	}
	powercc_flow_unlock(flow);
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(powercc_report);

/**
 * powercc_add_qp() - start congestion control for a connected QP
 * @dev: Its device, from powercc_register_device().
 * @qpn: Its number.
 * @path: Where it sends to.
 * @owner: Who made it. The module takes a reference of its own to the pid.
 * @context: For set_rate(), which may be called before this returns.
 *
 * Context: May sleep.
 * Return: The QP; or -EEXIST, -EINVAL, -ENOMEM, or -ENOSPC if the device has max_flows already.
 *	The driver should then leave the QP unlimited.
 */
struct powercc_qp *powercc_add_qp(struct powercc_device *dev, u32 qpn,
				  const struct powercc_path *path,
				  const struct powercc_owner *owner, void *context)
{
	struct driver_nic *nic = dev->context;
	struct powercc_qp *qp;
	int err;

	if (!qpn || qpn > POWERCC_QPN_MAX)
		return ERR_PTR(-EINVAL);

	qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->context = context;
	INIT_LIST_HEAD(&qp->waiting);
	err = xa_insert(&nic->by_qpn, qpn, NULL, GFP_KERNEL);
	if (err) {
		kfree(qp);
		return ERR_PTR(err == -EBUSY ? -EEXIST : err);
	}

	rcu_read_lock();
	powercc_flow_init(&qp->flow, dev, path, NULL);
	powercc_rounds_init(&qp->rounds, &qp->flow.params, nic->provider.change_ns);
	spin_lock_init(&qp->law_lock);
	powercc_control_init(&qp->control, &qp->law_lock, &qp->rounds.law, &qp->flow.params);
	qp->flow.control = &qp->control;
	err = powercc_flow_add(&qp->flow);
	if (!err) {
		/* The slot is reserved, so this cannot fail. */
		xa_store(&nic->by_qpn, qpn, qp, GFP_ATOMIC);
		powercc_flow_pair(&qp->flow, qpn, owner);
		powercc_flow_lock(&qp->flow);
		driver_rates_update(qp);
		powercc_flow_unlock(&qp->flow);
	}
	rcu_read_unlock();
	if (!err)
		return qp;

	xa_release(&nic->by_qpn, qpn);
	kfree(qp);
	return ERR_PTR(err);
}
EXPORT_SYMBOL_GPL(powercc_add_qp);

/**
 * powercc_remove_qp() - forget a QP, as it is reset or destroyed
 * @qp: No report on it is under way, or follows.
 *
 * Context: May sleep. set_rate() is not called for the QP after this returns.
 */
void powercc_remove_qp(struct powercc_qp *qp)
{
	struct driver_nic *nic = qp->flow.dev->context;

	xa_erase(&nic->by_qpn, qp->flow.qpn);
	driver_rates_withdraw(qp);

	rcu_read_lock();
	powercc_flow_remove(&qp->flow);
	rcu_read_unlock();
	kfree_rcu(qp, rcu);
}
EXPORT_SYMBOL_GPL(powercc_remove_qp);
