/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef POWERCC_FLOW_H
#define POWERCC_FLOW_H

#include <linux/spinlock.h>

#include "control.h"
#include "device.h"
#include "stats.h"

/**
 * struct powercc_flow - what every connection of a QP has, whichever back end paces it
 * @lock: Guards all of the flow, and what the back end adds to it.
 * @path_changes: That of the config that @params came from.
 * @chosen: An operator set @choices for this QP, and not a rule.
 * @removed: It is no longer listed with its device.
 * @dev: Its device. Constant.
 * @params: The device's settings with @choices laid over them.
 * @generation: Of the config that they came from.
 * @qpn: The local QP's number, or 0 until it is known.
 * @control: The law that most of its data obeys. That one's lock guards @recorded and @samples.
 * @recorded: In the control's list while its events go out as samples.
 * @stats: Shown to operators; the law does not use them.
 * @choices: The QP's own settings.
 * @samples: How many recorded events have been sent.
 * @index: Its place in the device's flows, which a later flow may get. Constant.
 * @id: No other flow of the device has had it. Constant.
 * @path: Constant.
 * @owner: Known with @qpn.
 *
 * The back end embeds and owns the flow. It calls under RCU, and frees the flow a grace period
 * after removing it.
 */
struct powercc_flow {
	spinlock_t lock; /* see above */
	u8 path_changes;
	bool chosen;
	bool removed;

	struct powercc_device *dev;
	struct powercc_params params;
	u32 generation;
	u32 qpn;
	struct powercc_control *control;
	struct hlist_node recorded;

	struct powercc_stats stats;
	struct powercc_qp_choices choices;
	u32 samples;

	u32 index;
	u64 id;
	struct powercc_path path;
	struct powercc_owner owner;
};

void powercc_flow_init(struct powercc_flow *flow, struct powercc_device *dev,
		       const struct powercc_path *path, struct powercc_flow *predecessor);
int powercc_flow_add(struct powercc_flow *flow);
bool powercc_flow_has_room(const struct powercc_device *dev);
void powercc_flow_pair(struct powercc_flow *flow, u32 qpn, const struct powercc_owner *owner);
void powercc_flow_remove(struct powercc_flow *flow);

/* These need the flow's lock. */
void powercc_flow_configure(struct powercc_flow *flow);
void powercc_flow_choose(struct powercc_flow *flow, const struct powercc_qp_choices *choices);

/* Takes the lock, and brings the flow in line with the device's present settings. Needs RCU. */
static inline void powercc_flow_lock(struct powercc_flow *flow) __acquires(&flow->lock)
{
	spin_lock_bh(&flow->lock);
	if (unlikely(flow->generation != powercc_device_config(flow->dev)->generation))
		powercc_flow_configure(flow);
}

static inline void powercc_flow_unlock(struct powercc_flow *flow) __releases(&flow->lock)
{
	spin_unlock_bh(&flow->lock);
}

/* Needs the lock. */
static inline void powercc_flow_count(struct powercc_flow *flow, enum powercc_total_id id,
				      u64 amount)
{
	flow->stats.totals[id] += amount;
	powercc_traffic_add(flow->dev->traffic, id, amount);
}

static inline bool powercc_flow_has_cap(const struct powercc_flow *flow)
{
	return flow->params.line_rate_bps == flow->choices.values[POWERCC_QP_cap_bps];
}

/* Whether the flow's cap holds it back when the law allows it @rate_bps. */
static inline bool powercc_flow_is_capped(const struct powercc_flow *flow, u64 rate_bps)
{
	return powercc_flow_has_cap(flow) && rate_bps >= flow->params.line_rate_bps;
}

static inline struct powercc_progress powercc_flow_progress(const struct powercc_flow *flow)
{
	return flow->dev->backend->flow_progress(flow);
}

#endif
