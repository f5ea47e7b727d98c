// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* dev-get, dev-set and their events. */
#include <linux/sizes.h>

#include "family.h"

/* What is left after the headers, and after an skb's own needs. */
#define DEVICE_BYTES (SKB_WITH_OVERHEAD(POWERCC_MESSAGE_BYTES_MAX) - NLMSG_HDRLEN - GENL_HDRLEN)

/* Upper bounds: an attribute has a header, and a u64 may have padding too. */
#define ROW_BYTES (2 * NLA_HDRLEN + sizeof(u64))
#define MATCH_BYTES (NLA_HDRLEN + POWERCC_ADDRESS_BYTES + 2 * (NLA_HDRLEN + NLA_ALIGNTO))
#define RULE_BYTES (2 * NLA_HDRLEN + MATCH_BYTES + POWERCC_QP_SETTING_COUNT * ROW_BYTES)
#define BUCKET_BYTES (NLA_HDRLEN + 2 * (NLA_HDRLEN + sizeof(u32)) + ROW_BYTES)
#define TABLE_ROWS (2 * POWERCC_SETTING_COUNT + POWERCC_COUNTER_COUNT + POWERCC_TOTAL_COUNT)

/* Released clients read no more than this at once. 256 bytes are for the name and the rest. */
static_assert(POWERCC_RULES_MAX * RULE_BYTES + POWERCC_RTT_BUCKETS * BUCKET_BYTES +
		      TABLE_ROWS * ROW_BYTES + SZ_256 <=
	      DEVICE_BYTES);

static int put_rule(struct sk_buff *skb, const struct powercc_rule *rule)
{
	struct nlattr *nest = nla_nest_start(skb, POWERCC_A_DEV_RULE);
	const struct powercc_match *match = &rule->match;

	if (!nest)
		return -EMSGSIZE;
	if (match->has_prefix &&
	    (nla_put(skb, POWERCC_A_RULE_ADDRESS, sizeof(match->address), match->address) ||
	     nla_put_u8(skb, POWERCC_A_RULE_PREFIX_LEN, match->prefix_len)))
		return -EMSGSIZE;
	if (match->has_dscp && nla_put_u8(skb, POWERCC_A_RULE_DSCP, match->dscp))
		return -EMSGSIZE;
	if (powercc_nl_put_table(skb, POWERCC_A_RULE_SETTINGS, rule->choices.values,
				 rule->choices.given, POWERCC_QP_SETTING_COUNT))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_config(struct sk_buff *skb, const struct powercc_config *config)
{
	if (nla_put_string(skb, POWERCC_A_DEV_NAME, config->name) ||
	    nla_put_u64_64bit(skb, POWERCC_A_DEV_LINK_BPS, config->link_bps, POWERCC_A_DEV_PAD) ||
	    powercc_nl_put_table(skb, POWERCC_A_DEV_SETTINGS, config->params.by_id, NULL,
				 POWERCC_SETTING_COUNT) ||
	    powercc_nl_put_table(skb, POWERCC_A_DEV_CHOSEN, config->choices.values.by_id,
				 config->choices.given, POWERCC_SETTING_COUNT))
		return -EMSGSIZE;

	for (unsigned int i = 0; i < config->rule_count; i++) {
		if (put_rule(skb, &config->rules[i]))
			return -EMSGSIZE;
	}
	return 0;
}

static int put_bucket(struct sk_buff *skb, const struct powercc_device *dev, unsigned int bucket)
{
	u64 samples = powercc_traffic_sum(dev->traffic, POWERCC_SUM_BUCKET(bucket));
	struct nlattr *nest = nla_nest_start(skb, POWERCC_A_DEV_RTT_BUCKET);

	if (!nest || nla_put_u32(skb, POWERCC_A_BUCKET_LOW_NS, powercc_traffic_bound_ns(bucket)) ||
	    nla_put_u32(skb, POWERCC_A_BUCKET_HIGH_NS, powercc_traffic_bound_ns(bucket + 1)) ||
	    nla_put_u64_64bit(skb, POWERCC_A_BUCKET_SAMPLES, samples, POWERCC_A_BUCKET_PAD))
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_rtts(struct sk_buff *skb, const struct powercc_device *dev)
{
	for (unsigned int bucket = 0; bucket < POWERCC_RTT_BUCKETS; bucket++) {
		if (put_bucket(skb, dev, bucket))
			return -EMSGSIZE;
	}
	return nla_put_u64_64bit(skb, POWERCC_A_DEV_RTT_SUM_NS,
				 powercc_traffic_sum(dev->traffic, POWERCC_SUM_RTT_NS),
				 POWERCC_A_DEV_PAD);
}

static int put_totals(struct sk_buff *skb, const struct powercc_device *dev)
{
	u64 totals[POWERCC_TOTAL_COUNT];

	if (!dev->backend->counts_totals)
		return 0;

	for (int id = 0; id < POWERCC_TOTAL_COUNT; id++)
		totals[id] = powercc_traffic_sum(dev->traffic, id);
	return powercc_nl_put_table(skb, POWERCC_A_DEV_TOTALS, totals, NULL, POWERCC_TOTAL_COUNT);
}

static int fill_device(struct sk_buff *skb, void *object)
{
	struct powercc_device *dev = object;
	u64 counters[POWERCC_COUNTER_COUNT];
	int err;

	rcu_read_lock();
	err = put_config(skb, powercc_device_config(dev));
	rcu_read_unlock();
	if (err || nla_put_u32(skb, POWERCC_A_DEV_ID, dev->id) || put_totals(skb, dev) ||
	    put_rtts(skb, dev))
		return -EMSGSIZE;

	for (int id = 0; id < POWERCC_COUNTER_COUNT; id++)
		counters[id] = powercc_device_counter(dev, id);
	return powercc_nl_put_table(skb, POWERCC_A_DEV_COUNTERS, counters, NULL,
				    POWERCC_COUNTER_COUNT);
}

void powercc_nl_device_event(struct powercc_device *dev, enum powercc_change change)
{
	static const u8 commands[] = {
		[POWERCC_ADDED] = POWERCC_CMD_DEV_ADD_NTF,
		[POWERCC_CHANGED] = POWERCC_CMD_DEV_CHANGE_NTF,
		[POWERCC_REMOVED] = POWERCC_CMD_DEV_DEL_NTF,
	};

	powercc_nl_multicast(POWERCC_NL_MONITOR, commands[change], DEVICE_BYTES, GFP_KERNEL,
			     fill_device, dev);
}

int powercc_nl_dev_get(struct sk_buff *skb, struct genl_info *info)
{
	struct powercc_device *dev;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, POWERCC_A_DEV_NAME))
		return -EINVAL;

	mutex_lock(&powercc_devices_lock);
	dev = powercc_nl_find_device(info->attrs[POWERCC_A_DEV_NAME], info->extack);
	err = PTR_ERR_OR_ZERO(dev) ?: powercc_nl_reply(info, DEVICE_BYTES, fill_device, dev);
	mutex_unlock(&powercc_devices_lock);
	return err;
}

int powercc_nl_dev_dump_start(struct netlink_callback *cb)
{
	if (genlmsg_len(nlmsg_data(cb->nlh))) {
		NL_SET_ERR_MSG(cb->extack, "a dump of devices takes no attributes");
		return -EINVAL;
	}
	cb->min_dump_alloc = DEVICE_BYTES;
	return 0;
}

int powercc_nl_dev_dump(struct sk_buff *skb, struct netlink_callback *cb)
{
	unsigned long *next = (unsigned long *)cb->ctx;
	struct powercc_device *dev;
	unsigned long id;
	int err = 0;

	mutex_lock(&powercc_devices_lock);
	xa_for_each_start(&powercc_devices, id, dev, *next) {
		err = powercc_nl_dump_one(skb, cb, fill_device, dev);
		if (err)
			break;
		*next = id + 1;
	}
	mutex_unlock(&powercc_devices_lock);
	return (int)skb->len ?: err;
}

static int get_rule(const struct nlattr *nest, struct powercc_rule *rule,
		    struct netlink_ext_ack *extack)
{
	struct nlattr *attrs[POWERCC_A_RULE_MAX + 1], *address, *prefix_len;
	struct powercc_match *match = &rule->match;
	int err;

	/* The request's policy has validated the nest already. */
	err = nla_parse_nested(attrs, POWERCC_A_RULE_MAX, nest, NULL, extack);
	if (err)
		return err;

	if (nla_type(nest) == POWERCC_A_DEV_DROP_RULE && attrs[POWERCC_A_RULE_SETTINGS]) {
		NL_SET_ERR_MSG_ATTR(extack, nest, "drop_rule takes a match, and no settings");
		return -EINVAL;
	}
	address = attrs[POWERCC_A_RULE_ADDRESS];
	prefix_len = attrs[POWERCC_A_RULE_PREFIX_LEN];
	if (!address != !prefix_len) {
		NL_SET_ERR_MSG_ATTR(extack, nest, "address and prefix_len go together");
		return -EINVAL;
	}

	memset(rule, 0, sizeof(*rule));
	if (address) {
		match->has_prefix = true;
		match->prefix_len = nla_get_u8(prefix_len);
		nla_memcpy(match->address, address, sizeof(match->address));
		if (!powercc_in_prefix(match, match->address)) {
			NL_SET_ERR_MSG_ATTR(extack, address,
					    "address has bits set past prefix_len");
			return -EINVAL;
		}
	}
	if (attrs[POWERCC_A_RULE_DSCP]) {
		match->has_dscp = true;
		match->dscp = nla_get_u8(attrs[POWERCC_A_RULE_DSCP]);
	}
	powercc_nl_get_table(attrs[POWERCC_A_RULE_SETTINGS], rule->choices.values,
			     rule->choices.given, POWERCC_QP_SETTING_COUNT);
	return 0;
}

static int edit_rule(struct powercc_config *config, const struct nlattr *nest,
		     struct netlink_ext_ack *extack)
{
	struct powercc_rule rule;
	int err = get_rule(nest, &rule, extack);

	if (err)
		return err;

	if (nla_type(nest) == POWERCC_A_DEV_RULE) {
		err = powercc_config_add_rule(config, &rule);
		if (err)
			NL_SET_ERR_MSG_ATTR(
				extack, nest,
				"a device has at most " __stringify(POWERCC_RULES_MAX) " rules");
	} else {
		err = powercc_config_drop_rule(config, &rule.match);
		if (err)
			NL_SET_ERR_MSG_ATTR(extack, nest, "no rule has this match");
	}
	return err;
}

static int edit_device(struct powercc_config *config, const void *request)
{
	struct powercc_choices *choices = &config->choices;
	const struct genl_info *info = request;
	const struct nlattr *attr;
	int left, err;

	if (info->attrs[POWERCC_A_DEV_REPLACE])
		powercc_config_reset(config);
	powercc_nl_reset_rows(info, POWERCC_A_DEV_RESET, choices->values.by_id, choices->given,
			      POWERCC_SETTING_COUNT);
	powercc_nl_get_table(info->attrs[POWERCC_A_DEV_SETTINGS], choices->values.by_id,
			     choices->given, POWERCC_SETTING_COUNT);

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) != POWERCC_A_DEV_RULE &&
		    nla_type(attr) != POWERCC_A_DEV_DROP_RULE)
			continue;

		err = edit_rule(config, attr, info->extack);
		if (err)
			return err;
		cond_resched();
	}
	return 0;
}

int powercc_nl_dev_set(struct sk_buff *skb, struct genl_info *info)
{
	struct powercc_device *dev;
	int err;

	if (GENL_REQ_ATTR_CHECK(info, POWERCC_A_DEV_NAME))
		return -EINVAL;

	mutex_lock(&powercc_devices_lock);
	dev = powercc_nl_find_device(info->attrs[POWERCC_A_DEV_NAME], info->extack);
	err = PTR_ERR_OR_ZERO(dev);
	if (!err)
		err = powercc_device_change(dev, edit_device, info,
					    info->attrs[POWERCC_A_DEV_CHECK_ONLY]);
	mutex_unlock(&powercc_devices_lock);

	if (err == -ERANGE)
		GENL_SET_ERR_MSG(info, "min_rate_bps must be at most line_rate_bps");
	return err;
}
