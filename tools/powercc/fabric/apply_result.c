// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include <ibcc/stage.h>

#include "apply_result.h"
#include "port_list.h"
#include "port_name.h"
#include "status_file.h"
#include "subcommands.h"

static json_int_t history_number(const json_t *status)
{
	return integer_at(json_object_get(status, "config"), "number");
}

static json_int_t rollout_count(const json_t *status, const char *key)
{
	return integer_at(json_object_get(status, "rollout"), key);
}

static void print_undo(const struct inventory *before, const json_t *after)
{
	json_int_t number = history_number(before->status);

	if (!number || history_number(after) != number + 1)
		return;
	if (rollout_count(before->status, "kept"))
		puts("No config here has the settings that were kept since the takeover.");
	else if (rollout_count(before->status, "dry_run") > rollout_count(after, "dry_run"))
		puts("The config before was a dry run, so an undo would leave the ports as they are.\n"
		     "With 'restore = true', ports get back what they held before the plugin.");
	else
		puts("To undo it, run 'powercc fabric undo'.");
}

void print_result(const struct inventory *before, const json_t *after, const char *path,
		  const struct config *config)
{
	printf("Installed as %s.\n", shown(path).text);
	if (status_is(after, "standby")) {
		puts("This OpenSM is a standby, and has read it.");
	} else {
		putchar('\n');
		print_port_groups(json_object_get(after, "ports"));
		print_totals(after);
	}
	if (config->top.stage.count)
		puts("To end the stage, apply a config without --only.");
	print_undo(before, after);
	fflush(stdout);
}

static bool reports_new_failures(const json_t *before, const json_t *after)
{
	json_t *failed = json_object(), *ports = json_array(), *port;
	size_t i, count;

	json_array_foreach(json_object_get(before, "ports"), i, port) {
		if (port_is(port, PORT_FAILING))
			json_object_set(failed, text_at(port, "guid").text, port);
	}
	json_array_foreach(json_object_get(after, "ports"), i, port) {
		if (port_is(port, PORT_FAILING) &&
		    !json_object_get(failed, text_at(port, "guid").text))
			json_array_append(ports, port);
	}
	count = json_array_size(ports);
	if (count)
		warnx("now failing: %s", port_names(ports).text);
	json_decref(ports);
	json_decref(failed);
	return count;
}

/* Why @port does not hold what a config asks of it. Empty if it does. */
static struct message why_not_configured(const json_t *port)
{
	struct message reason = text_at(port, "reason");

	if (json_is_true(json_object_get(port, "dry_run")))
		complain(&reason, "it is in a dry run");
	else if (port_is(port, PORT_IN_SYNC) && strcmp(reason.text, REASON_NOTHING_SAVED) != 0)
		reason.text[0] = '\0';
	return reason;
}

static bool reports_no_effect(const json_t *after, const struct config *config)
{
	json_t *port, *example = NULL;
	size_t i;

	json_array_foreach(json_object_get(after, "ports"), i, port) {
		const struct endport facts = port_identity(port);

		if (!stage_has(config, &facts))
			continue;
		if (!why_not_configured(port).text[0])
			return false;
		example = example ?: port;
	}
	if (example)
		warnx("the file is installed, but configures no port (%s: %s)",
		      text_at(example, "name").text, why_not_configured(example).text);
	else
		warnx("the file is installed, but is for no port of the fabric");
	return true;
}

int judge_result(const json_t *before, const json_t *after, const struct config *config)
{
	bool standby = status_is(after, "standby");

	if (standby && !json_array_size(json_object_get(after, "ports")))
		return EXIT_SUCCESS;
	if (standby && rollout_count(after, "differing")) {
		warnx("a standby sets nothing, and %lld ports differ from the file; %s (%s)",
		      rollout_count(after, "differing"),
		      "apply it on the master, which needs the plugin too",
		      text_at(after, "master_port_guid").text);
		return EXIT_DIFFERS;
	}
	if (!standby && reports_new_failures(before, after))
		return EXIT_FAILURE;
	return reports_no_effect(after, config) ? EXIT_DIFFERS : EXIT_SUCCESS;
}
