// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The family's commands and policies. */
#include <linux/module.h>

#include <transport/psn.h>

#include "family.h"
#include "netlink.h"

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
static struct genl_family family __ro_after_init = {
	.name = POWERCC_FAMILY_NAME,
	.version = POWERCC_FAMILY_VERSION,
	.parallel_ops = true,
	.module = THIS_MODULE,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

static const struct powercc_event_ops event_ops = {
	.device = powercc_nl_device_event,
	.flow = powercc_nl_flow_event,
	.sample = powercc_nl_sample,
};

int __init powercc_netlink_init(void)
{
	powercc_events = &event_ops;
	powercc_nl_messages_init(&family);
	powercc_nl_tables_init();
	return genl_register_family(&family);
}

void powercc_netlink_exit(void)
{
	genl_unregister_family(&family);
}
