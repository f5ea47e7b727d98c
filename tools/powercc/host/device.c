// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "../commands.h"
#include "device.h"
#include "diagnosis.h"

#define COUNTER_ENTRY(name, description) { #name, description },

const struct counter counters[] = { POWERCC_COUNTERS(COUNTER_ENTRY) };

struct device_list {
	struct device *devices;
	size_t count;
};

static void rule_from_nest(struct powercc_rule *rule, const struct nlattr *nest)
{
	const struct nlattr *attrs[POWERCC_A_RULE_MAX + 1] = {};
	struct powercc_match *match = &rule->match;

	index_nest(nest, attrs, POWERCC_A_RULE_MAX);
	attr_bytes(attrs[POWERCC_A_RULE_ADDRESS], match->address, sizeof(match->address));
	match->has_prefix = attrs[POWERCC_A_RULE_ADDRESS];
	match->prefix_len = attr_number(attrs[POWERCC_A_RULE_PREFIX_LEN]);
	match->has_dscp = attrs[POWERCC_A_RULE_DSCP];
	match->dscp = attr_number(attrs[POWERCC_A_RULE_DSCP]);
	attr_table(attrs[POWERCC_A_RULE_SETTINGS], rule->choices.values, rule->choices.given,
		   POWERCC_QP_SETTING_COUNT);
}

void device_from_message(struct device *device, const struct nlmsghdr *message)
{
	const struct nlattr *attrs[POWERCC_A_DEV_MAX + 1] = {}, *attr;

	memset(device, 0, sizeof(*device));
	index_message(message, attrs, POWERCC_A_DEV_MAX);
	attr_text(attrs[POWERCC_A_DEV_NAME], device->name, sizeof(device->name));
	device->id = attr_number(attrs[POWERCC_A_DEV_ID]);
	device->link_bps = attr_number(attrs[POWERCC_A_DEV_LINK_BPS]);
	attr_table(attrs[POWERCC_A_DEV_SETTINGS], device->params.by_id, NULL,
		   POWERCC_SETTING_COUNT);
	attr_table(attrs[POWERCC_A_DEV_CHOSEN], device->choices.values.by_id, device->choices.given,
		   POWERCC_SETTING_COUNT);
	attr_table(attrs[POWERCC_A_DEV_COUNTERS], device->counters, NULL, POWERCC_COUNTER_COUNT);
	device->totals = totals_from_nest(attrs[POWERCC_A_DEV_TOTALS]);
	device->rtt_sum_ns = attr_number(attrs[POWERCC_A_DEV_RTT_SUM_NS]);
	rtts_from_message(&device->rtts, message, POWERCC_A_DEV_RTT_BUCKET);
	rtts_percentiles(&device->rtts, device->percentiles_ns);

	mnl_attr_for_each(attr, message, NETLINK_ATTRS) {
		if (mnl_attr_get_type(attr) == POWERCC_A_DEV_RULE &&
		    device->rule_count < POWERCC_RULES_MAX)
			rule_from_nest(&device->rules[device->rule_count++], attr);
	}
}

static void add_device(const struct nlmsghdr *message, void *data)
{
	struct device_list *list = data;

	list->devices = grow_array(list->devices, list->count, sizeof(*list->devices));
	device_from_message(&list->devices[list->count++], message);
}

static int compare_devices(const void *left, const void *right)
{
	return strverscmp(((const struct device *)left)->name,
			  ((const struct device *)right)->name);
}

struct device *devices_get(const char *name, size_t *count)
{
	struct nlmsghdr *request =
		name ? device_request(POWERCC_CMD_DEV_GET, 0, POWERCC_A_DEV_NAME, name) :
		       netlink_request(POWERCC_CMD_DEV_GET, NLM_F_DUMP);
	struct device_list list = {};

	device_talk(name, request, add_device, &list);
	if (list.devices)
		qsort(list.devices, list.count, sizeof(*list.devices), compare_devices);
	*count = list.count;
	return list.devices;
}

struct powercc_choices module_choices(void)
{
	struct powercc_choices choices = {};

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		char path[PATH_MAX], word[32];
		FILE *file;

		snprintf(path, sizeof(path), "/sys/module/powercc/parameters/%s",
			 powercc_settings[id].name);
		file = fopen(path, "r");
		if (!file || fscanf(file, "%31s", word) != 1)
			err(EXIT_FAILURE, "%s", path);
		fclose(file);
		if (powercc_choose(&choices, id, word))
			errx(EXIT_FAILURE, "%s: this command does not know the value '%s'", path,
			     word);
	}
	return choices;
}

const char *device_mode(const struct device *device)
{
	if (!device->params.enable)
		return "disabled";
	return device->params.observe_only ? "observed" : "paced";
}

static json_t *rule_json(const struct powercc_rule *rule)
{
	const struct powercc_match *match = &rule->match;

	return json_pack("{s:s?, s:o?, s:o}", "to",
			 match->has_prefix ? format_prefix(match).text : NULL, "dscp",
			 match->has_dscp ? json_integer(match->dscp) : NULL, "settings",
			 table_json(&qp_table, rule->choices.values, rule->choices.given));
}

void set_device_traffic(json_t *object, const struct device *device)
{
	json_object_set_new(object, "totals", totals_json(&device->totals));
	set_percentiles(object, device->percentiles_ns);
}

json_t *device_json(const struct device *device)
{
	json_t *rules = json_array(), *counts = json_object(), *object;

	for (size_t i = 0; i < device->rule_count; i++)
		json_array_append_new(rules, rule_json(&device->rules[i]));
	for (int id = 0; id < POWERCC_COUNTER_COUNT; id++)
		json_object_set_new(counts, counters[id].name,
				    json_integer((json_int_t)device->counters[id]));

	object = json_pack(
		"{s:o, s:I, s:s, s:I, s:o, s:o, s:o, s:o}", "name", name_json(device->name), "id",
		(json_int_t)device->id, "mode", device_mode(device), "link_bps",
		(json_int_t)device->link_bps, "settings",
		table_json(&device_table, device->params.by_id, NULL), "chosen",
		table_json(&device_table, device->choices.values.by_id, device->choices.given),
		"rules", rules, "counters", counts);
	set_device_traffic(object, device);
	return object;
}

void write_rule(FILE *out, const struct powercc_rule *rule)
{
	if (rule->match.has_prefix)
		fprintf(out, " to=%s", format_prefix(&rule->match).text);
	if (rule->match.has_dscp)
		fprintf(out, " dscp=%d", rule->match.dscp);
	write_choices(out, &qp_table, rule->choices.values, rule->choices.given);
}

void print_section_start(const struct device *device)
{
	printf("device \"%s\" {\n", escape_name(device->name, "\"\\$").text);
}

void print_rule_section(const struct powercc_rule *rule)
{
	fputs("rule {", stdout);
	write_rule(stdout, rule);
	puts(" }");
}

static void explain_device(const char *name)
{
	const struct diagnosis diagnosis = diagnose(name, NULL);

	errx(EXIT_FAILURE, "%s: %s: %s", shown(name).text, diagnosis.state, diagnosis.reason.text);
}

struct nlmsghdr *device_request(u8 cmd, u16 flags, u16 type, const char *name)
{
	struct nlmsghdr *request;

	/* Loading the module would not help such a device. */
	if (strlen(name) >= POWERCC_DEVICE_NAME_MAX || (netlink_absence() && is_unsupported(name)))
		explain_device(name);

	request = netlink_request(cmd, flags);
	mnl_attr_put_strz(request, type, name);
	return request;
}

void put_rule(struct nlmsghdr *request, u16 type, const struct powercc_rule *rule)
{
	struct nlattr *nest = mnl_attr_nest_start(request, type);
	const struct powercc_match *match = &rule->match;

	if (match->has_prefix) {
		mnl_attr_put(request, POWERCC_A_RULE_ADDRESS, sizeof(match->address),
			     match->address);
		mnl_attr_put_u8(request, POWERCC_A_RULE_PREFIX_LEN, match->prefix_len);
	}
	if (match->has_dscp)
		mnl_attr_put_u8(request, POWERCC_A_RULE_DSCP, match->dscp);
	if (type == POWERCC_A_DEV_RULE)
		put_table(request, POWERCC_A_RULE_SETTINGS, rule->choices.values,
			  rule->choices.given, POWERCC_QP_SETTING_COUNT);
	mnl_attr_nest_end(request, nest);
}

void device_talk(const char *name, struct nlmsghdr *request, netlink_message_fn *on_reply,
		 void *data)
{
	struct message problem;
	int error = netlink_talk(request, on_reply, data, &problem);

	if (error == -ENODEV && name)
		explain_device(name);
	if (error)
		errx(EXIT_FAILURE, "%s%s%s", shown(name ?: "").text, name ? ": " : "",
		     problem.text);
}
