// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ibcc/review.h>
#include <ibcc/stage.h>

#include "notes.h"

static bool is_zero(const struct per_sl *per_sl, int sl)
{
	return per_sl->given >> sl & 1 && !per_sl->values[sl];
}

static bool matches_a_port(const struct settings *override, const struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->port_count; i++) {
		if (plan_override_applies(override, &fabric->ports[i]))
			return true;
	}
	return false;
}

static void add_warning(void *note, const char *text)
{
	add_item(note, "", ". Also ", "%s", text);
}

static void note_dry_run(struct message *note, const struct reconciler *reconciler)
{
	size_t dry = 0, live = 0;

	for (size_t i = 0; i < reconciler->fabric->port_count; i++) {
		const struct port *port = &reconciler->ports[i];
		const struct policy policy = policy_of(
			config_for_port(reconciler->config, port->facts), reconciler->fabric);

		dry += port->dry_run;
		live += !port->dry_run && goal_of(&policy, port->facts) != GOAL_IGNORE;
	}
	if (dry && live)
		complain(note, "this is a dry run for %zu of %zu ports", dry, dry + live);
	else if (dry)
		complain(note, "this is a dry run");
}

void notes_of_config(struct notes *notes, const struct reconciler *reconciler, const char *path,
		     bool found)
{
	const struct config *config = reconciler->config;
	const struct fabric *fabric = reconciler->fabric;
	struct settings settings = reconciler->settings;
	struct message *texts = notes->texts;

	memset(texts, 0, NOTE_STAGE * sizeof(*texts));
	complain(&texts[NOTE_FILE], found ? "the config is %s" : "no config: there is no %s", path);
	note_dry_run(&texts[NOTE_DRY_RUN], reconciler);
	if (config->key_exposed)
		complain(&texts[NOTE_KEY_EXPOSED], "the config " KEY_EXPOSED);
	config_warnings(config, add_warning, &texts[NOTE_UNLIKELY]);

	for (int id = 0; id < SETTING_COUNT; id++) {
		if (fabric->inherited.given >> id & 1 && id != SETTING_fan_in)
			add_item(&texts[NOTE_INHERITED], "taken from the cc_* options: ", ", ",
				 "%s", setting_name(id));
	}
	for (size_t i = 0; i < config->override_count; i++) {
		if (!matches_a_port(&config->overrides[i], fabric))
			add_item(&texts[NOTE_UNMATCHED], "no port matches the override in line ",
				 ", ", "%d", config->overrides[i].line);
	}
	for (int sl = 0; sl < SL_COUNT && !settings.rollback && !settings.restore; sl++) {
		if (settings.service_levels >> sl & 1 &&
		    (is_zero(&settings.ccti_increase, sl) || is_zero(&settings.ccti_timer, sl)))
			add_item(&texts[NOTE_IDLE_SLS], "ccti_increase or ccti_timer is 0 on SL ",
				 ", ", "%d", sl);
	}
}

static bool holds_unnamed_key(const struct reconciler *reconciler)
{
	const struct fabric *fabric = reconciler->fabric;

	for (size_t i = 0; fabric && i < fabric->port_count; i++) {
		const struct port *port = &reconciler->ports[i];

		if (port->key && port->key != fabric->cc_key &&
		    !config_names_key(reconciler->config, port->key))
			return true;
	}
	return false;
}

void notes_of_events(struct notes *notes, const struct reconciler *reconciler,
		     const struct rollout *rollout, const char *edited, const char *store_problem)
{
	struct message *texts = notes->texts;

	/* While the ports are being read, the counts would fill the log. */
	if (reconciler->round.everyone)
		return;
	memset(&texts[NOTE_STAGE], 0, (NOTE_COUNT - NOTE_STAGE) * sizeof(*texts));
	if (rollout->staged)
		complain(&texts[NOTE_STAGE], "a stage is out on %zu of %zu ports", rollout->staged,
			 reconciler->fabric->port_count);
	if (edited)
		complain(&texts[NOTE_EDITED], "%s has been edited; it is not in force until %s",
			 edited, "'powercc fabric apply', a SIGHUP or a restart");
	if (rollout->differing)
		complain(&texts[NOTE_STANDBY],
			 "%zu of %zu ports %s; apply the master's config here", rollout->differing,
			 rollout->managed, "are not known to be as this standby's config asks");
	if (rollout->kept)
		complain(&texts[NOTE_KEPT], "%zu of %zu ports %s; %s", rollout->kept,
			 rollout->managed,
			 "differ from the config, and are kept since the takeover",
			 "see 'powercc fabric diff', and apply a config");
	if (rollout->overwritten)
		complain(&texts[NOTE_OVERWRITTEN],
			 "another manager has overwritten the settings of %zu of %zu ports",
			 rollout->overwritten, rollout->managed);
	if (holds_unnamed_key(reconciler))
		complain(&texts[NOTE_UNNAMED_KEY],
			 "ports have a key that the config does not name, %s",
			 "and that another OpenSM may not know; add it to other_keys");
	if (reconciler->archive->error.text[0])
		complain(&texts[NOTE_ARCHIVE], "no port can be saved or restored: %s",
			 reconciler->archive->error.text);
	complain(&texts[NOTE_STORE], "%s", store_problem);
}
