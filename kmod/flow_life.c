// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* How a flow joins and leaves its device, and where its settings come from. */
#include <linux/pid.h>

#include "flow.h"
#include "netlink/netlink.h"
#include "params.h"

static void resolve(struct powercc_flow *flow, const struct powercc_config *config)
{
	powercc_qp_resolve(&flow->params, &config->choices, &flow->choices, config->link_bps);
	powercc_config_fit(config, &flow->params);
	flow->generation = config->generation;
	flow->path_changes = config->path_changes;
}

/* After a change to the device's settings or the flow's own. Needs the lock. */
void powercc_flow_configure(struct powercc_flow *flow)
{
	const struct powercc_params *params = &flow->params;
	struct powercc_law *law = &flow->pacer.sender.law;
	bool observed = params->observe_only;
	u8 path_changes = flow->path_changes;
	u64 profile = params->profile;

	resolve(flow, powercc_device_config(flow->pacer.dev));

	/* A rate that nothing obeyed has had no feedback, and is no place to start from. */
	if (params->profile != profile || (observed && !params->observe_only))
		powercc_law_init(law, params);
	if (flow->path_changes != path_changes)
		powercc_sender_restart(&flow->pacer.sender, params);
	powercc_law_bound(law, params);

	if (params->observe_only && flow->state == POWERCC_FLOW_DROPPING)
		flow->state = POWERCC_FLOW_PASSING;
	if (flow->recording)
		powercc_netlink_sample_state(flow);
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
 * powercc_flow_add() - start a flow, and list it with its device
 * @flow: Memory for it. After a failure it may be freed at once.
 * @dev: The device.
 * @path: Where it goes.
 * @psn: That of its first packet.
 * @predecessor: The same QP's flow before, whose own settings it keeps; or NULL.
 *
 * Return: 0, -ENOMEM, or -ENOSPC if the device has all the flows that it may.
 */
int powercc_flow_add(struct powercc_flow *flow, struct powercc_device *dev,
		     const struct powercc_path *path, u32 psn, struct powercc_flow *predecessor)
{
	const struct powercc_config *config = powercc_device_config(dev);
	const struct powercc_rule *rule = powercc_best_rule(config->rules, config->rule_count,
							    path->remote.s6_addr, path->dscp);
	int err;

	if (!atomic_add_unless(&dev->flow_count, 1, (int)powercc_max_flows))
		return -ENOSPC;

	memset(flow, 0, sizeof(*flow));
	flow->id = atomic64_inc_return(&dev->last_flow_id);
	flow->path = *path;
	if (rule)
		flow->choices = rule->choices;
	if (predecessor)
		inherit(flow, predecessor);
	resolve(flow, config);
	powercc_flow_start(flow, dev, psn);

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

/* Names the flow's QP, once. */
void powercc_flow_pair(struct powercc_flow *flow, u32 qpn, const struct powercc_owner *owner)
{
	powercc_flow_lock(flow);
	flow->qpn = qpn;
	flow->owner = *owner;
	get_pid(owner->pid);
	powercc_count(flow->pacer.dev, POWERCC_COUNTER_flows_paired);
	powercc_netlink_flow_event(flow, POWERCC_CMD_FLOW_ADD_NTF);
	powercc_flow_unlock(flow);
}

/* Once, for a flow that is closed or has had no packet. */
void powercc_flow_remove(struct powercc_flow *flow)
{
	xa_erase_bh(&flow->pacer.dev->flows, flow->index);
	atomic_dec(&flow->pacer.dev->flow_count);
	powercc_count(flow->pacer.dev, POWERCC_COUNTER_flows_removed);

	spin_lock_bh(&flow->lock);
	if (flow->qpn)
		powercc_netlink_flow_event(flow, POWERCC_CMD_FLOW_DEL_NTF);
	put_pid(flow->owner.pid);
	flow->owner.pid = NULL;
	spin_unlock_bh(&flow->lock);
}
