// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a config file has for one device. */
#include "host_config.h"

bool section_has_match(const struct section *section, const struct powercc_match *match)
{
	for (size_t i = 0; i < section->rule_count; i++) {
		if (!memcmp(&section->rules[i].match, match, sizeof(*match)))
			return true;
	}
	return false;
}

bool section_rates_are_in_order(const struct section *section)
{
	const u64 *values = section->edits.values;

	return !section->edits.given[POWERCC_SETTING_line_rate_bps] ||
	       values[POWERCC_SETTING_min_rate_bps] <= values[POWERCC_SETTING_line_rate_bps];
}

const struct section *host_config_find(const struct host_config *config, const char *device)
{
	for (size_t i = 0; i < config->device_count; i++) {
		if (!strcasecmp(config->devices[i].device, device))
			return &config->devices[i];
	}
	return NULL;
}

int host_config_merge(const struct host_config *config, const struct section *section,
		      struct section *merged, struct message *problem)
{
	static const struct section no_section;
	const struct section *top = &config->top;
	size_t rule_count;

	section = section ?: &no_section;
	rule_count = section->rule_count;
	for (size_t i = 0; i < top->rule_count; i++)
		rule_count += !section_has_match(section, &top->rules[i].match);
	if (rule_count > POWERCC_RULES_MAX)
		return complain(problem,
				"%s: %zu rules with those at the top; a device has at most %d",
				shown(section->device).text, rule_count, POWERCC_RULES_MAX);

	merged->edits = top->edits;
	edits_overlay(&merged->edits, &section->edits);
	if (!section_rates_are_in_order(merged))
		return complain(problem, "%s%smin_rate_bps must be at most line_rate_bps",
				shown(section->device).text, section->device[0] ? ": " : "");

	merged->rule_count = 0;
	for (size_t i = 0; i < top->rule_count; i++) {
		if (!section_has_match(section, &top->rules[i].match))
			merged->rules[merged->rule_count++] = top->rules[i];
	}
	for (size_t i = 0; i < section->rule_count; i++)
		merged->rules[merged->rule_count++] = section->rules[i];
	return 0;
}
