// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "trace_state.h"

const struct table law_table = { powercc_law_fields, POWERCC_LAW_FIELD_COUNT };

struct part {
	const struct table *table;
	u64 *values;
	u64 seen; /* a bit for each */
};

static int take_word(struct part *parts, size_t count, char *text, struct message *problem)
{
	const char *name = strsep(&text, "=");
	struct message cause;

	for (struct part *part = parts; text && part < parts + count; part++) {
		int id = find_setting(part->table, name);

		if (id < 0)
			continue;
		if (parse_value(&part->table->settings[id], text, &part->values[id], &cause))
			return complain(problem, "%s: %s", name, cause.text);
		part->seen |= 1ULL << id;
		return 0;
	}
	return complain(problem, "'%.40s' is not a known NAME=VALUE", name);
}

int state_parse(char *text, struct trace_row *row, struct message *problem)
{
	struct part parts[] = { { &law_table, row->state.by_id, 0 },
				{ &device_table, row->params.by_id, 0 } };

	for (char *word; (word = strsep(&text, " "));) {
		if (*word && take_word(parts, ARRAY_SIZE(parts), word, problem))
			return -1;
	}

	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		int missing = __builtin_ctzll(~part->seen);

		if (missing < part->table->count)
			return complain(problem, "%s is missing",
					part->table->settings[missing].name);
	}
	return 0;
}

void state_write(FILE *out, const struct trace_row *row)
{
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++)
		fprintf(out, "%s%s=%s", id ? " " : "", powercc_settings[id].name,
			format_value(&powercc_settings[id], row->params.by_id[id]).text);
	for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++)
		fprintf(out, " %s=%llu", powercc_law_fields[id].name, row->state.by_id[id]);
}
