// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <settings/quantity.h>

#include "port_list.h"

#define PORT_ROW "%-18s %5s %-6s %5s  %-11s  %-*s  %s\n"
#define GROUP_ROW "%5s %-6s %5s  %-11s  %-*s  %s\n"

/* Names that a group shows, and the widest column for them. */
#define NAMES_SHOWN 3
#define NAMES_WIDTH_MAX 40

bool port_is(const json_t *port, enum port_state state)
{
	return !strcmp(text_at(port, "state").text, port_state_names[state]);
}

bool port_is_switch(const json_t *port)
{
	return !strcmp(text_at(port, "node_type").text, "switch");
}

struct message port_names(const json_t *ports)
{
	size_t count = json_array_size(ports), named = 0;
	struct message names = {};

	while (named < count && named < NAMES_SHOWN && strlen(names.text) <= NAMES_WIDTH_MAX)
		add_item(&names, "", ", ", "%s",
			 text_at(json_array_get(ports, named++), "name").text);
	if (count > named)
		add_item(&names, "", " ", "and %zu more", count - named);
	return names;
}

#define append(detail, ...) add_item(detail, "", "; ", __VA_ARGS__)

static void append_plan(struct message *detail, const json_t *plan)
{
	json_int_t sls = integer_at(plan, "service_level_mask");

	if (integer_at(plan, "threshold") || integer_at(plan, "marking_rate"))
		append(detail, "threshold %lld, marking rate %lld", integer_at(plan, "threshold"),
		       integer_at(plan, "marking_rate"));
	if (sls)
		append(detail, "%lld entries, increase %lld, timer %lld",
		       integer_at(plan, "table_entries"), integer_at(plan, "ccti_increase"),
		       integer_at(plan, "ccti_timer"));
	if (sls && sls != UINT16_MAX)
		append(detail, "SL mask 0x%04llx", sls);
}

static struct message detail_of(const json_t *port)
{
	json_int_t violations = integer_at(json_object_get(port, "key_violations"), "count");
	struct message detail = text_at(port, "reason");

	if (json_is_true(json_object_get(port, "dry_run")) && !strstr(detail.text, "dry run"))
		append(&detail, "dry run");
	if (!port_is(port, PORT_FAILING))
		append_plan(&detail, json_object_get(port, "plan"));
	if (json_is_true(json_object_get(port, "keyed")))
		append(&detail, "keyed");
	if (json_is_true(json_object_get(port, "link_speed_assumed")))
		append(&detail, "speed assumed: a link hides it");
	if (violations)
		append(&detail, "key violations: %lld", violations);
	return detail;
}

static struct quantity speed_of(const json_t *port)
{
	return format_quantity(integer_at(port, "link_speed_bps"), POWERCC_UNIT_RATE);
}

void print_each_port(const json_t *ports)
{
	int width = (int)strlen("NODE");
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		int length = (int)strlen(text_at(port, "name").text);

		width = length > width ? length : width;
	}

	printf(PORT_ROW, "PORT GUID", "LID", "TYPE", "SPEED", "STATE", width, "NODE", "DETAIL");
	json_array_foreach(ports, i, port) {
		printf(PORT_ROW, text_at(port, "guid").text,
		       format_quantity(integer_at(port, "lid"), POWERCC_UNIT_NONE).text,
		       text_at(port, "node_type").text, speed_of(port).text,
		       text_at(port, "state").text, width, text_at(port, "name").text,
		       detail_of(port).text);
	}
	putchar('\n');
}

/* Adds each port in @state to the array of those whose lines would be the same. */
static void group_ports(json_t *groups, const json_t *ports, enum port_state state)
{
	struct message key;
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		if (!port_is(port, state))
			continue;
		complain(&key, "%d %s %s %s", state, text_at(port, "node_type").text,
			 speed_of(port).text, detail_of(port).text);
		if (!json_object_get(groups, key.text))
			json_object_set_new(groups, key.text, json_array());
		json_array_append(json_object_get(groups, key.text), port);
	}
}

void print_port_groups(const json_t *ports)
{
	json_t *groups = json_object(), *group;
	int width = (int)strlen("NODES");
	const char *key;

	for (int state = 0; state < PORT_STATE_COUNT; state++)
		group_ports(groups, ports, state);
	json_object_foreach(groups, key, group) {
		int length = (int)strlen(port_names(group).text);

		width = length > width && length <= NAMES_WIDTH_MAX ? length : width;
	}

	printf(GROUP_ROW, "PORTS", "TYPE", "SPEED", "STATE", width, "NODES", "DETAIL");
	json_object_foreach(groups, key, group) {
		const json_t *port = json_array_get(group, 0);

		printf(GROUP_ROW, format_quantity(json_array_size(group), POWERCC_UNIT_NONE).text,
		       text_at(port, "node_type").text, speed_of(port).text,
		       text_at(port, "state").text, width, port_names(group).text,
		       detail_of(port).text);
	}
	putchar('\n');
	json_decref(groups);
}

static void print_count_of(const json_t *ports, const char *reason)
{
	size_t count = 0, i;
	json_t *port;

	json_array_foreach(ports, i, port)
		count += !strcmp(text_at(port, "reason").text, reason);
	if (count)
		printf(" (%zu %s)", count, reason);
}

void print_totals(const json_t *status)
{
	const json_t *summary = json_object_get(status, "summary");
	const json_t *ports = json_object_get(status, "ports");

	printf("%zu ports", json_array_size(ports));
	for (int state = 0; state < PORT_STATE_COUNT; state++) {
		printf("%s %lld %s", state ? "," : ":",
		       integer_at(summary, port_state_names[state]), port_state_names[state]);
		if (state == PORT_IN_SYNC) {
			print_count_of(ports, REASON_ROLLED_BACK);
			print_count_of(ports, REASON_RESTORED);
		}
	}
	putchar('\n');
}
