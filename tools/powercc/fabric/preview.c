// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include <ibcc/readiness.h>
#include <ibcc/stage.h>
#include <ibcc/state_files.h>

#include "../commands.h"
#include "change_text.h"
#include "port_list.h"
#include "preview.h"
#include "status_file.h"
#include "warnings.h"

enum when {
	WHEN_NOW,
	WHEN_CAS_REACT,
	WHEN_DRY_RUN,
	WHEN_COUNT
};

static const struct {
	const char *name;
	const char *heading;
} whens[WHEN_COUNT] = {
	{ "now", NULL },
	{ "waiting", "Held back until the CAs react:" },
	{ "dry run", "In a dry run, and so not set:" },
};

/* The three objects find a group by its key. Each group has an array of the status's "ports". */
struct previewer {
	const struct inventory *inventory;
	const struct config *config;
	struct policy policy; /* for the port at hand */
	bool standby;
	bool way_back; /* the config has been in force before */
	struct message saved_error;
	json_t *changes;
	json_t *errors;
	json_t *warnings;
	struct readiness cas;
	size_t marking_switches;
	size_t counts[WHEN_COUNT];
	size_t staged;
	size_t unread;
	size_t to_restore;
	size_t restorable;
};

struct change_list {
	struct merged_change *items;
	size_t count;
};

static void merge_change(void *context, const struct change *change)
{
	struct change_list *list = context;
	size_t i = 0;

	while (i < list->count && (list->items[i].change.part != change->part ||
				   list->items[i].change.old != change->old ||
				   list->items[i].change.new != change->new ||
				   strcmp(list->items[i].change.field, change->field) != 0))
		i++;
	if (i == list->count) {
		list->items = grow_array(list->items, list->count, sizeof(*list->items));
		list->items[list->count++] = (struct merged_change){ .change = *change };
	}
	if (change->index != NO_INDEX)
		port_mask_set(&list->items[i].indexes, change->index);
}

/* Takes over @fresh, which is the group unless there is one already. */
static void join_group(json_t *groups, const char *key, json_t *fresh,
		       const struct known_port *port)
{
	json_t *group = json_object_get(groups, key);

	if (!group) {
		group = fresh;
		json_object_set_new(group, "ports", json_array());
		json_object_set(groups, key, group);
	}
	json_array_append(json_object_get(group, "ports"), port->json);
	json_decref(fresh);
}

static void remark(json_t *remarks, const char *text, const struct known_port *port)
{
	join_group(remarks, text, json_object(), port);
}

static void add_change(struct previewer *previewer, const struct known_port *port,
		       const struct target *target, const struct merged_change *merged,
		       enum when when)
{
	json_t *change = describe_change(merged, port->held, &target->wanted);
	char *key;

	json_object_set_new(change, "node_type",
			    json_string(is_switch(&port->facts) ? "switch" : "ca"));
	json_object_set_new(change, "when", json_string(whens[when].name));
	key = json_dumps(change, JSON_COMPACT);
	if (!key)
		err(EXIT_FAILURE, NULL);
	join_group(previewer->changes, key, change, port);
	free(key);
}

/* The status has no key, so only the plugin's own files tell which one a port has. */
static bool is_guess(const struct previewer *previewer, const struct target *target,
		     const struct change *change)
{
	return !strcmp(change->field, "key") && is_unresolved_key(change->old) && change->new &&
	       target->goal == GOAL_PLAN && !previewer->inventory->knows_keys;
}

static void add_changes(struct previewer *previewer, const struct known_port *port,
			const struct target *target, bool awaits_cas)
{
	struct change_list list = {};
	unsigned int whens_seen = 0;

	if (previewer->standby && !differs_in_policy(port->held, target, &port->facts))
		return;
	find_changes(port->held, target, merge_change, &list);
	for (size_t i = 0; i < list.count; i++) {
		const struct change *change = &list.items[i].change;
		enum when when = target->dry_run ? WHEN_DRY_RUN : WHEN_NOW;

		/* A standby may not know its own LID. */
		if (previewer->standby && change->part == PART_TRAP)
			continue;
		if (awaits_cas && 1U << change->part & MARKING_PARTS)
			when = WHEN_CAS_REACT;
		if (is_guess(previewer, target, change)) {
			remark(previewer->warnings,
			       "whether the key changes is unknown, as the plugin's keys cannot be read",
			       port);
			continue;
		}
		add_change(previewer, port, target, &list.items[i], when);
		whens_seen |= 1U << when;
	}
	free(list.items);

	for (int when = 0; when < WHEN_COUNT; when++)
		previewer->counts[when] += whens_seen >> when & 1;
	if (whens_seen >> WHEN_NOW & 1 && port->state == PORT_FAILING)
		remark(previewer->warnings, "a port that is failing may not take the change", port);
}

/* The plugin would refuse the file, unless it is a way back. */
static void check_key(struct previewer *previewer, const struct known_port *port,
		      const struct target *target)
{
	const struct config *in_force = previewer->inventory->in_force;
	u64 key = snapshot_key(port->held);

	if (!in_force || !config_names_key(in_force, key) ||
	    config_names_key(previewer->config, key))
		return;
	if (!previewer->way_back)
		remark(previewer->errors,
		       "a key that is in use is gone from the file; keep it in other_keys", port);
	else if (target->dry_run || !target->wanted.counts[PART_KEY])
		remark(previewer->warnings,
		       "a key stays that the file does not name, and only 'key = 0' clears it",
		       port);
}

/* Only this OpenSM's saved file would then tell how to reach the port. */
static void check_restored_key(struct previewer *previewer, const struct known_port *port)
{
	u64 key = snapshot_key(port->saved);

	if (key && key != snapshot_key(port->held) && !config_names_key(previewer->config, key))
		remark(previewer->warnings,
		       "a restore sets a key that neither a standby nor this file may know; keep it in other_keys",
		       port);
}

/* What the port will hold of @part and those that go with it. */
static const struct snapshot *outcome(const struct known_port *port, const struct target *target,
				      enum part part)
{
	return !target->dry_run && target->wanted.counts[part] ? &target->wanted : port->held;
}

static void preview_known_port(struct previewer *previewer, const struct known_port *port)
{
	const struct endport *facts = &port->facts;
	bool awaits_cas = false;
	struct message misfit;
	struct target target;
	const struct snapshot *saved = previewer->saved_error.text[0] ? NULL : port->saved;
	bool fits =
		!target_make(&target, &previewer->policy, facts, &port->abilities, saved, &misfit);

	target_keep_tightened(&target, port->held);
	/* What the port does not take today either is no reason to refuse another change. */
	if (!fits)
		remark(target.dry_run || !strcmp(misfit.text, text_at(port->json, "reason").text) ?
			       previewer->warnings :
			       previewer->errors,
		       misfit.text, port);
	if (target.goal == GOAL_RESTORE && stage_has(previewer->config, facts)) {
		previewer->to_restore++;
		previewer->restorable += saved != NULL;
	}
	if (target.goal == GOAL_RESTORE && !saved)
		remark(previewer->warnings, "nothing is saved, so nothing is restored", port);
	else if (target.goal == GOAL_RESTORE)
		check_restored_key(previewer, port);
	check_key(previewer, port, &target);

	if (is_switch(facts)) {
		bool marks = snapshot_marks(outcome(port, &target, PART_SWITCH), facts);

		awaits_cas = marks && target.goal == GOAL_PLAN &&
			     !snapshot_marks(port->held, facts) &&
			     !may_begin_marking(&previewer->cas);
		previewer->marking_switches += marks && !awaits_cas && target.goal == GOAL_PLAN;
	} else if (target.goal == GOAL_IGNORE) {
		readiness_add(&previewer->cas, PORT_IGNORED, false);
	} else {
		readiness_add(&previewer->cas, fits ? PORT_IN_SYNC : PORT_FAILING,
			      snapshot_reacts(outcome(port, &target, PART_CA)));
	}
	add_changes(previewer, port, &target, awaits_cas);
	snapshot_free(&target.wanted);
}

/* Outside the stage, a port that is kept stays so. And this user may not see the others' config. */
static bool is_left_alone(const struct previewer *previewer, const struct known_port *port)
{
	return !stage_has(previewer->config, &port->facts) &&
	       (json_is_true(json_object_get(port->json, "kept")) ||
		(!previewer->config->base && !previewer->inventory->in_force));
}

static void preview_port(struct previewer *previewer, const struct known_port *port)
{
	enum port_state state = port->state == PORT_IGNORED ? PORT_PENDING : port->state;
	const struct config *config = config_for_port(previewer->config, &port->facts);

	previewer->policy.config = config;
	previewer->staged += config->top.stage.count && stage_has(config, &port->facts);
	if (is_left_alone(previewer, port)) {
		if (!is_switch(&port->facts))
			readiness_add(&previewer->cas, port->state,
				      port->held && snapshot_reacts(port->held));
		return;
	}
	if (port->held) {
		preview_known_port(previewer, port);
		return;
	}
	if (goal_of(&previewer->policy, &port->facts) == GOAL_IGNORE)
		state = PORT_IGNORED;
	if (state != PORT_IGNORED && state != PORT_UNSUPPORTED) {
		remark(previewer->warnings,
		       "the plugin has not read the settings, so no change is shown", port);
		previewer->unread++;
	}
	if (!is_switch(&port->facts))
		readiness_add(&previewer->cas, state, false);
}

static struct message count_of(size_t count, const char *one, const char *many)
{
	struct message text;

	complain(&text, "%zu %s", count, count == 1 ? one : many);
	return text;
}

static void list_remarks(json_t *sentences, json_t *remarks)
{
	const char *text;
	json_t *group;

	json_object_foreach(remarks, text, group) {
		const json_t *ports = json_object_get(group, "ports");

		json_array_append_new(
			sentences,
			json_sprintf("%s: on %s (%s)", text,
				     count_of(json_array_size(ports), "port", "ports").text,
				     port_names(ports).text));
	}
	json_decref(remarks);
}

/* Completes each group's text, and puts GUIDs in place of its ports. */
static json_t *list_changes(json_t *groups)
{
	json_t *changes = json_array(), *group, *port;
	const char *key;
	size_t i;

	json_object_foreach(groups, key, group) {
		json_t *ports = json_object_get(group, "ports"), *guids = json_array();
		size_t count = json_array_size(ports);
		struct message nodes = port_is_switch(group) ?
					       count_of(count, "switch", "switches") :
					       count_of(count, "CA", "CAs");

		json_object_set_new(group, "text",
				    json_sprintf("%s on %s (%s)",
						 json_string_value(json_object_get(group, "text")),
						 nodes.text, port_names(ports).text));
		json_array_foreach(ports, i, port)
			json_array_append(guids, json_object_get(port, "guid"));
		json_object_set_new(group, "ports", guids);
		json_array_append(changes, group);
	}
	json_decref(groups);
	return changes;
}

static void warn_of_overrides(const struct previewer *previewer, json_t *warnings)
{
	const struct inventory *inventory = previewer->inventory;
	const struct config *config = previewer->config;

	for (size_t i = 0; i < config->override_count && inventory->port_count; i++) {
		bool matches = false;

		for (size_t k = 0; k < inventory->port_count && !matches; k++)
			matches = plan_override_applies(&config->overrides[i],
							&inventory->ports[k].facts);
		if (!matches)
			json_array_append_new(warnings,
					      json_sprintf("line %d: no port matches the override",
							   config->overrides[i].line));
	}
}

/* A standby has to take the file all the same, or it would undo the restore when it takes over. */
static void check_restore(const struct previewer *previewer, json_t *errors, json_t *warnings)
{
	const struct inventory *inventory = previewer->inventory;
	const struct config *in_force = inventory->in_force;

	if (previewer->saved_error.text[0])
		json_array_append_new(warnings, json_sprintf("no port can be saved or restored: %s",
							     previewer->saved_error.text));
	if (!previewer->to_restore || previewer->restorable || previewer->counts[WHEN_NOW] ||
	    previewer->standby || (in_force && !strcmp(in_force->text, previewer->config->text)))
		return;
	json_array_append_new(
		errors,
		json_sprintf(
			"there is nothing to restore; copy another OpenSM's saved settings to %s, %s",
			text_at(json_object_get(inventory->status, "files"), "saved_path").text,
			"or use 'rollback = true'"));
}

json_t *preview_make(const struct inventory *inventory, const struct config *config)
{
	struct previewer previewer = {
		.inventory = inventory,
		.config = config,
		.standby = status_is(inventory->status, "standby"),
		.way_back = inventory->state_directory &&
			    history_has(inventory->state_directory, config->text),
		.saved_error = text_at(json_object_get(inventory->status, "files"), "saved_error"),
		.policy = { config, &inventory->inherited,
			    integer_at(inventory->status, "sm_lid") },
		.changes = json_object(),
		.errors = json_object(),
		.warnings = json_object(),
	};
	json_t *errors = json_array(), *warnings = warnings_of(config);
	const size_t *counts = previewer.counts;

	/* The CAs first: whether a switch begins to mark depends on them. */
	for (int switches = false; switches <= true; switches++) {
		for (size_t i = 0; i < inventory->port_count; i++) {
			if (is_switch(&inventory->ports[i].facts) == switches)
				preview_port(&previewer, &inventory->ports[i]);
		}
	}

	warn_of_overrides(&previewer, warnings);
	list_remarks(errors, previewer.errors);
	list_remarks(warnings, previewer.warnings);
	check_restore(&previewer, errors, warnings);
	if (previewer.marking_switches && previewer.cas.idle)
		json_array_append_new(
			warnings, json_sprintf("switches mark, and %s will not slow down for it",
					       count_of(previewer.cas.idle, "CA", "CAs").text));
	return json_pack("{so, so, so, sb, s{sI, sI, sI, sI, sI, sI}}", "changes",
			 list_changes(previewer.changes), "errors", errors, "warnings", warnings,
			 "standby", previewer.standby, "summary", "ports",
			 (json_int_t)inventory->port_count, "staged", (json_int_t)previewer.staged,
			 "unread", (json_int_t)previewer.unread, whens[WHEN_NOW].name,
			 (json_int_t)counts[WHEN_NOW], whens[WHEN_CAS_REACT].name,
			 (json_int_t)counts[WHEN_CAS_REACT], whens[WHEN_DRY_RUN].name,
			 (json_int_t)counts[WHEN_DRY_RUN]);
}

static void print_changes(const json_t *preview, enum when when)
{
	json_t *change;
	size_t i;

	if (!integer_at(json_object_get(preview, "summary"), whens[when].name))
		return;
	if (whens[when].heading)
		puts(whens[when].heading);
	json_array_foreach(json_object_get(preview, "changes"), i, change) {
		if (!strcmp(text_at(change, "when").text, whens[when].name))
			printf("%s%s\n", whens[when].heading ? "  " : "",
			       json_string_value(json_object_get(change, "text")));
	}
	putchar('\n');
}

void preview_print(const json_t *preview, const char *path)
{
	const json_t *summary = json_object_get(preview, "summary");

	for (int when = 0; when < WHEN_COUNT; when++)
		print_changes(preview, when);
	if (integer_at(summary, "ports"))
		printf("%lld of %lld ports would change%s.\n",
		       integer_at(summary, whens[WHEN_NOW].name), integer_at(summary, "ports"),
		       json_is_true(json_object_get(preview, "standby")) ?
			       " if this standby were master" :
			       "");
	if (integer_at(summary, "staged"))
		printf("With any earlier stage, %lld would be staged. The others keep their config.\n",
		       integer_at(summary, "staged"));
	fflush(stdout);
	print_warnings(path, json_object_get(preview, "warnings"));
	print_warnings(path, json_object_get(preview, "errors"));
}

bool preview_shows_drift(const json_t *preview)
{
	return json_array_size(json_object_get(preview, "changes")) ||
	       integer_at(json_object_get(preview, "summary"), "unread");
}
