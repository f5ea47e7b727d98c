// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The back end for devices whose driver does the pacing. */
#include <linux/export.h>
#include <linux/rcupdate_wait.h>
#include <linux/slab.h>

#include "rates.h"

/* An idle QP would not notice the change by itself. */
static void config_changed(void *context, const struct powercc_config *old,
			   const struct powercc_config *config)
{
	struct driver_nic *nic = context;
	struct powercc_qp *qp;
	unsigned long qpn;

	rcu_read_lock();
	xa_for_each(&nic->by_qpn, qpn, qp) {
		powercc_flow_lock(&qp->flow);
		driver_rates_update(qp);
		powercc_flow_unlock(&qp->flow);
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

static struct powercc_flow *find_flow(void *context, u32 qpn)
{
	struct driver_nic *nic = context;
	struct powercc_qp *qp = xa_load(&nic->by_qpn, qpn);

	return qp ? &qp->flow : NULL;
}

static void flow_configured(struct powercc_flow *flow, bool restart)
{
	struct powercc_qp *qp = container_of(flow, struct powercc_qp, flow);
	const struct driver_nic *nic = flow->dev->context;

	spin_lock(&qp->law_lock);
	if (restart)
		powercc_rounds_restart(&qp->rounds, &flow->params, nic->provider.change_ns);
	powercc_law_bound(&qp->rounds.law, &flow->params, 1);
	powercc_flow_note_state(flow);
	spin_unlock(&qp->law_lock);
}

static void flow_run(struct powercc_flow *flow)
{
	driver_rates_update(container_of(flow, struct powercc_qp, flow));
}

/* The packets stay in the hardware. */
static struct powercc_progress flow_progress(const struct powercc_flow *flow)
{
	const struct powercc_qp *qp = container_of(flow, struct powercc_qp, flow);

	return (struct powercc_progress){ .ack_seq = qp->rounds.round,
					  .snd_nxt = qp->rounds.round };
}

static const struct powercc_backend_ops backend = {
	.config_changed = config_changed,
	.find_flow = find_flow,
	.flow_configured = flow_configured,
	.flow_run = flow_run,
	.flow_progress = flow_progress,
};

static void nic_free(struct driver_nic *nic)
{
	driver_rates_stop(nic);
	xa_destroy(&nic->by_qpn);
	kfree(nic);
}

/**
 * powercc_register_device() - give an RDMA device its settings and counters
 * @name: The RDMA device's.
 * @link_bps: Its link's speed.
 * @provider: It is copied.
 * @context: Not used.
 *
 * Context: May sleep.
 * Return: The device; or -EEXIST, -EINVAL or -ENOMEM.
 */
struct powercc_device *powercc_register_device(const char *name, u64 link_bps,
					       const struct powercc_provider *provider,
					       void *context)
{
	struct powercc_device *dev;
	struct driver_nic *nic;

	if (!provider->set_rate)
		return ERR_PTR(-EINVAL);

	nic = kzalloc(sizeof(*nic), GFP_KERNEL);
	if (!nic)
		return ERR_PTR(-ENOMEM);

	nic->provider = *provider;
	xa_init(&nic->by_qpn);
	driver_rates_init(nic);
	dev = powercc_device_add(name, link_bps, 0, &backend, nic);
	if (IS_ERR(dev))
		nic_free(nic);
	return dev;
}
EXPORT_SYMBOL_GPL(powercc_register_device);

/**
 * powercc_unregister_device() - undo powercc_register_device()
 * @dev: The device, all of whose QPs have been removed.
 *
 * Context: May sleep. No callback runs after this returns.
 */
void powercc_unregister_device(struct powercc_device *dev)
{
	struct driver_nic *nic = dev->context;

	powercc_device_remove(dev);
	nic_free(nic);
}
EXPORT_SYMBOL_GPL(powercc_unregister_device);
