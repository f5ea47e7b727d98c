// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The family's commands and policies, and the envelope of its messages. */
#include <linux/module.h>

#include "family.h"

#define NAME_POLICY                                                        \
	{                                                                  \
		.type = NLA_NUL_STRING, .len = POWERCC_DEVICE_NAME_MAX - 1 \
	}

/* A policy's own range check would not say which attribute it means. */
static int check_prefix_len(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_get_u8(attr) <= POWERCC_ADDRESS_BITS)
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr,
			    "prefix_len must be from 0 to " __stringify(POWERCC_ADDRESS_BITS));
	return -ERANGE;
}

static int check_dscp(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_get_u8(attr) <= POWERCC_DSCP_MAX)
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "dscp must be from 0 to " __stringify(POWERCC_DSCP_MAX));
	return -ERANGE;
}

static int check_qpn(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	if (nla_get_u32(attr) <= POWERCC_QPN_MAX)
		return 0;
	NL_SET_ERR_MSG_ATTR(extack, attr, "qpn must be from 0 to " __stringify(POWERCC_QPN_MAX));
	return -ERANGE;
}

static const struct nla_policy rule_policy[POWERCC_A_RULE_MAX + 1] = {
	[POWERCC_A_RULE_ADDRESS] = NLA_POLICY_EXACT_LEN(POWERCC_ADDRESS_BYTES),
	[POWERCC_A_RULE_PREFIX_LEN] = NLA_POLICY_VALIDATE_FN(NLA_U8, check_prefix_len),
	[POWERCC_A_RULE_DSCP] = NLA_POLICY_VALIDATE_FN(NLA_U8, check_dscp),
	[POWERCC_A_RULE_SETTINGS] = NLA_POLICY_NESTED(powercc_nl_qp_settings_policy),
};

static const struct nla_policy dev_get_policy[] = {
	[POWERCC_A_DEV_NAME] = NAME_POLICY,
};

static const struct nla_policy dev_set_policy[] = {
	[POWERCC_A_DEV_NAME] = NAME_POLICY,
	[POWERCC_A_DEV_SETTINGS] = NLA_POLICY_NESTED(powercc_nl_settings_policy),
	[POWERCC_A_DEV_RULE] = NLA_POLICY_NESTED(rule_policy),
	[POWERCC_A_DEV_DROP_RULE] = NLA_POLICY_NESTED(rule_policy),
	[POWERCC_A_DEV_RESET] =
		NLA_POLICY_RANGE(NLA_U32, POWERCC_NL_FIRST_ROW, POWERCC_A_SETTINGS_MAX),
	[POWERCC_A_DEV_REPLACE] = { .type = NLA_FLAG },
	[POWERCC_A_DEV_CHECK_ONLY] = { .type = NLA_FLAG },
};

static const struct nla_policy flow_policy[] = {
	[POWERCC_A_FLOW_DEV] = NAME_POLICY,
	[POWERCC_A_FLOW_QPN] = NLA_POLICY_VALIDATE_FN(NLA_U32, check_qpn),
};

static const struct nla_policy flow_set_policy[] = {
	[POWERCC_A_FLOW_DEV] = NAME_POLICY,
	[POWERCC_A_FLOW_QPN] = NLA_POLICY_VALIDATE_FN(NLA_U32, check_qpn),
	[POWERCC_A_FLOW_SETTINGS] = NLA_POLICY_NESTED(powercc_nl_qp_settings_policy),
	[POWERCC_A_FLOW_RESET] =
		NLA_POLICY_RANGE(NLA_U32, POWERCC_NL_FIRST_ROW, POWERCC_A_QP_SETTINGS_MAX),
};

#define POLICY(array) .policy = (array), .maxattr = ARRAY_SIZE(array) - 1

static const struct genl_ops ops[] = {
	{
		.cmd = POWERCC_CMD_DEV_GET,
		.doit = powercc_nl_dev_get,
		.start = powercc_nl_dev_dump_start,
		.dumpit = powercc_nl_dev_dump,
		POLICY(dev_get_policy),
	},
	{
		.cmd = POWERCC_CMD_DEV_SET,
		.doit = powercc_nl_dev_set,
		.flags = GENL_ADMIN_PERM,
		POLICY(dev_set_policy),
	},
	{
		.cmd = POWERCC_CMD_FLOW_GET,
		.doit = powercc_nl_flow_get,
		.start = powercc_nl_flow_dump_start,
		.dumpit = powercc_nl_flow_dump,
		POLICY(flow_policy),
	},
	{
		.cmd = POWERCC_CMD_FLOW_SET,
		.doit = powercc_nl_flow_set,
		.flags = GENL_ADMIN_PERM,
		POLICY(flow_set_policy),
	},
	{
		.cmd = POWERCC_CMD_FLOW_RECORD,
		.doit = powercc_nl_flow_record,
		.flags = GENL_ADMIN_PERM,
		POLICY(flow_policy),
	},
};

static const struct genl_multicast_group groups[] = {
	[POWERCC_NL_MONITOR] = { .name = POWERCC_MCGRP_MONITOR },
	[POWERCC_NL_SAMPLES] = { .name = POWERCC_MCGRP_SAMPLES, .flags = GENL_MCAST_CAP_NET_ADMIN },
};

/* Like the devices, it is in the first network namespace only. */
struct genl_family powercc_nl_family __ro_after_init = {
	.name = POWERCC_FAMILY_NAME,
	.version = POWERCC_FAMILY_VERSION,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

/* The result, or an error, holds for as long as the caller keeps powercc_devices_lock. */
struct powercc_device *powercc_nl_find_device(const struct nlattr *name,
					      struct netlink_ext_ack *extack)
{
	struct powercc_device *dev = powercc_device_find(nla_data(name));

	if (dev)
		return dev;
	NL_SET_ERR_MSG_ATTR(extack, name,
			    "no such device, or an unsupported one: its driver reports no ACKs");
	return ERR_PTR(-ENODEV);
}

static int finish(struct sk_buff *skb, void *header, powercc_nl_fill_fn *fill, void *object)
{
	int err;

	if (!header)
		return -EMSGSIZE;

	err = fill(skb, object);
	if (err)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return err;
}

int powercc_nl_reply(struct genl_info *info, size_t size, powercc_nl_fill_fn *fill, void *object)
{
	struct sk_buff *skb = genlmsg_new(size, GFP_KERNEL);
	int err;

	if (!skb)
		return -ENOMEM;

	err = finish(skb, genlmsg_put_reply(skb, info, &powercc_nl_family, 0, info->genlhdr->cmd),
		     fill, object);
	if (!err)
		return genlmsg_reply(skb, info);
	nlmsg_free(skb);
	return err;
}

int powercc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, powercc_nl_fill_fn *fill,
			void *object)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &powercc_nl_family, NLM_F_MULTI, request->cmd);

	return finish(skb, header, fill, object);
}

/* Returns whether anyone listens. If the message cannot be made, they get ENOBUFS. */
bool powercc_nl_multicast(enum powercc_nl_group group, u8 cmd, size_t size, gfp_t gfp,
			  powercc_nl_fill_fn *fill, void *object)
{
	struct sk_buff *skb;

	if (!genl_has_listeners(&powercc_nl_family, &init_net, group))
		return false;

	skb = genlmsg_new(size, gfp | __GFP_NOWARN);
	if (skb && !finish(skb, genlmsg_put(skb, 0, 0, &powercc_nl_family, 0, cmd), fill, object)) {
		genlmsg_multicast(&powercc_nl_family, skb, 0, group, gfp);
	} else {
		nlmsg_free(skb);
		genl_set_err(&powercc_nl_family, &init_net, 0, group, -ENOBUFS);
	}
	return true;
}

int __init powercc_netlink_init(void)
{
	powercc_nl_tables_init();
	return genl_register_family(&powercc_nl_family);
}

void powercc_netlink_exit(void)
{
	genl_unregister_family(&powercc_nl_family);
}
