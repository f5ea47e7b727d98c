// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What all commands and events share: finding a device, and the envelope of a message. */
#include "family.h"

static const struct genl_family *family __ro_after_init;

void __init powercc_nl_messages_init(const struct genl_family *registered)
{
	family = registered;
}

/* Returns an error, or a device that is valid while the caller holds powercc_devices_lock. */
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

	err = finish(skb, genlmsg_put_reply(skb, info, family, 0, info->genlhdr->cmd), fill,
		     object);
	if (!err)
		return genlmsg_reply(skb, info);
	nlmsg_free(skb);
	return err;
}

int powercc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, powercc_nl_fill_fn *fill,
			void *object)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);
	void *header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, family,
				   NLM_F_MULTI, request->cmd);

	return finish(skb, header, fill, object);
}

/* Returns whether anyone listens. If the message cannot be made, they get ENOBUFS. */
bool powercc_nl_multicast(enum powercc_nl_group group, u8 cmd, size_t size, gfp_t gfp,
			  powercc_nl_fill_fn *fill, void *object)
{
	struct sk_buff *skb;

	if (!genl_has_listeners(family, &init_net, group))
		return false;

	skb = genlmsg_new(size, gfp | __GFP_NOWARN);
	if (skb && !finish(skb, genlmsg_put(skb, 0, 0, family, 0, cmd), fill, object)) {
		genlmsg_multicast(family, skb, 0, group, gfp);
	} else {
		nlmsg_free(skb);
		genl_set_err(family, &init_net, 0, group, -ENOBUFS);
	}
	return true;
}
