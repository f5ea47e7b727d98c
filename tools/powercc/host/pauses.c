// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/dcbnl.h>
#include <linux/ethtool_netlink.h>
#include <linux/rtnetlink.h>

#include "netlink.h"
#include "pauses.h"

/* The attribute @type within the message's attribute @nest_type, or NULL. */
static const struct nlattr *find_nested(const struct nlmsghdr *message, size_t offset,
					u16 nest_type, u16 type)
{
	const struct nlattr *nest, *attr;

	mnl_attr_for_each(nest, message, offset) {
		if (mnl_attr_get_type(nest) != nest_type)
			continue;
		mnl_attr_for_each_nested(attr, nest) {
			if (mnl_attr_get_type(attr) == type)
				return attr;
		}
	}
	return NULL;
}

static struct nlmsghdr *generic_request(void *buffer, u16 family, u8 cmd)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));

	request->nlmsg_type = family;
	header->cmd = cmd;
	return request;
}

static int take_family(const struct nlmsghdr *message, void *family)
{
	const struct nlattr *attrs[CTRL_ATTR_FAMILY_ID + 1] = {};

	index_message(message, attrs, CTRL_ATTR_FAMILY_ID);
	*(u16 *)family = attr_number(attrs[CTRL_ATTR_FAMILY_ID]);
	return MNL_CB_OK;
}

static int take_link_pauses(const struct nlmsghdr *message, void *pauses)
{
	const struct nlattr *received = find_nested(message, NETLINK_ATTRS, ETHTOOL_A_PAUSE_STATS,
						    ETHTOOL_A_PAUSE_STAT_RX_FRAMES);
	const struct nlattr *sent = find_nested(message, NETLINK_ATTRS, ETHTOOL_A_PAUSE_STATS,
						ETHTOOL_A_PAUSE_STAT_TX_FRAMES);

	*(struct pauses *)pauses =
		(struct pauses){ received && sent, attr_number(received), attr_number(sent) };
	return MNL_CB_OK;
}

struct pauses link_pauses(const char *netdev)
{
	u64 buffer[REQUEST_BYTES / sizeof(u64)] = {};
	struct nlmsghdr *request = generic_request(buffer, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
	struct pauses pauses = {};
	struct nlattr *nest;
	u16 family = 0;

	mnl_attr_put_strz(request, CTRL_ATTR_FAMILY_NAME, ETHTOOL_GENL_NAME);
	netlink_query(NETLINK_GENERIC, request, take_family, &family);
	if (!family)
		return pauses;

	request = generic_request(buffer, family, ETHTOOL_MSG_PAUSE_GET);
	nest = mnl_attr_nest_start(request, ETHTOOL_A_PAUSE_HEADER);
	mnl_attr_put_strz(request, ETHTOOL_A_HEADER_DEV_NAME, netdev);
	mnl_attr_put_u32(request, ETHTOOL_A_HEADER_FLAGS, ETHTOOL_FLAG_STATS);
	mnl_attr_nest_end(request, nest);
	netlink_query(NETLINK_GENERIC, request, take_link_pauses, &pauses);
	return pauses;
}

static int take_priority_pauses(const struct nlmsghdr *message, void *data)
{
	const struct nlattr *attr =
		find_nested(message, sizeof(struct dcbmsg), DCB_ATTR_IEEE, DCB_ATTR_IEEE_PFC);
	struct pauses *pauses = data;
	struct ieee_pfc pfc;

	attr_bytes(attr, &pfc, sizeof(pfc));
	pauses->known = attr;
	for (int priority = 0; priority < IEEE_8021QAZ_MAX_TCS; priority++) {
		pauses->received += pfc.indications[priority];
		pauses->sent += pfc.requests[priority];
	}
	return MNL_CB_OK;
}

struct pauses priority_pauses(const char *netdev)
{
	u64 buffer[REQUEST_BYTES / sizeof(u64)] = {};
	struct nlmsghdr *request = mnl_nlmsg_put_header(buffer);
	struct dcbmsg *header = mnl_nlmsg_put_extra_header(request, sizeof(*header));
	struct pauses pauses = {};

	request->nlmsg_type = RTM_GETDCB;
	header->cmd = DCB_CMD_IEEE_GET;
	mnl_attr_put_strz(request, DCB_ATTR_IFNAME, netdev);
	netlink_query(NETLINK_ROUTE, request, take_priority_pauses, &pauses);
	return pauses;
}
