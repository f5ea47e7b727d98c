// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>

#include <ibcc/review.h>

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

struct config *candidate_load(const struct inventory *inventory, const char *path,
			      const json_t *patterns)
{
	struct config *config;
	struct message error;
	struct list *stage;
	json_t *pattern;
	size_t i;

	json_array_foreach(patterns, i, pattern)
		require_match(inventory, json_string_value(pattern));
	config = config_load_reviewed(path, &error);
	if (!config)
		errx(EXIT_FAILURE, "%s", error.text);
	if (!json_array_size(patterns))
		return config;

	stage = &config->top.stage;
	if (stage->count)
		errx(EXIT_FAILURE, "%s:%d: stage: --only needs a file without it", shown(path).text,
		     config->top.lines[SETTING_stage]);
	for (i = 0; i < inventory->port_count; i++) {
		if (!matches_any(&inventory->ports[i], patterns))
			continue;
		stage->items = grow_array(stage->items, stage->count, sizeof(*stage->items));
		stage->items[stage->count++] = inventory->ports[i].facts.guid;
	}
	selector_sort(stage);
	return config;
}
