/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The devices that the module has, read and changed over netlink. */
#ifndef POWERCC_TOOL_DEVICE_H
#define POWERCC_TOOL_DEVICE_H

#include <powercc/counters.h>

#include "edits.h"
#include "netlink.h"

struct device {
	char name[POWERCC_DEVICE_NAME_MAX];
	u32 id;
	u64 link_bps;
	struct powercc_params params;
	struct powercc_choices choices;
	u64 counters[POWERCC_COUNTER_COUNT];
	size_t rule_count;
	struct powercc_rule rules[POWERCC_RULES_MAX];
};

struct counter {
	const char *name;
	const char *description;
};

extern const struct counter counters[POWERCC_COUNTER_COUNT];

/* The one called @name, or all by name if that is NULL. The caller frees them. Exits on failure. */
struct device *devices_get(const char *name, size_t *count);

void device_from_message(struct device *device, const struct nlmsghdr *message);
json_t *device_json(const struct device *device);

/* "paced", "observed" or "disabled". */
const char *device_mode(const struct device *device);

/* Prints " NAME=VALUE" for its match and its settings. */
void print_rule(const struct powercc_rule *rule);

/* Begins a request about a device. @type is the attribute for its name. */
struct nlmsghdr *device_request(u8 cmd, u16 flags, u16 type, const char *name);
void put_rule(struct nlmsghdr *request, u16 type, const struct powercc_rule *rule);

/* As netlink_talk(), but a failure exits. If the device @name is the cause, it says why. */
void device_talk(const char *name, struct nlmsghdr *request, netlink_message_fn *on_reply,
		 void *data);

#endif
