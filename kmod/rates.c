// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * QPs that their driver paces: its reports go to the law, and the law's rates go back to it.
 *
 * A QP waits for its turn at the firmware at most once, and then gets its latest rate. So the law's
 * round lasts until a packet that left at the new rate is acknowledged, however long that takes.
 */
#include <linux/delay.h>
#include <linux/export.h>
#include <linux/rcupdate_wait.h>
#include <linux/slab.h>

#include "flow.h"

/**
 * struct powercc_qp - a QP that its driver paces
 * @flow: Its law and settings. It never has a packet. Its lock guards the next five.
 * @rate_bps: What the driver has been told, or 0 for no limit.
 * @round: Counts rounds, and stands in for the sequence numbers that the law expects.
 * @applied_ns: When the driver got this round's rate, or U64_MAX if it has not yet.
 * @delay_ns: How long that took in the last round.
 * @round_ns: When this round began.
 * @waiting: In the device's list, or empty. Guarded by that list's lock.
 * @removed: It may join the list no more. Likewise.
 * @context: The driver's.
 * @rcu: Frees it.
 *
 * The driver owns it.
 */
struct powercc_qp {
	struct powercc_flow flow;
	u64 rate_bps;
	u64 round;
	u64 applied_ns;
	u64 delay_ns;
	u64 round_ns;

	struct list_head waiting;
	bool removed;
	void *context;
	struct rcu_head rcu;
};

static u64 wanted_bps(const struct powercc_flow *flow)
{
	return flow->params.enable && !flow->params.observe_only ? flow->pacer.sender.law.rate_bps :
								   0;
}

static void note_applied(struct powercc_qp *qp, u64 now_ns)
{
	if (qp->applied_ns == U64_MAX) {
		qp->applied_ns = now_ns;
		qp->delay_ns = powercc_excess(now_ns, qp->round_ns);
	}
}

/* After anything that may have changed the flow's rate. */
void powercc_rates_update(struct powercc_flow *flow)
{
	struct powercc_qp *qp = container_of(flow, struct powercc_qp, flow);
	struct powercc_rates *rates = &flow->pacer.dev->rates;

	if (qp->rate_bps == wanted_bps(flow)) {
		note_applied(qp, flow->event_ns);
		return;
	}

	spin_lock(&rates->lock);
	if (list_empty(&qp->waiting) && !qp->removed) {
		list_add_tail(&qp->waiting, &rates->waiting);
		queue_delayed_work(system_dfl_wq, &rates->work, 0);
	}
	spin_unlock(&rates->lock);
}

static void tell_driver(struct powercc_device *dev, struct powercc_qp *qp)
{
	u64 rate_bps;
	bool changes;
	int err;

	rcu_read_lock();
	powercc_flow_lock(&qp->flow);
	rate_bps = wanted_bps(&qp->flow);
	changes = rate_bps != qp->rate_bps;
	powercc_flow_unlock(&qp->flow);
	rcu_read_unlock();
	if (!changes)
		return;

	dev->rates.next_call_ns = ktime_get_ns() + dev->provider.change_ns;
	err = dev->provider.set_rate(qp->context, rate_bps);
	if (err)
		dev->rates.next_call_ns =
			max(dev->rates.next_call_ns, ktime_get_ns() + POWERCC_RATE_RETRY_NS);
	powercc_count(dev, err ? POWERCC_COUNTER_rate_errors : POWERCC_COUNTER_rate_changes);

	rcu_read_lock();
	powercc_flow_lock(&qp->flow);
	if (!err) {
		qp->rate_bps = rate_bps;
		note_applied(qp, ktime_get_ns());
	}
	powercc_rates_update(&qp->flow);
	powercc_flow_unlock(&qp->flow);
	rcu_read_unlock();
}

/* One call a run, so that a busy device neither keeps a worker nor keeps a QP from going. */
static void call_driver(struct work_struct *work)
{
	struct powercc_device *dev = container_of(work, struct powercc_device, rates.work.work);
	struct powercc_rates *rates = &dev->rates;
	struct powercc_qp *qp;
	u64 wait_ns;

	mutex_lock(&rates->calling);
	wait_ns = powercc_excess(rates->next_call_ns, ktime_get_ns());
	if (wait_ns > TICK_NSEC) {
		queue_delayed_work(system_dfl_wq, &rates->work, nsecs_to_jiffies(wait_ns) ?: 1);
		goto unlock;
	}
	if (wait_ns)
		fsleep(DIV_ROUND_UP((u32)wait_ns, NSEC_PER_USEC));

	spin_lock_bh(&rates->lock);
	qp = list_first_entry_or_null(&rates->waiting, struct powercc_qp, waiting);
	if (qp)
		list_del_init(&qp->waiting);
	if (!list_empty(&rates->waiting))
		queue_delayed_work(system_dfl_wq, &rates->work, 0);
	spin_unlock_bh(&rates->lock);

	if (qp)
		tell_driver(dev, qp);
unlock:
	mutex_unlock(&rates->calling);
}

static void begin_round(struct powercc_qp *qp, u64 now_ns)
{
	qp->round++;
	qp->round_ns = now_ns;
	qp->applied_ns = U64_MAX;
}

static void take_report(struct powercc_qp *qp, const struct powercc_report *report)
{
	struct powercc_flow *flow = &qp->flow;
	struct powercc_law *law = &flow->pacer.sender.law;
	u64 now_ns = powercc_flow_event_ns(flow, report->time_ns);

	if (report->marked)
		powercc_flow_mark(flow);

	if (report->rtt_ns) {
		struct powercc_ack ack = {
			.now_ns = now_ns,
			.rtt_ns = report->rtt_ns,
			.step_ns = qp->delay_ns,
			.app_limited = report->app_limited,
			.ecn = flow->marked,
		};

		if (powercc_excess(now_ns, report->rtt_ns) >= qp->applied_ns)
			begin_round(qp, now_ns);
		ack.ack_seq = qp->round;
		ack.snd_nxt = qp->round;
		powercc_count(flow->pacer.dev, POWERCC_COUNTER_acks);
		powercc_flow_note_sample(flow, &ack, powercc_law_ack(law, &flow->params, ack));
	}

	if (!report->lost)
		return;

	powercc_count(flow->pacer.dev, POWERCC_COUNTER_naks);
	flow->stats.naks++;
	/* Until the last cut has taken effect, a loss is no news. */
	if (qp->round > flow->repaired_seq || now_ns - law->last_rtt_ns >= qp->applied_ns) {
		begin_round(qp, now_ns);
		flow->repaired_seq = qp->round;
		powercc_law_loss(law, &flow->params);
		powercc_flow_note_loss(flow, POWERCC_EVENT_TIMEOUT, qp->round, now_ns);
	}
}

static enum powercc_limit present_limit(const struct powercc_qp *qp, bool app_limited)
{
	const struct powercc_flow *flow = &qp->flow;

	if (app_limited || !wanted_bps(flow))
		return POWERCC_LIMIT_APPLICATION;
	if (qp->round == flow->repaired_seq)
		return POWERCC_LIMIT_LOSS;
	return powercc_flow_is_capped(flow) ? POWERCC_LIMIT_CAP : POWERCC_LIMIT_RATE;
}

/**
 * powercc_report() - tell what the hardware has seen of a QP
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
		for (size_t i = 0; i < count; i++)
			take_report(qp, &reports[i]);
		powercc_stats_set_limit(&flow->stats, ktime_get_ns(),
					present_limit(qp, reports[count - 1].app_limited), U64_MAX);
		powercc_rates_update(flow);
	}
	powercc_flow_unlock(flow);
	rcu_read_unlock();
}
EXPORT_SYMBOL_GPL(powercc_report);

/**
 * powercc_add_qp() - put a connected QP under the law
 * @dev: Its device, whose provider has a set_rate().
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
	struct powercc_qp *qp;
	int err;

	if (!dev->provider.set_rate || !qpn || qpn > POWERCC_QPN_MAX)
		return ERR_PTR(-EINVAL);

	qp = kzalloc(sizeof(*qp), GFP_KERNEL);
	if (!qp)
		return ERR_PTR(-ENOMEM);

	qp->context = context;
	qp->round = 1;
	INIT_LIST_HEAD(&qp->waiting);
	err = xa_insert(&dev->rates.by_qpn, qpn, NULL, GFP_KERNEL);
	if (err) {
		kfree(qp);
		return ERR_PTR(err == -EBUSY ? -EEXIST : err);
	}

	rcu_read_lock();
	err = powercc_flow_add(&qp->flow, dev, path, 0, NULL);
	if (!err) {
		/* Into the place that is reserved, so it cannot fail. */
		xa_store(&dev->rates.by_qpn, qpn, qp, GFP_ATOMIC);
		powercc_flow_pair(&qp->flow, qpn, owner);
		powercc_flow_lock(&qp->flow);
		powercc_rates_update(&qp->flow);
		powercc_flow_unlock(&qp->flow);
	}
	rcu_read_unlock();
	if (!err)
		return qp;

	xa_release(&dev->rates.by_qpn, qpn);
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
	struct powercc_rates *rates = &qp->flow.pacer.dev->rates;

	xa_erase(&rates->by_qpn, qp->flow.qpn);

	mutex_lock(&rates->calling);
	spin_lock_bh(&rates->lock);
	qp->removed = true;
	list_del_init(&qp->waiting);
	spin_unlock_bh(&rates->lock);
	mutex_unlock(&rates->calling);

	rcu_read_lock();
	powercc_flow_remove(&qp->flow);
	rcu_read_unlock();
	kfree_rcu(qp, rcu);
}
EXPORT_SYMBOL_GPL(powercc_remove_qp);

struct powercc_flow *powercc_rates_find(struct powercc_rates *rates, u32 qpn)
{
	struct powercc_qp *qp = xa_load(&rates->by_qpn, qpn);

	return qp ? &qp->flow : NULL;
}

/* After a change to the device's settings, which an idle QP would not notice. May sleep. */
void powercc_rates_reconfigure(struct powercc_rates *rates)
{
	struct powercc_qp *qp;
	unsigned long qpn;

	rcu_read_lock();
	xa_for_each(&rates->by_qpn, qpn, qp) {
		powercc_flow_lock(&qp->flow);
		powercc_rates_update(&qp->flow);
		powercc_flow_unlock(&qp->flow);
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

void powercc_rates_init(struct powercc_rates *rates)
{
	xa_init(&rates->by_qpn);
	spin_lock_init(&rates->lock);
	INIT_LIST_HEAD(&rates->waiting);
	mutex_init(&rates->calling);
	INIT_DELAYED_WORK(&rates->work, call_driver);
}

/* The device has no QP left. */
void powercc_rates_stop(struct powercc_rates *rates)
{
	cancel_delayed_work_sync(&rates->work);
	mutex_destroy(&rates->calling);
}
