/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the files of the netlink family share. */
#ifndef POWERCC_NETLINK_FAMILY_H
#define POWERCC_NETLINK_FAMILY_H

#include <net/genetlink.h>

#include "core/flow.h"
#include "core/frontend.h"

enum powercc_nl_group {
	POWERCC_NL_MONITOR,
	POWERCC_NL_SAMPLES,
};

/* Adds the attributes of @object. Returns 0 or -EMSGSIZE. */
typedef int powercc_nl_fill_fn(struct sk_buff *skb, void *object);

/* message.c */
void powercc_nl_messages_init(const struct genl_family *registered);
struct powercc_device *powercc_nl_find_device(const struct nlattr *name,
					      struct netlink_ext_ack *extack);
int powercc_nl_reply(struct genl_info *info, size_t size, powercc_nl_fill_fn *fill, void *object);
int powercc_nl_dump_one(struct sk_buff *skb, struct netlink_callback *cb, powercc_nl_fill_fn *fill,
			void *object);
bool powercc_nl_multicast(enum powercc_nl_group group, u8 cmd, size_t size, gfp_t gfp,
			  powercc_nl_fill_fn *fill, void *object);

/* tables.c */
#define POWERCC_NL_PAD 1
#define POWERCC_NL_FIRST_ROW 2

extern const struct nla_policy powercc_nl_settings_policy[POWERCC_A_SETTINGS_MAX + 1];
extern const struct nla_policy powercc_nl_qp_settings_policy[POWERCC_A_QP_SETTINGS_MAX + 1];

void powercc_nl_tables_init(void);
int powercc_nl_put_table(struct sk_buff *skb, int type, const u64 *values, const bool *given,
			 unsigned int count);
void powercc_nl_get_table(const struct nlattr *nest, u64 *values, bool *given, unsigned int count);
void powercc_nl_reset_rows(const struct genl_info *info, int type, u64 *values, bool *given,
			   unsigned int count);

/* device.c, flow.c and sample.c */
void powercc_nl_device_event(struct powercc_device *dev, enum powercc_change change);
void powercc_nl_flow_event(struct powercc_flow *flow, enum powercc_change change);
bool powercc_nl_sample(const struct powercc_flow *flow, enum powercc_event event,
		       const struct powercc_ack *ack);
int powercc_nl_dev_get(struct sk_buff *skb, struct genl_info *info);
int powercc_nl_dev_set(struct sk_buff *skb, struct genl_info *info);
int powercc_nl_dev_dump_start(struct netlink_callback *cb);
int powercc_nl_dev_dump(struct sk_buff *skb, struct netlink_callback *cb);
int powercc_nl_flow_get(struct sk_buff *skb, struct genl_info *info);
int powercc_nl_flow_set(struct sk_buff *skb, struct genl_info *info);
int powercc_nl_flow_record(struct sk_buff *skb, struct genl_info *info);
int powercc_nl_flow_dump_start(struct netlink_callback *cb);
int powercc_nl_flow_dump(struct sk_buff *skb, struct netlink_callback *cb);

#endif
