// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ibcc/review.h>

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
	const struct policy policy = policy_of(reconciler->config, reconciler->fabric);
	size_t dry = 0, live = 0;

	for (size_t i = 0; i < reconciler->fabric->port_count; i++) {
		const struct port *port = &reconciler->ports[i];

		dry += port->dry_run;
		live += !port->dry_run && goal_of(&policy, port->facts) != GOAL_IGNORE;
	}
	if (dry && live)
		complain(note, "this is a dry run for %zu of %zu ports", dry, dry + live);
	else if (dry)
		complain(note, "this is a dry run");
}

void notes_take(struct notes *notes, const struct reconciler *reconciler, const char *path,
		bool found)
{
	const struct config *config = reconciler->config;
	const struct fabric *fabric = reconciler->fabric;
	struct settings settings = reconciler->settings;
	struct message *texts = notes->texts;

	*notes = (struct notes){};
	complain(&texts[NOTE_FILE], found ? "the config is %s" : "no config: there is no %s", path);
	note_dry_run(&texts[NOTE_DRY_RUN], reconciler);
	if (reconciler->archive->error.text[0])
		complain(&texts[NOTE_ARCHIVE], "no port can be saved or restored: %s",
			 reconciler->archive->error.text);
	if (config->key_exposed)
		complain(&texts[NOTE_KEY_EXPOSED], "the config " KEY_EXPOSED);
	config_warnings(config, add_warning, &texts[NOTE_UNLIKELY]);

	for (int id = 0; id < SETTING_COUNT; id++) {
		if (fabric->inherited.given >> id & 1)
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
