// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How a flow joins and leaves its device, and where its settings come from. */
#include <linux/ktime.h>
#include <linux/pid.h>

#include "flow.h"
#include "frontend.h"
#include "params.h"

static void resolve(struct powercc_flow *flow, const struct powercc_config *config)
{
	powercc_config_for_qp(config, &flow->choices, &flow->params);
	flow->generation = config->generation;
	flow->path_changes = config->path_changes;
}

/* After a change to the device's settings or the flow's own. Needs the lock. */
void powercc_flow_configure(struct powercc_flow *flow)
{
	const struct powercc_params old = flow->params;
	u8 path_changes = flow->path_changes;

	resolve(flow, powercc_device_config(flow->dev));
	flow->dev->backend->flow_configured(flow,
					    flow->path_changes != path_changes ||
						    powercc_needs_restart(&old, &flow->params));
}

/* Gives one QP the settings that an operator has chosen for it. */
void powercc_flow_choose(struct powercc_flow *flow, const struct powercc_qp_choices *choices)
{
	flow->choices = *choices;
	flow->chosen = true;
	powercc_flow_configure(flow);
	flow->dev->backend->flow_run(flow);
	powercc_events->flow(flow, POWERCC_CHANGED);
}

static void inherit(struct powercc_flow *flow, struct powercc_flow *predecessor)
{
	spin_lock_bh(&predecessor->lock);
	flow->chosen = predecessor->chosen;
	if (flow->chosen)
		flow->choices = predecessor->choices;
	spin_unlock_bh(&predecessor->lock);
}

/**
 * powercc_flow_init() - give a new flow its settings
 * @flow: Zeroed memory for it, which may be freed at once until powercc_flow_add() has succeeded.
 * @dev: The device.
 * @path: Where it goes.
 * @predecessor: The QP's previous flow, whose per-QP settings are inherited; or NULL.
 *
 * Context: Under RCU.
 */
void powercc_flow_init(struct powercc_flow *flow, struct powercc_device *dev,
		       const struct powercc_path *path, struct powercc_flow *predecessor)
{
	const struct powercc_config *config = powercc_device_config(dev);
	const struct powercc_rule *rule = powercc_best_rule(config->rules, config->rule_count,
							    path->remote.s6_addr, path->dscp);

	spin_lock_init(&flow->lock);
	flow->dev = dev;
	flow->path = *path;
	if (rule)
		flow->choices = rule->choices;
	if (predecessor)
		inherit(flow, predecessor);
	resolve(flow, config);
	powercc_stats_init(&flow->stats, ktime_get_ns());
}

/**
 * powercc_flow_add() - list a flow with its device, where operators see it
 * @flow: The back end has set up its own part of it, and its control.
 *
 * Return: 0, -ENOMEM, or -ENOSPC if the device has all the flows that it may.
 */
int powercc_flow_add(struct powercc_flow *flow)
{
	struct powercc_device *dev = flow->dev;
	int err;

	if (!atomic_add_unless(&dev->flow_count, 1, (int)powercc_max_flows))
		return -ENOSPC;

	flow->id = atomic64_inc_return(&dev->last_flow_id);
	err = xa_alloc_bh(&dev->flows, &flow->index, flow, xa_limit_31b, GFP_ATOMIC | __GFP_NOWARN);
	if (err)
		atomic_dec(&dev->flow_count);
	else
		powercc_count(dev, POWERCC_COUNTER_flows_created);
	return err;
}

bool powercc_flow_has_room(const struct powercc_device *dev)
{
	return (unsigned int)atomic_read(&dev->flow_count) < powercc_max_flows;
}

/* Records the local QP's number and owner. Called once for a flow. */
void powercc_flow_pair(struct powercc_flow *flow, u32 qpn, const struct powercc_owner *owner)
{
	powercc_flow_lock(flow);
	flow->qpn = qpn;
	flow->owner = *owner;
	get_pid(owner->pid);
	powercc_count(flow->dev, POWERCC_COUNTER_flows_paired);
	powercc_events->flow(flow, POWERCC_ADDED);
	powercc_flow_unlock(flow);
}

/* Called once, for a flow that is closed or has had no packet. */
void powercc_flow_remove(struct powercc_flow *flow)
{
	xa_erase_bh(&flow->dev->flows, flow->index);
	atomic_dec(&flow->dev->flow_count);
	powercc_count(flow->dev, POWERCC_COUNTER_flows_removed);

	spin_lock_bh(&flow->lock);
	if (flow->qpn)
		powercc_events->flow(flow, POWERCC_REMOVED);
	flow->removed = true;
	powercc_flow_stop_recording(flow);
	put_pid(flow->owner.pid);
	flow->owner.pid = NULL;
	spin_unlock_bh(&flow->lock);
}
