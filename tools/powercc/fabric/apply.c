// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric apply: checks a config, installs it, and waits for the plugin's result. */
#include <err.h>
#include <signal.h>
#include <unistd.h>

#include <util/clock.h>

#include "candidate.h"
#include "installation.h"
#include "port_list.h"
#include "preview.h"
#include "status_file.h"
#include "subcommands.h"

/* A heavy sweep and a pass over 10,000 ports, with room for ports that time out. */
#define DEFAULT_TIMEOUT_NS (300 * NSEC_PER_SEC)
#define POLL_US 50000

static const struct usage usage = {
	.name = "fabric apply",
	.help = "[OPTION...] FILE\n"
		"\n"
		"Checks the config FILE against the fabric, shows what it changes, installs it as\n"
		"the plugin's config, makes OpenSM read it, and waits for the result. The config\n"
		"before it is kept, with " PREVIOUS_SUFFIX " added to its name.\n"
		"\n" ONLY_HELP "  --yes         do not ask first; it asks only on a terminal\n"
		"  --timeout TIME\n"
		"                how long to wait for the result; 300s by default\n" STATUS_FILE_HELP
		"  --json        the changes and the result as JSON; it does not ask\n"
		"\n"
		"Example:\n"
		"  powercc fabric apply --only 'rack1-*' new.conf\n",
	.options = (const struct option[]){ ONLY_OPTION,
					    { "yes", no_argument, NULL, 'y' },
					    { "timeout", required_argument, NULL, 't' },
					    STATUS_FILE_OPTION,
					    JSON_OPTION,
					    HELP_OPTION,
					    {} },
	.operands = "one FILE",
	.least = 1,
	.most = 1,
};

struct request {
	const char *path;
	const char *status_path;
	json_t *patterns;
	u64 timeout_ns;
	bool yes;
	bool json;
};

static void parse_options(struct request *request, int argc, char **argv)
{
	int option;

	while ((option = next_option(&usage, argc, argv, &request->json)) != -1) {
		if (option == 'f')
			request->status_path = optarg;
		else if (option == 'y')
			request->yes = true;
		else if (option == 't')
			request->timeout_ns = option_time("--timeout", optarg);
		else
			add_pattern(request->patterns, optarg);
	}
	request->path = argv[optind];
	request->status_path = request->status_path ?: status_file_find();
}

static bool is_in_state(const json_t *status, const char *state)
{
	return !strcmp(text_at(status, "state").text, state);
}

/* The status may have outlived its OpenSM, whose process ID then belongs to something else. */
static bool plugin_runs(const json_t *status)
{
	json_int_t pid = integer_at(status, "pid"), thread = integer_at(status, "thread");
	struct message path, name = {};
	FILE *file;
	bool runs;

	complain(&path, "/proc/%lld/task/%lld/comm", pid, thread);
	file = pid == thread ? NULL : fopen(path.text, "re");
	if (!file)
		return false;
	runs = fgets(name.text, sizeof(name.text), file) && !strcmp(name.text, THREAD_NAME "\n");
	fclose(file);
	return runs;
}

static void require_plugin(const json_t *status)
{
	bool lacks_config =
		json_is_null(json_object_get(json_object_get(status, "config"), "in_force"));

	if (!plugin_runs(status))
		errx(EXIT_FAILURE,
		     "the OpenSM that wrote the status does not run here; nothing is installed");
	if (!is_in_state(status, "active") && !is_in_state(status, "standby") && !lacks_config)
		errx(EXIT_FAILURE, "the plugin would not read the file now: %s",
		     text_at(status, "message").text);
	if (kill((pid_t)integer_at(status, "pid"), 0))
		err(EXIT_FAILURE, "cannot signal OpenSM");
}

static bool is_confirmed(const struct request *request)
{
	char answer[8];

	if (request->yes || request->json || !isatty(STDIN_FILENO))
		return true;
	fputs("Apply? [y/N] ", stderr);
	return fgets(answer, sizeof(answer), stdin) && tolower((u8)answer[0]) == 'y';
}

static bool has_stamp(const json_t *status, const char *key, struct file_stamp stamp)
{
	return !strcmp(text_at(json_object_get(status, "config"), key).text, stamp.text);
}

static bool has_result(const json_t *status, struct file_stamp stamp)
{
	if (!has_stamp(status, "in_force", stamp))
		return has_stamp(status, "last_read", stamp) &&
		       text_at(status, "config_error").text[0];
	return is_in_state(status, "standby") ||
	       (is_in_state(status, "active") &&
		json_is_false(json_object_get(status, "sweep_pending")));
}

/* Returns the first status with the result for the file that has @stamp, or NULL after a warning. */
static json_t *put_into_force(const struct request *request, const json_t *before,
			      struct file_stamp stamp)
{
	u64 deadline = clock_ns() + request->timeout_ns;
	struct file_stamp seen = {};

	/* A standby does not sweep, and reads the file by itself. */
	if (!is_in_state(before, "standby") && plugin_runs(before))
		kill((pid_t)integer_at(before, "pid"), SIGHUP);

	for (; clock_ns() < deadline && plugin_runs(before); usleep(POLL_US)) {
		struct file_stamp current = file_stamp(request->status_path);
		json_t *status;

		if (same_stamp(current, seen))
			continue;
		seen = current;
		status = status_file_load(request->status_path);
		if (has_result(status, stamp))
			return status;
		json_decref(status);
	}
	warnx("the file is installed, but %s; see 'powercc fabric status'",
	      plugin_runs(before) ? "the plugin has not finished in time" : "OpenSM has ended");
	return NULL;
}

static json_t *ports_newly_failing(const json_t *before, const json_t *after)
{
	json_t *failed = json_object(), *ports = json_array(), *port;
	size_t i;

	json_array_foreach(json_object_get(before, "ports"), i, port) {
		if (port_is(port, PORT_FAILING))
			json_object_set(failed, text_at(port, "guid").text, port);
	}
	json_array_foreach(json_object_get(after, "ports"), i, port) {
		if (port_is(port, PORT_FAILING) &&
		    !json_object_get(failed, text_at(port, "guid").text))
			json_array_append(ports, port);
	}
	json_decref(failed);
	return ports;
}

/* Why @previous would not take back what @config has set, or NULL. */
static const char *undo_obstacle(const struct config *previous, const struct config *config)
{
	if (!previous)
		return "has an error";
	if (config->top.dry_run)
		return NULL;
	if (previous->top.dry_run)
		return "is a dry run";
	if (config->top.key && !names_key(previous, config->top.key))
		return "lacks the new key";
	return NULL;
}

static void print_undo(const char *previous_path, const struct config *config)
{
	struct message problem;
	struct config *previous = config_load(previous_path, &problem);
	const char *obstacle = undo_obstacle(previous, config);

	if (obstacle)
		printf("Applying %s would not undo it: that file %s.\n"
		       "With 'restore = true', ports get back what they held before the plugin.\n",
		       shown(previous_path).text, obstacle);
	else
		printf("To undo it, apply %s.\n", shown(previous_path).text);
	config_free(previous);
}

static void print_result(const json_t *status, const struct installation *installation,
			 const struct config *config)
{
	printf("Installed as %s.\n", shown(installation->path).text);
	if (is_in_state(status, "standby")) {
		puts("This OpenSM is a standby, and has read it.");
	} else {
		putchar('\n');
		print_port_groups(json_object_get(status, "ports"));
		print_totals(status);
	}
	print_undo(installation->previous_path, config);
	fflush(stdout);
}

/* Returns whether all went well, and adds what happened to @report. */
static bool install(const struct request *request, const json_t *before,
		    struct installation *installation, const struct config *config, json_t *report)
{
	struct file_stamp stamp = installation_commit(installation, request->path, config);
	json_t *after = put_into_force(request, before, stamp), *failing;
	bool refused = after && !has_stamp(after, "in_force", stamp);
	size_t failures;

	json_object_set_new(report, "installed", json_boolean(!refused));
	if (refused) {
		stamp = installation_undo(installation);
		warnx("the plugin refused the file, and the old one is back: %s",
		      text_at(after, "config_error").text);
		json_array_append(json_object_get(report, "errors"),
				  json_object_get(after, "config_error"));
		json_decref(after);
		json_decref(put_into_force(request, before, stamp));
		return false;
	}
	if (!after)
		return false;

	json_object_set(report, "result", json_object_get(after, "summary"));
	if (!request->json)
		print_result(after, installation, config);
	failing = ports_newly_failing(before, after);
	failures = json_array_size(failing);
	if (failures)
		warnx("now failing: %s", port_names(failing).text);
	json_decref(failing);
	json_decref(after);
	return !failures;
}

int fabric_apply_main(int argc, char **argv)
{
	struct request request = { .patterns = json_array(), .timeout_ns = DEFAULT_TIMEOUT_NS };
	struct installation installation;
	struct inventory inventory;
	struct config *config;
	bool done = false;
	json_t *report;

	parse_options(&request, argc, argv);
	inventory_load(&inventory, request.status_path);
	require_plugin(inventory.status);
	installation_begin(&installation, inventory.config_path);
	config = candidate_load(&inventory, request.path, request.patterns);

	report = preview_make(&inventory, config);
	json_object_update_new(report, json_pack("{sb, sn}", "installed", false, "result"));
	if (!inventory.port_count)
		warnx("no changes can be shown: %s", text_at(inventory.status, "message").text);
	if (!request.json)
		preview_print(report, request.path);

	if (preview_has_errors(report) || !is_confirmed(&request))
		warnx("nothing is installed");
	else
		done = install(&request, inventory.status, &installation, config, report);
	if (request.json)
		print_json(json_incref(report));

	json_decref(report);
	json_decref(request.patterns);
	config_free(config);
	installation_end(&installation);
	inventory_free(&inventory);
	return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
