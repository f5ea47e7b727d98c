// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include <ibcc/review.h>
#include <ibcc/stage.h>
#include <util/config_text.h>
#include <util/json.h>

#include "../commands.h"
#include "candidate.h"
#include "port_name.h"

void add_pattern(json_t *patterns, const char *pattern)
{
	if (json_array_append_new(patterns, json_string_nocheck(pattern)))
		err(EXIT_FAILURE, NULL);
}

static bool matches_any(const struct known_port *port, const json_t *patterns)
{
	json_t *pattern;
	size_t i;

	json_array_foreach(patterns, i, pattern) {
		if (port_matches(port->json, json_string_value(pattern)))
			return true;
	}
	return false;
}

static void require_match(const struct inventory *inventory, const char *pattern)
{
	for (size_t i = 0; i < inventory->port_count; i++) {
		if (port_matches(inventory->ports[i].json, pattern))
			return;
	}
	errx(EXIT_FAILURE, "--only: no port matches '%s'", shown(pattern).text);
}

static struct list ports_matching(const struct inventory *inventory, const json_t *patterns)
{
	struct list ports = {};

	for (size_t i = 0; i < inventory->port_count; i++) {
		if (!matches_any(&inventory->ports[i], patterns))
			continue;
		ports.items = grow_array(ports.items, ports.count, sizeof(*ports.items));
		ports.items[ports.count++] = inventory->ports[i].facts.guid;
	}
	selector_sort(&ports);
	return ports;
}

/* Takes over @config. With no @ports, it has a stage of its own. */
static struct config *put_on_stage(struct config *config, const struct list *ports,
				   const struct inventory *inventory, const char *path)
{
	/* A file without a stage would also be for the ports that are kept since a takeover. */
	bool may_end = !integer_at(json_object_get(inventory->status, "rollout"), "kept");
	char *text =
		stage_compose(config, ports->count ? ports : NULL, inventory->in_force, may_end);
	struct config *staged;
	struct message error;

	if (!text)
		err(EXIT_FAILURE, NULL);
	if (strlen(text) > POWERCC_CONFIG_BYTES_MAX)
		errx(EXIT_FAILURE, "%s cannot take a stage: it would be larger than %d bytes",
		     shown(path).text, POWERCC_CONFIG_BYTES_MAX);
	staged = config_parse(text, path, &error);
	if (!staged)
		errx(EXIT_FAILURE, "%s", error.text);
	if (!staged->top.stage.count && strcmp(text, config->text) != 0)
		errx(EXIT_FAILURE, "%s cannot take a stage: it ends inside a comment",
		     shown(path).text);

	staged->key_exposed = config->key_exposed;
	config_free(config);
	free(text);
	return staged;
}

struct config *candidate_load(const struct inventory *inventory, const char *path,
			      const json_t *patterns)
{
	struct config *config;
	struct message error;
	struct list ports;
	json_t *pattern;
	size_t i;

	json_array_foreach(patterns, i, pattern)
		require_match(inventory, json_string_value(pattern));
	config = config_load_reviewed(path, &error);
	if (!config)
		errx(EXIT_FAILURE, "%s", error.text);
	if (json_array_size(patterns) && config->top.stage.count)
		errx(EXIT_FAILURE, "%s:%d: stage: --only needs a file without it", shown(path).text,
		     config->top.lines[SETTING_stage]);

	ports = ports_matching(inventory, patterns);
	if (ports.count || (patterns && config->top.stage.count && !config->base))
		config = put_on_stage(config, &ports, inventory, path ?: inventory->config_path);
	free(ports.items);
	return config;
}
