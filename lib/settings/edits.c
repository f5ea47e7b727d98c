// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>

#include "edits.h"

#define WITHOUT_UNIT 1
#define WITH_DASHES 2

const struct setting_table device_table = { powercc_settings, POWERCC_SETTING_COUNT };
const struct setting_table qp_table = { powercc_qp_settings, POWERCC_QP_SETTING_COUNT };

struct spelling setting_spelling(const struct powercc_setting *setting, int number)
{
	struct spelling name;

	snprintf(name.text, sizeof(name.text), "%s", setting->name);
	/* A rate or a time is typed with its unit. */
	if (number & WITHOUT_UNIT && setting->unit != POWERCC_UNIT_NONE)
		*strrchr(name.text, '_') = '\0';
	for (char *at = name.text; number & WITH_DASHES && (at = strchr(at, '_'));)
		*at = '-';
	return name;
}

int find_setting(const struct setting_table *table, const char *name)
{
	for (int id = 0; id < table->count; id++) {
		for (int number = 0; number < SPELLINGS; number++) {
			if (!strcasecmp(name, setting_spelling(&table->settings[id], number).text))
				return id;
		}
	}
	return -1;
}

bool setting_is_boolean(const struct powercc_setting *setting)
{
	return setting->words[0] && !strcmp(setting->words[0], "0");
}

struct message describe_values(const struct powercc_setting *setting)
{
	static const char *const placeholders[] = {
		[POWERCC_UNIT_NONE] = "N",
		[POWERCC_UNIT_RATE] = "RATE",
		[POWERCC_UNIT_TIME] = "TIME",
	};
	struct message values = {};

	for (int i = 0; setting->words[i]; i++)
		add_item(&values, "", "|", "%s", setting->words[i]);
	if (!setting->words[0])
		complain(&values, "%s", placeholders[setting->unit]);
	return values;
}

/* As cfg_parse_boolean(), which would bring libConfuse into every program under "powercc run". */
static int parse_boolean(const char *text)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on" };

	for (int i = 0; i < (int)ARRAY_SIZE(words); i++) {
		if (!strcasecmp(text, words[i]))
			return i % 2;
	}
	return -1;
}

int parse_value(const struct powercc_setting *setting, const char *text, u64 *value,
		struct message *problem)
{
	/* Just dropping the sign would give a tenth of what was meant. */
	if (strchr(text, '%') && strstr(setting->name, "_permille"))
		return complain(problem,
				"'%.40s' is a percentage; give thousandths, such as 700 for 70%%",
				text);
	if (!setting->words[0])
		return parse_quantity(text, setting->unit, setting->min, setting->max, value,
				      problem);

	if (setting_is_boolean(setting) && parse_boolean(text) >= 0)
		*value = parse_boolean(text);
	else if (powercc_setting_parse(setting, text, value))
		return complain(problem, "'%.40s' is not one of %s", text,
				describe_values(setting).text);
	return 0;
}

int edits_add(struct edits *edits, const struct setting_table *table, const char *name,
	      const char *text, struct message *problem)
{
	int id = find_setting(table, name);

	if (id < 0 && find_setting(&qp_table, name) >= 0)
		return complain(problem, "it is for one QP, with --qp, or for a rule");
	if (id < 0 && find_setting(&device_table, name) >= 0)
		return complain(problem, "it is for a whole device");
	if (id < 0 && (!strcasecmp(name, "port") || !strcasecmp(name, "service")))
		return complain(
			problem,
			"the module cannot learn a QP's port; match its address or DSCP, or use 'powercc set --service'");
	if (id < 0 && !strcasecmp(name, "dscp"))
		return complain(problem, "only 'powercc run' sets it; a rule can match it");
	if (id < 0)
		return complain(problem, "no such setting; --help lists them");
	if (edits_named(edits) >> id & 1)
		return complain(problem, "it is given twice");

	if (!strcasecmp(text, "default")) {
		edits->reset |= 1U << id;
		return 0;
	}
	edits->given[id] = true;
	return parse_value(&table->settings[id], text, &edits->values[id], problem);
}

int parse_dscp(const char *text, bool *given, u8 *dscp, struct message *problem)
{
	u64 value;

	if (*given)
		return complain(problem, "it is given twice");
	if (parse_quantity(text, POWERCC_UNIT_NONE, 0, POWERCC_DSCP_MAX, &value, problem))
		return -1;
	*given = true;
	*dscp = value;
	return 0;
}

int edits_add_to_rule(struct edits *edits, struct powercc_match *match, const char *name,
		      const char *text, struct message *problem)
{
	if (!strcasecmp(name, "dscp"))
		return parse_dscp(text, &match->has_dscp, &match->dscp, problem);
	if (strcasecmp(name, "to") != 0)
		return edits_add(edits, &qp_table, name, text, problem);
	if (match->has_prefix)
		return complain(problem, "it is given twice");
	return parse_prefix(text, match, problem);
}

int edits_from_words(struct edits *edits, const struct setting_table *table,
		     struct powercc_match *match, char **words, struct message *problem)
{
	while (*words) {
		char *text = *words++;
		const char *name = strsep(&text, "=");
		struct message cause;

		text = text ?: *words++;
		if (!text)
			return complain(problem, "%s: it needs a value, as in NAME=VALUE",
					shown(name).text);
		if (match ? edits_add_to_rule(edits, match, name, text, &cause) :
			    edits_add(edits, table, name, text, &cause))
			return complain(problem, "%s: %s", shown(name).text, cause.text);
	}
	return 0;
}

u32 edits_named(const struct edits *edits)
{
	u32 named = edits->reset;

	for (int id = 0; id < POWERCC_SETTING_COUNT; id++)
		named |= (u32)edits->given[id] << id;
	return named;
}

void edits_overlay(struct edits *edits, const struct edits *later)
{
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (edits_named(later) >> id & 1) {
			edits->values[id] = later->values[id];
			edits->given[id] = later->given[id];
		}
	}
	edits->reset |= later->reset;
}

static void apply(const struct edits *edits, u64 *values, bool *given, int count)
{
	for (int id = 0; id < count; id++) {
		if (edits_named(edits) >> id & 1) {
			values[id] = edits->given[id] ? edits->values[id] : 0;
			given[id] = edits->given[id];
		}
	}
}

void edits_apply(const struct edits *edits, struct powercc_choices *choices)
{
	apply(edits, choices->values.by_id, choices->given, POWERCC_SETTING_COUNT);
}

void edits_apply_to_qp(const struct edits *edits, struct powercc_qp_choices *choices)
{
	apply(edits, choices->values, choices->given, POWERCC_QP_SETTING_COUNT);
}

struct powercc_rule edits_as_rule(const struct edits *edits, const struct powercc_match *match)
{
	struct powercc_rule rule = { .match = *match };

	memcpy(rule.choices.values, edits->values, sizeof(rule.choices.values));
	memcpy(rule.choices.given, edits->given, sizeof(rule.choices.given));
	return rule;
}

struct quantity format_value(const struct powercc_setting *setting, u64 value)
{
	struct quantity result = format_quantity(value, setting->unit);

	/* A later module may know more words. */
	if (setting->words[0] && value <= powercc_setting_max(setting))
		snprintf(result.text, sizeof(result.text), "%s", setting->words[value]);
	return result;
}
