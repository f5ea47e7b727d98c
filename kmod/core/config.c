// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Edits to a copy of a device's config, before it is published. */
#include "config.h"
#include "params.h"

/* Restores the settings that a new device gets, and removes all rules. */
void powercc_config_reset(struct powercc_config *config)
{
	config->choices = powercc_module_choices;
	config->rule_count = 0;
}

bool powercc_config_differs(const struct powercc_config *a, const struct powercc_config *b)
{
	return strcmp(a->name, b->name) || a->link_bps != b->link_bps ||
	       a->path_changes != b->path_changes ||
	       memcmp(&a->choices, &b->choices, sizeof(a->choices)) ||
	       a->rule_count != b->rule_count ||
	       memcmp(a->rules, b->rules, a->rule_count * sizeof(*a->rules));
}

/* The device's settings with a QP's @choices laid over them. */
void powercc_config_for_qp(const struct powercc_config *config,
			   const struct powercc_qp_choices *choices, struct powercc_params *params)
{
	powercc_qp_resolve(params, &config->choices, choices, config->link_bps);
	powercc_default_floor(params, &config->choices, config->rtt_floor_ns);
}

/* Returns -ERANGE if the edit since @old has put the minimum rate above the line rate. */
int powercc_config_resolve(struct powercc_config *config, const struct powercc_config *old)
{
	const struct powercc_params *is = &config->choices.values, *was = &old->choices.values;
	bool in_order = powercc_resolve(&config->params, &config->choices, config->link_bps);

	powercc_default_floor(&config->params, &config->choices, config->rtt_floor_ns);
	if (in_order)
		return 0;

	/* A link that has slowed below the minimum rate must not block the other settings. */
	if (is->min_rate_bps == was->min_rate_bps && is->line_rate_bps == was->line_rate_bps)
		return 0;
	return -ERANGE;
}

/* The index of the rule with @match, or the number of rules. */
static unsigned int find_rule(const struct powercc_config *config,
			      const struct powercc_match *match)
{
	unsigned int i = 0;

	while (i < config->rule_count && memcmp(&config->rules[i].match, match, sizeof(*match)))
		i++;
	return i;
}

/* Replaces any rule with the same match. */
int powercc_config_add_rule(struct powercc_config *config, const struct powercc_rule *rule)
{
	unsigned int i = find_rule(config, &rule->match);

	if (i == POWERCC_RULES_MAX)
		return -ENOSPC;

	memcpy(&config->rules[i], rule, sizeof(*rule));
	config->rule_count = max(config->rule_count, i + 1);
	return 0;
}

int powercc_config_drop_rule(struct powercc_config *config, const struct powercc_match *match)
{
	unsigned int i = find_rule(config, match);
	struct powercc_rule *rules = config->rules;

	if (i == config->rule_count)
		return -ENOENT;

	config->rule_count--;
	memmove(rules + i, rules + i + 1, (config->rule_count - i) * sizeof(*rules));
	return 0;
}
