// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "diff.h"

struct diff {
	const struct device *device;
	bool has_title;
};

static void begin_line(struct diff *diff, char sign)
{
	if (!diff->has_title) {
		putchar(' ');
		print_section_start(diff->device);
	}
	diff->has_title = true;
	printf("%c\t", sign);
}

static void print_choice(struct diff *diff, char sign, const struct powercc_choices *choices,
			 int id)
{
	const struct powercc_setting *setting = &powercc_settings[id];

	begin_line(diff, sign);
	printf("%s = %s\n", setting->name,
	       choices->given[id] ? format_value(setting, choices->values.by_id[id]).text :
				    "default");
}

static void diff_settings(struct diff *diff, const struct edits *edits)
{
	const struct powercc_choices *old = &diff->device->choices;
	struct powercc_choices new = module_choices();

	edits_apply(edits, &new);
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (old->given[id] == new.given[id] &&
		    old->values.by_id[id] == new.values.by_id[id])
			continue;
		print_choice(diff, '-', old, id);
		print_choice(diff, '+', &new, id);
	}
}

static bool is_same_rule(const struct powercc_rule *a, const struct powercc_rule *b)
{
	return !memcmp(&a->match, &b->match, sizeof(a->match)) &&
	       !memcmp(a->choices.values, b->choices.values, sizeof(a->choices.values)) &&
	       !memcmp(a->choices.given, b->choices.given, sizeof(a->choices.given));
}

/* The order of rules has no effect, so it is no difference. */
static void print_unless_among(struct diff *diff, char sign, const struct powercc_rule *rule,
			       const struct powercc_rule *others, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (is_same_rule(rule, &others[i]))
			return;
	}
	begin_line(diff, sign);
	print_rule_section(rule);
}

void print_diff(const struct device *device, const struct section *wanted)
{
	struct diff diff = { .device = device };

	diff_settings(&diff, &wanted->edits);
	for (size_t i = 0; i < device->rule_count; i++)
		print_unless_among(&diff, '-', &device->rules[i], wanted->rules,
				   wanted->rule_count);
	for (size_t i = 0; i < wanted->rule_count; i++)
		print_unless_among(&diff, '+', &wanted->rules[i], device->rules,
				   device->rule_count);
	if (diff.has_title)
		puts(" }");
}
