// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* flow-get, flow-set, flow-record and the events of flows. */
#include <linux/capability.h>
#include <linux/pid.h>

#include "family.h"

/* Each flow keeps its place in this order, so a dump neither misses nor repeats one. */
struct flow_dump {
	unsigned long device;
	unsigned long last_device;
	unsigned long flow;
};

/* A flow to report, and the number of its process for the reader, or 0 if that may not see it. */
struct flow_view {
	struct powercc_flow *flow;
	pid_t pid;
};

static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, POWERCC_A_FLOW_PAD);
}

static bool put_identity(struct sk_buff *skb, const struct flow_view *view)
{
	const struct powercc_flow *flow = view->flow;
	const struct powercc_device *dev = flow->dev;
	pid_t pid = view->pid;

	return nla_put_string(skb, POWERCC_A_FLOW_DEV, powercc_device_config(dev)->name) ||
	       nla_put_u32(skb, POWERCC_A_FLOW_DEV_ID, dev->id) ||
	       put_u64(skb, POWERCC_A_FLOW_ID, flow->id) ||
	       (flow->qpn && nla_put_u32(skb, POWERCC_A_FLOW_QPN, flow->qpn)) ||
	       nla_put_u32(skb, POWERCC_A_FLOW_REMOTE_QPN, flow->path.remote_qpn) ||
	       nla_put_in6_addr(skb, POWERCC_A_FLOW_LOCAL_ADDRESS, &flow->path.local) ||
	       nla_put_in6_addr(skb, POWERCC_A_FLOW_REMOTE_ADDRESS, &flow->path.remote) ||
	       nla_put_u8(skb, POWERCC_A_FLOW_DSCP, flow->path.dscp) ||
	       (pid && nla_put_u32(skb, POWERCC_A_FLOW_PID, pid)) ||
	       /* Hide the name of a process that the reader cannot see. */
	       (flow->owner.command[0] && (pid || !flow->owner.pid) &&
		nla_put_string(skb, POWERCC_A_FLOW_COMMAND, flow->owner.command));
}

static bool put_control(struct sk_buff *skb, const struct powercc_flow *flow)
{
	struct powercc_progress progress;
	struct powercc_share share;
	struct powercc_law law;

	spin_lock(flow->control->lock);
	progress = powercc_flow_progress(flow);
	share = powercc_flow_share(flow);
	law = *flow->control->law;
	spin_unlock(flow->control->lock);

	return powercc_nl_put_table(skb, POWERCC_A_FLOW_SETTINGS, flow->choices.values,
				    flow->choices.given, POWERCC_QP_SETTING_COUNT) ||
	       nla_put_u32(skb, POWERCC_A_FLOW_PROFILE, flow->params.profile) ||
	       (!flow->params.observe_only && nla_put_flag(skb, POWERCC_A_FLOW_PACED)) ||
	       (progress.whole_reads && nla_put_flag(skb, POWERCC_A_FLOW_WHOLE_READS)) ||
	       put_u64(skb, POWERCC_A_FLOW_RATE_BPS, share.rate_bps) ||
	       (law.last_rtt_ns && (put_u64(skb, POWERCC_A_FLOW_RTT_NS, law.last_rtt_ns) ||
				    put_u64(skb, POWERCC_A_FLOW_BASE_RTT_NS, law.base_rtt_ns))) ||
	       put_u64(skb, POWERCC_A_FLOW_POWER_PERMILLE,
		       powercc_mul_div(law.power, POWERCC_PERMILLE, POWERCC_ONE)) ||
	       put_u64(skb, POWERCC_A_FLOW_WINDOW_BYTES, share.window_bytes) ||
	       put_u64(skb, POWERCC_A_FLOW_INFLIGHT_BYTES, progress.inflight_bytes) ||
	       nla_put_u32(skb, POWERCC_A_FLOW_HELD_PACKETS, progress.held_packets) ||
	       put_u64(skb, POWERCC_A_FLOW_SENT_BYTES, progress.sent_bytes);
}

static bool put_bucket(struct sk_buff *skb, const struct powercc_histogram *rtts,
		       unsigned int bucket)
{
	struct nlattr *nest = nla_nest_start(skb, POWERCC_A_FLOW_RTT_BUCKET);

	if (!nest ||
	    nla_put_u32(skb, POWERCC_A_BUCKET_LOW_NS, powercc_histogram_bound_ns(rtts, bucket)) ||
	    nla_put_u32(skb, POWERCC_A_BUCKET_HIGH_NS,
			powercc_histogram_bound_ns(rtts, bucket + 1)) ||
	    nla_put_u32(skb, POWERCC_A_BUCKET_WEIGHT, rtts->weights[bucket]))
		return true;
	nla_nest_end(skb, nest);
	return false;
}

static bool put_stats(struct sk_buff *skb, const struct powercc_stats *stats)
{
	u64 limited_ns[POWERCC_LIMIT_COUNT];
	enum powercc_limit limit;

	memcpy(limited_ns, stats->limited_ns, sizeof(limited_ns));
	limit = powercc_stats_charge(stats, ktime_get_ns(), limited_ns);
	if (nla_put_u32(skb, POWERCC_A_FLOW_NAKS, stats->naks) ||
	    nla_put_u32(skb, POWERCC_A_FLOW_REWINDS, stats->rewinds) ||
	    nla_put_u32(skb, POWERCC_A_FLOW_LIMIT, limit) ||
	    powercc_nl_put_table(skb, POWERCC_A_FLOW_LIMITED_NS, limited_ns, NULL,
				 POWERCC_LIMIT_COUNT))
		return true;

	for (unsigned int bucket = 0; bucket < POWERCC_HISTOGRAM_BUCKETS; bucket++) {
		if (stats->rtts.weights[bucket] && put_bucket(skb, &stats->rtts, bucket))
			return true;
	}
	return false;
}

static bool put_totals(struct sk_buff *skb, const struct powercc_flow *flow)
{
	return flow->dev->backend->counts_totals &&
	       powercc_nl_put_table(skb, POWERCC_A_FLOW_TOTALS, flow->stats.totals, NULL,
				    POWERCC_TOTAL_COUNT);
}

/* Needs RCU and the flow's lock. */
static int fill_flow(struct sk_buff *skb, void *object)
{
	const struct flow_view *view = object;

	if (put_identity(skb, view) || put_control(skb, view->flow) ||
	    put_stats(skb, &view->flow->stats) || put_totals(skb, view->flow))
		return -EMSGSIZE;
	return 0;
}

/* For the process that asked, which is in the first network namespace. Needs RCU. */
static int fill_for_caller(struct sk_buff *skb, void *object)
{
	struct powercc_flow *flow = object;
	bool may_see = !flow->dev->contained || ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN);
	struct flow_view view = { .flow = flow };
	int err;

	powercc_flow_lock(flow);
	view.pid = may_see ? pid_vnr(flow->owner.pid) : 0;
	err = fill_flow(skb, &view);
	powercc_flow_unlock(flow);
	return err;
}

void powercc_nl_flow_event(struct powercc_flow *flow, enum powercc_change change)
{
	static const u8 commands[] = {
		[POWERCC_ADDED] = POWERCC_CMD_FLOW_ADD_NTF,
		[POWERCC_CHANGED] = POWERCC_CMD_FLOW_CHANGE_NTF,
		[POWERCC_REMOVED] = POWERCC_CMD_FLOW_DEL_NTF,
	};
	/* Anyone may listen, and all get the same message. */
	struct flow_view view = { .flow = flow };

	powercc_nl_multicast(POWERCC_NL_MONITOR, commands[change], GENLMSG_DEFAULT_SIZE, GFP_ATOMIC,
			     fill_flow, &view);
}

/* Runs @action, under RCU, on the flow that the request names. */
static int with_flow(struct genl_info *info, int (*action)(struct powercc_flow *flow, void *data),
		     void *data)
{
	const struct nlattr *qpn = info->attrs[POWERCC_A_FLOW_QPN];
	struct powercc_device *dev;
	struct powercc_flow *flow;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, POWERCC_A_FLOW_DEV) ||
	    GENL_REQ_ATTR_CHECK(info, POWERCC_A_FLOW_QPN))
		return -EINVAL;

	mutex_lock(&powercc_devices_lock);
	dev = powercc_nl_find_device(info->attrs[POWERCC_A_FLOW_DEV], info->extack);
	err = PTR_ERR_OR_ZERO(dev);
	if (!err) {
		rcu_read_lock();
		flow = powercc_device_flow(dev, nla_get_u32(qpn));
		err = flow ? action(flow, data) : -ENOENT;
		rcu_read_unlock();
	}
	mutex_unlock(&powercc_devices_lock);

	if (err == -ENOENT)
		NL_SET_ERR_MSG_ATTR(info->extack, qpn,
				    "no flow has this qpn; a QP has one once it has sent");
	return err;
}

static int get_flow(struct powercc_flow *flow, void *skb)
{
	return fill_for_caller(skb, flow);
}

static int fill_named_flow(struct sk_buff *skb, void *info)
{
	return with_flow(info, get_flow, skb);
}

int powercc_nl_flow_get(struct sk_buff *skb, struct genl_info *info)
{
	return powercc_nl_reply(info, GENLMSG_DEFAULT_SIZE, fill_named_flow, info);
}

static int set_flow(struct powercc_flow *flow, void *request)
{
	const struct genl_info *info = request;
	struct powercc_qp_choices choices;

	powercc_flow_lock(flow);
	choices = flow->choices;
	powercc_nl_reset_rows(info, POWERCC_A_FLOW_RESET, choices.values, choices.given,
			      POWERCC_QP_SETTING_COUNT);
	powercc_nl_get_table(info->attrs[POWERCC_A_FLOW_SETTINGS], choices.values, choices.given,
			     POWERCC_QP_SETTING_COUNT);
	powercc_flow_choose(flow, &choices);
	powercc_flow_unlock(flow);
	return 0;
}

int powercc_nl_flow_set(struct sk_buff *skb, struct genl_info *info)
{
	return with_flow(info, set_flow, info);
}

static int record_flow(struct powercc_flow *flow, void *unused)
{
	powercc_flow_lock(flow);
	powercc_flow_record(flow);
	powercc_flow_unlock(flow);
	return 0;
}

int powercc_nl_flow_record(struct sk_buff *skb, struct genl_info *info)
{
	return with_flow(info, record_flow, NULL);
}

int powercc_nl_flow_dump_start(struct netlink_callback *cb)
{
	const struct nlattr *name = nlmsg_find_attr(cb->nlh, GENL_HDRLEN, POWERCC_A_FLOW_DEV);
	struct flow_dump *dump = (struct flow_dump *)cb->ctx;
	struct powercc_device *dev;

	BUILD_BUG_ON(sizeof(*dump) > sizeof(cb->ctx));
	if (nlmsg_find_attr(cb->nlh, GENL_HDRLEN, POWERCC_A_FLOW_QPN)) {
		NL_SET_ERR_MSG(cb->extack, "a dump of flows takes no qpn");
		return -EINVAL;
	}

	dump->last_device = ULONG_MAX;
	if (!name)
		return 0;

	mutex_lock(&powercc_devices_lock);
	dev = powercc_nl_find_device(name, cb->extack);
	if (!IS_ERR(dev)) {
		dump->device = dev->id;
		dump->last_device = dev->id;
	}
	mutex_unlock(&powercc_devices_lock);
	return PTR_ERR_OR_ZERO(dev);
}

static int dump_flows(struct sk_buff *skb, struct netlink_callback *cb, struct powercc_device *dev,
		      unsigned long *next)
{
	struct powercc_flow *flow;
	unsigned long index;
	int err = 0;

	rcu_read_lock();
	xa_for_each_start(&dev->flows, index, flow, *next) {
		err = powercc_nl_dump_one(skb, cb, fill_for_caller, flow);
		if (err)
			break;
		*next = index + 1;
	}
	rcu_read_unlock();
	return err;
}

int powercc_nl_flow_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct flow_dump *dump = (struct flow_dump *)cb->ctx;
	struct powercc_device *dev;
	unsigned long id;
	int err = 0;

	mutex_lock(&powercc_devices_lock);
	xa_for_each_range(&powercc_devices, id, dev, dump->device, dump->last_device) {
		/* The device that the dump had paused in may be gone. */
		if (id != dump->device)
			dump->flow = 0;
		dump->device = id;
		err = dump_flows(skb, cb, dev, &dump->flow);
		if (err)
			break;
	}
	mutex_unlock(&powercc_devices_lock);
	return (int)skb->len ?: err;
}
