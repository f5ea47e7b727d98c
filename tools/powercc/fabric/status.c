// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric status: each port's state, from the plugin's status file. */
#include <err.h>

#include "port_list.h"
#include "port_name.h"
#include "status_file.h"
#include "tightened.h"

static const struct usage usage = {
	.name = "fabric status",
	.help = "[OPTION...]\n"
		"\n"
		"Shows the switches and the CAs' ports as in sync, pending, unsupported, failing or\n"
		"ignored, with the reason and the planned settings. Ports that are alike share a\n"
		"line, unless an option asks for all or for some of them.\n"
		"\n"
		"  --all         a line for each port\n"
		"  --state in-sync|pending|unsupported|failing|ignored\n"
		"                only those in this state; it may be repeated\n"
		"  --type ca|switch\n"
		"                only those of this type\n"
		"  --node PATTERN\n"
		"                only these: a GUID, 'gpu[05-08]', 'rack1-*', or leaf=NAME for a\n"
		"                switch with its hosts\n"
		"  --dry-run     only those in a dry run\n" STATUS_FILE_HELP
		"  --json        the whole status as JSON, with the chosen ports\n"
		"\n"
		"Example:\n"
		"  powercc fabric status --state failing --node 'rack1*'\n",
	.options = (const struct option[]){ { "all", no_argument, NULL, 'a' },
					    { "state", required_argument, NULL, 's' },
					    { "type", required_argument, NULL, 't' },
					    { "node", required_argument, NULL, 'n' },
					    { "dry-run", no_argument, NULL, 'd' },
					    STATUS_FILE_OPTION,
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
};

struct request {
	const char *path;
	unsigned int states; /* a bit for each; 0 for all */
	const char *type;
	const char *pattern;
	bool dry_run;
	bool each;
	bool json;
};

static enum port_state parse_state(const char *text)
{
	if (!strcasecmp(text, "in-sync"))
		return PORT_IN_SYNC;
	for (int state = 0; state < PORT_STATE_COUNT; state++) {
		if (!strcasecmp(text, port_state_names[state]))
			return state;
	}
	errx(EXIT_USAGE, "--state: '%s' is not in-sync, pending, unsupported, failing or ignored",
	     shown(text).text);
}

static void parse_options(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = next_option(&usage, argc, argv, &request->json)) != -1) {
		request->each |= option != 'f';
		if (option == 'f')
			request->path = optarg;
		else if (option == 's')
			request->states |= 1U << parse_state(optarg);
		else if (option == 't')
			request->type = optarg;
		else if (option == 'n')
			request->pattern = optarg;
		else if (option == 'd')
			request->dry_run = true;
	}
	if (request->type && strcasecmp(request->type, "ca") != 0 &&
	    strcasecmp(request->type, "switch") != 0)
		errx(EXIT_USAGE, "--type: '%s' is not ca or switch", shown(request->type).text);
}

static bool is_chosen(const struct request *request, const json_t *port)
{
	bool in_state = !request->states;

	for (int state = 0; state < PORT_STATE_COUNT; state++)
		in_state |= request->states >> state & 1 && port_is(port, state);
	return in_state &&
	       (!request->type || !strcasecmp(request->type, text_at(port, "node_type").text)) &&
	       (!request->pattern || port_matches(port, request->pattern)) &&
	       (!request->dry_run || json_is_true(json_object_get(port, "dry_run")));
}

static void print_status(const json_t *status, const json_t *chosen, bool each)
{
	struct message message = text_at(status, "message");
	struct message error = text_at(status, "config_error");
	json_t *tightened = tightened_links(chosen, json_object_get(status, "ports"));
	json_t *note;
	size_t i;

	if (json_array_size(json_object_get(status, "ports"))) {
		if (!json_array_size(chosen))
			puts("No port matches.\n");
		else if (each)
			print_each_port(chosen);
		else
			print_port_groups(chosen);
		print_tightened(tightened);
		print_totals(status);
	}
	json_decref(tightened);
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
	struct request request = {};
	json_t *status, *chosen, *port;
	size_t i;

	parse_options(&request, argc, argv);
	status = status_file_load(request.path);
	chosen = json_array();
	json_array_foreach(json_object_get(status, "ports"), i, port) {
		if (is_chosen(&request, port))
			json_array_append(chosen, port);
	}

	if (request.json) {
		json_object_set(status, "ports", chosen);
		print_json(json_incref(status));
	} else {
		print_status(status, chosen, request.each);
	}
	json_decref(chosen);
	json_decref(status);
	return EXIT_SUCCESS;
}
