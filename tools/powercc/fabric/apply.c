// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* powercc fabric apply and undo: check a config, install it, and wait for the plugin's result. */
#include <err.h>
#include <signal.h>
#include <unistd.h>

#include <ibcc/state_files.h>

#include "apply_result.h"
#include "candidate.h"
#include "installation.h"
#include "plugin.h"
#include "preview.h"
#include "status_file.h"
#include "subcommands.h"

/* A heavy sweep and a pass over 10,000 ports, with room for ports that time out. */
#define DEFAULT_TIMEOUT_NS (300 * NSEC_PER_SEC)

#define SHARED_HELP                                                                           \
	"  --yes         do not ask first; it asks only on a terminal\n"                      \
	"  --timeout TIME\n"                                                                  \
	"                how long to wait for the result; 300s by default\n" STATUS_FILE_HELP \
	"  --json        the changes and the result as JSON; it does not ask\n"
#define SHARED_OPTIONS                                                                  \
	{ "yes", no_argument, NULL, 'y' }, { "timeout", required_argument, NULL, 't' }, \
		STATUS_FILE_OPTION, JSON_OPTION, HELP_OPTION

static const struct usage apply_usage = {
	.name = "fabric apply",
	.help = "[OPTION...] FILE\n"
		"\n"
		"Checks the config FILE against the fabric, shows what it changes, installs it as\n"
		"the plugin's config, makes OpenSM read it, and waits for the result. It exits with\n"
		"3 if the file is installed, but configures no port.\n"
		"\n" ONLY_HELP SHARED_HELP "\n"
		"Example:\n"
		"  powercc fabric apply --only 'rack1-*' new.conf\n",
	.options = (const struct option[]){ ONLY_OPTION, SHARED_OPTIONS, {} },
	.operands = "one FILE",
	.least = 1,
	.most = 1,
};

static const struct usage undo_usage = {
	.name = "fabric undo",
	.help = "[OPTION...]\n"
		"\n"
		"Applies the config that was in force before the present one. A second undo takes\n"
		"back the first. 'powercc fabric history' lists older configs.\n"
		"\n" SHARED_HELP "\n"
		"Example:\n"
		"  powercc fabric undo\n",
	.options = (const struct option[]){ SHARED_OPTIONS, {} },
};

struct request {
	const char *path; /* NULL for an undo */
	const char *status_path;
	json_t *patterns; /* likewise */
	u64 timeout_ns;
	bool yes;
	bool json;
};

/* A config, and what it would do to the fabric as the plugin knows it now. It owns all of that. */
struct proposal {
	struct inventory inventory;
	struct path path;
	struct config *config;
	json_t *report;
};

static void parse_options(struct request *request, const struct usage *usage, int argc, char **argv)
{
	int option;

	request->timeout_ns = DEFAULT_TIMEOUT_NS;
	while ((option = next_option(usage, argc, argv, &request->json)) != -1) {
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

static void require_plugin(const json_t *status)
{
	bool lacks_config =
		json_is_null(json_object_get(json_object_get(status, "config"), "in_force"));

	if (!plugin_runs(status))
		errx(EXIT_FAILURE,
		     "the OpenSM that wrote the status does not run here; nothing is installed");
	if (!status_is(status, "active") && !status_is(status, "standby") && !lacks_config)
		errx(EXIT_FAILURE, "the plugin would not read the file now: %s",
		     text_at(status, "message").text);
	if (kill((pid_t)integer_at(status, "pid"), 0))
		err(EXIT_FAILURE, "cannot signal OpenSM");
}

static struct path config_before(const struct inventory *inventory)
{
	u64 number = integer_at(json_object_get(inventory->status, "config"), "number");

	if (!inventory->state_directory || number < 2)
		errx(EXIT_FAILURE, "the history has no earlier config; %s",
		     "with 'restore = true', ports get back what they held before the plugin");
	return history_path(inventory->state_directory, number - 1);
}

static void propose(struct proposal *proposal, const struct request *request)
{
	plugin_await_current(request->status_path);
	inventory_load(&proposal->inventory, request->status_path);
	require_plugin(proposal->inventory.status);
	if (request->path)
		snprintf(proposal->path.text, PATH_MAX, "%s", request->path);
	else
		proposal->path = config_before(&proposal->inventory);
	proposal->config =
		candidate_load(&proposal->inventory, proposal->path.text, request->patterns);
	proposal->report = preview_make(&proposal->inventory, proposal->config);
}

static void proposal_free(struct proposal *proposal)
{
	json_decref(proposal->report);
	config_free(proposal->config);
	inventory_free(&proposal->inventory);
}

/* The answer may take a long time, and it is only about the changes that were shown. */
static bool is_confirmed(const struct request *request, const struct proposal *shown)
{
	struct proposal now;
	char answer[8];
	bool same;

	if (request->yes || request->json || !isatty(STDIN_FILENO))
		return true;
	fputs("Apply? [y/N] ", stderr);
	if (!fgets(answer, sizeof(answer), stdin) || tolower((u8)answer[0]) != 'y')
		return false;

	propose(&now, request);
	same = !strcmp(now.config->text, shown->config->text) &&
	       json_equal(json_object_get(now.report, "changes"),
			  json_object_get(shown->report, "changes"));
	if (!same)
		warnx("the fabric or the file has changed since that preview");
	proposal_free(&now);
	return same;
}

/* Returns the exit status, and adds what happened to the report. */
static int install(const struct request *request, struct proposal *proposal,
		   struct installation *installation)
{
	const struct inventory *before = &proposal->inventory;
	struct file_stamp stamp =
		installation_commit(installation, proposal->config, before->in_force);
	json_t *after =
		plugin_reload(before->status, request->status_path, stamp, request->timeout_ns);
	bool refused = after && !plugin_has_in_force(after, stamp);
	int result = EXIT_FAILURE;

	json_object_set_new(proposal->report, "installed", json_boolean(!refused));
	if (refused) {
		installation_undo(installation);
		warnx("the plugin refused the file, and the old one is back: %s",
		      text_at(after, "config_error").text);
		json_array_append(json_object_get(proposal->report, "errors"),
				  json_object_get(after, "config_error"));
	} else if (after) {
		json_object_set(proposal->report, "result", json_object_get(after, "summary"));
		if (!request->json)
			print_result(before, after, installation->path.text, proposal->config);
		result = judge_result(before->status, after, proposal->config);
	}
	json_decref(after);
	return result;
}

static int carry_out(const struct request *request)
{
	struct installation installation;
	struct inventory inventory;
	struct proposal proposal;
	int result = EXIT_FAILURE;

	/* The preview comes after the lock, or another "apply" could outdate it. */
	inventory_load(&inventory, request->status_path);
	require_plugin(inventory.status);
	installation_begin(&installation, &inventory);
	inventory_free(&inventory);

	propose(&proposal, request);
	json_object_update_new(proposal.report,
			       json_pack("{sb, sn}", "installed", false, "result"));
	if (!proposal.inventory.port_count)
		warnx("no changes can be shown: the plugin has read no ports");
	if (!request->json)
		preview_print(proposal.report, proposal.path.text);

	if (preview_has_errors(proposal.report) || !is_confirmed(request, &proposal))
		warnx("nothing is installed");
	else
		result = install(request, &proposal, &installation);
	if (request->json)
		print_json(json_incref(proposal.report));

	proposal_free(&proposal);
	installation_end(&installation);
	return result;
}

int fabric_apply_main(int argc, char **argv)
{
	struct request request = { .patterns = json_array() };
	int result;

	parse_options(&request, &apply_usage, argc, argv);
	result = carry_out(&request);
	json_decref(request.patterns);
	return result;
}

int fabric_undo_main(int argc, char **argv)
{
	struct request request = {};

	parse_options(&request, &undo_usage, argc, argv);
	return carry_out(&request);
}
