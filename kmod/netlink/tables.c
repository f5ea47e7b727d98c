// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A table of settings, counters or times as a nest: padding first, then a u64 for each row. */
#include <linux/nospec.h>

#include "family.h"

#define RANGE_BYTES 80

#define ASSERT_ROWS(last_type, count) static_assert((last_type) == POWERCC_NL_PAD + (count))

ASSERT_ROWS(POWERCC_A_SETTINGS_MAX, POWERCC_SETTING_COUNT);
ASSERT_ROWS(POWERCC_A_QP_SETTINGS_MAX, POWERCC_QP_SETTING_COUNT);
ASSERT_ROWS(POWERCC_A_COUNTERS_MAX, POWERCC_COUNTER_COUNT);
ASSERT_ROWS(POWERCC_A_TOTALS_MAX, POWERCC_TOTAL_COUNT);
ASSERT_ROWS(POWERCC_A_LIMITED_NS_MAX, POWERCC_LIMIT_COUNT);

/* Error messages are formatted in advance, as Linux 6.1 cannot format an extended ACK. */
static char ranges[POWERCC_SETTING_COUNT][RANGE_BYTES] __ro_after_init;
static char qp_ranges[POWERCC_QP_SETTING_COUNT][RANGE_BYTES] __ro_after_init;

static void __init describe_range(char *text, const struct powercc_setting *setting)
{
	snprintf(text, RANGE_BYTES, "%s must be from %llu to %llu", setting->name, setting->min,
		 powercc_setting_max(setting));
}

void __init powercc_nl_tables_init(void)
{
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++)
		describe_range(ranges[id], &powercc_settings[id]);
	for (int id = 0; id < POWERCC_QP_SETTING_COUNT; id++)
		describe_range(qp_ranges[id], &powercc_qp_settings[id]);
}

static unsigned int row_id(unsigned int type, unsigned int count)
{
	return array_index_nospec(type - POWERCC_NL_FIRST_ROW, count);
}

static int check_range(const struct nlattr *attr, const struct powercc_setting *setting,
		       const char *range, struct netlink_ext_ack *extack)
{
	u64 value = nla_get_u64(attr);

	if (value >= setting->min && value <= powercc_setting_max(setting))
		return 0;

	NL_SET_BAD_ATTR(extack, attr);
	if (extack)
		extack->_msg = range;
	return -ERANGE;
}

static int check_setting(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	unsigned int id = row_id(nla_type(attr), POWERCC_SETTING_COUNT);

	return check_range(attr, &powercc_settings[id], ranges[id], extack);
}

static int check_qp_setting(const struct nlattr *attr, struct netlink_ext_ack *extack)
{
	unsigned int id = row_id(nla_type(attr), POWERCC_QP_SETTING_COUNT);

	return check_range(attr, &powercc_qp_settings[id], qp_ranges[id], extack);
}

const struct nla_policy powercc_nl_settings_policy[POWERCC_A_SETTINGS_MAX + 1] = {
	[POWERCC_NL_PAD] = { .type = NLA_BINARY },
	[POWERCC_NL_FIRST_ROW... POWERCC_A_SETTINGS_MAX] =
		NLA_POLICY_VALIDATE_FN(NLA_U64, check_setting),
};

const struct nla_policy powercc_nl_qp_settings_policy[POWERCC_A_QP_SETTINGS_MAX + 1] = {
	[POWERCC_NL_PAD] = { .type = NLA_BINARY },
	[POWERCC_NL_FIRST_ROW... POWERCC_A_QP_SETTINGS_MAX] =
		NLA_POLICY_VALIDATE_FN(NLA_U64, check_qp_setting),
};

/* Only the rows that are @given, or all if that is NULL. */
int powercc_nl_put_table(struct sk_buff *skb, int type, const u64 *values, const bool *given,
			 unsigned int count)
{
	struct nlattr *nest = nla_nest_start(skb, type);

	if (!nest)
		return -EMSGSIZE;

	for (unsigned int id = 0; id < count; id++) {
		if ((!given || given[id]) &&
		    nla_put_u64_64bit(skb, POWERCC_NL_FIRST_ROW + id, values[id], POWERCC_NL_PAD))
			return -EMSGSIZE;
	}
	nla_nest_end(skb, nest);
	return 0;
}

/* Sets the rows in @nest, which is validated, or NULL. */
void powercc_nl_get_table(const struct nlattr *nest, u64 *values, bool *given, unsigned int count)
{
	const struct nlattr *attr;
	int left;

	if (!nest)
		return;

	nla_for_each_nested(attr, nest, left) {
		unsigned int id = row_id(nla_type(attr), count);

		if (nla_type(attr) == POWERCC_NL_PAD)
			continue;
		values[id] = nla_get_u64(attr);
		given[id] = true;
	}
}

/* Unsets the row that each of a request's attributes of @type names. */
void powercc_nl_reset_rows(const struct genl_info *info, int type, u64 *values, bool *given,
			   unsigned int count)
{
	const struct nlattr *attr;
	unsigned int id;
	int left;

	nlmsg_for_each_attr(attr, info->nlhdr, GENL_HDRLEN, left) {
		if (nla_type(attr) != type)
			continue;
		id = row_id(nla_get_u32(attr), count);
		values[id] = 0;
		given[id] = false;
	}
}
