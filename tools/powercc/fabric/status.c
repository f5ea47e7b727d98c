// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric status: each port's state, from the plugin's status file. */
#include <ibcc/status_format.h>

#include "../commands.h"
#include "status_file.h"

#define ROW "%-18s %5s %-6s %5s  %-11s  %-*s  %s\n"

static const struct usage usage = {
	.name = "fabric status",
	.help = "[--file FILE] [--json]\n"
		"\n"
		"Shows each switch and each CA's port as in sync, pending, unsupported, failing or\n"
		"ignored, with the reason and its planned settings.\n"
		"\n" STATUS_FILE_HELP "  --json        the whole status as JSON\n"
		"\n"
		"Example:\n"
		"  powercc fabric status | grep -v '  in sync  '\n",
	.options = (const struct option[]){ STATUS_FILE_OPTION, JSON_OPTION, HELP_OPTION, {} },
};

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

	if (strcmp(text_at(port, "state").text, port_state_names[PORT_FAILING]) != 0)
		append_plan(&detail, json_object_get(port, "plan"));
	if (json_is_true(json_object_get(port, "keyed")))
		append(&detail, "keyed");
	if (violations)
		append(&detail, "key violations: %lld", violations);
	return detail;
}

static void print_ports(const json_t *ports)
{
	int width = (int)strlen("NODE");
	json_t *port;
	size_t i;

	json_array_foreach(ports, i, port) {
		int length = (int)strlen(text_at(port, "description").text);

		width = length > width ? length : width;
	}

	printf(ROW, "PORT GUID", "LID", "TYPE", "SPEED", "STATE", width, "NODE", "DETAIL");
	json_array_foreach(ports, i, port) {
		printf(ROW, text_at(port, "guid").text,
		       format_quantity(integer_at(port, "lid"), POWERCC_UNIT_NONE).text,
		       text_at(port, "node_type").text,
		       format_quantity(integer_at(port, "link_speed_bps"), POWERCC_UNIT_RATE).text,
		       text_at(port, "state").text, width, text_at(port, "description").text,
		       detail_of(port).text);
	}
	putchar('\n');
}

static void print_totals(const json_t *status)
{
	const json_t *summary = json_object_get(status, "summary");
	const json_t *ports = json_object_get(status, "ports");
	size_t rolled_back = 0, i;
	json_t *port;

	json_array_foreach(ports, i, port)
		rolled_back += !strcmp(text_at(port, "reason").text, REASON_ROLLED_BACK);

	printf("%zu ports", json_array_size(ports));
	for (int state = 0; state < PORT_STATE_COUNT; state++) {
		printf("%s %lld %s", state ? "," : ":",
		       integer_at(summary, port_state_names[state]), port_state_names[state]);
		if (state == PORT_IN_SYNC && rolled_back)
			printf(" (%zu " REASON_ROLLED_BACK ")", rolled_back);
	}
	putchar('\n');
}

static void print_status(const json_t *status)
{
	const json_t *ports = json_object_get(status, "ports");
	struct message message = text_at(status, "message");
	struct message error = text_at(status, "config_error");
	json_t *note;
	size_t i;

	if (json_array_size(ports)) {
		print_ports(ports);
		print_totals(status);
	}
	printf("Plugin: %s%s%s\n", text_at(status, "state").text, message.text[0] ? "; " : "",
	       message.text);
	json_array_foreach(json_object_get(status, "notes"), i, note) {
		complain(&message, "%s", json_string_value(note) ?: "");
		printf("Note: %s\n", message.text);
	}
	if (error.text[0])
		printf("Config error: %s\n", error.text);
}

int fabric_status_main(int argc, char **argv)
{
	const char *path = NULL;
	bool json = false;
	json_t *status;

	while (next_option(&usage, argc, argv, &json) != -1)
		path = optarg;

	status = status_file_load(path);
	if (json)
		print_json(json_incref(status));
	else
		print_status(status);
	json_decref(status);
	return EXIT_SUCCESS;
}
