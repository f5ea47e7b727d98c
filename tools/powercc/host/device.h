/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The devices that the module has, read and changed over netlink. */
#ifndef POWERCC_TOOL_DEVICE_H
#define POWERCC_TOOL_DEVICE_H

#include <settings/listing.h>

#include "traffic_text.h"

struct device {
	char name[POWERCC_DEVICE_NAME_MAX];
	u32 id;
	u64 link_bps;
	struct powercc_params params;
	struct powercc_choices choices;
	u64 counters[POWERCC_COUNTER_COUNT];
	struct totals totals;
	struct rtts rtts;
	u64 rtt_sum_ns;
	u64 percentiles_ns[PERCENTILE_COUNT]; /* of all those RTTs */
	size_t rule_count;
	struct powercc_rule rules[POWERCC_RULES_MAX];
};

extern const struct counter counters[POWERCC_COUNTER_COUNT];

/* The one called @name, or all by name if that is NULL. The caller frees them. Exits on failure. */
struct device *devices_get(const char *name, size_t *count);

/* What a new device gets: the module's parameters. Exits on failure. */
struct powercc_choices module_choices(void);

void device_from_message(struct device *device, const struct nlmsghdr *message);
json_t *device_json(const struct device *device);

/* Adds its totals and its RTT percentiles to a JSON object. */
void set_device_traffic(json_t *object, const struct device *device);

/* "paced", "observed" or "disabled". */
const char *device_mode(const struct device *device);

/* Writes " NAME=VALUE" for its match and its settings. */
void write_rule(FILE *out, const struct powercc_rule *rule);

/* Each prints one line of a config file. */
void print_section_start(const struct device *device);
void print_rule_section(const struct powercc_rule *rule);

/* Begins a request about a device. @type is the attribute for its name. */
struct nlmsghdr *device_request(u8 cmd, u16 flags, u16 type, const char *name);
void put_rule(struct nlmsghdr *request, u16 type, const struct powercc_rule *rule);

/* As netlink_talk(), but a failure exits. If the device @name is the cause, it says why. */
void device_talk(const char *name, struct nlmsghdr *request, netlink_message_fn *on_reply,
		 void *data);

#endif
