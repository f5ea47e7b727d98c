// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "trace_state.h"

const struct setting_table law_table = { powercc_law_fields, POWERCC_LAW_FIELD_COUNT };

/*
 * The private state of each earlier adaptive law, which was recorded whichever profile ran. The
 * present law has some of these names too, with other meanings and ranges.
 */
static const char *const earlier_names[] = {
	/* Release 0.1.0. */
	"spike_ns",
	"spike_end",
	"low_pending",
	"floor_ns",
	"seen_ns",
	"lowest_ns",
	"flat_rounds",
	"drain_rounds",
	"earlier_kbps",
	"claim_kbps",
	"rival_rounds",
	"round_min_ns",
	"quiet",
	"blind",
	"starting",
	/* The law that followed it. */
	"earlier_bps",
	"round_bytes",
	"base_seen_ns",
	"round_rtt_ns",
	"sample_ns",
	"rise_ns",
	"jump_ns",
	"jitter_ns",
	"loss_debt_bytes",
	"state",
	"calm_rounds",
	"base_fell",
};

/* The name that @word begins with, if an earlier law had it; else NULL. */
static const char *earlier_name(const char *word)
{
	size_t length = strcspn(word, "= ");

	for (size_t i = 0; i < ARRAY_SIZE(earlier_names); i++) {
		if (strlen(earlier_names[i]) == length &&
		    !strncasecmp(word, earlier_names[i], length))
			return earlier_names[i];
	}
	return NULL;
}

/* An earlier law shows by a name that the present one lacks. */
static bool is_of_earlier_law(const char *text)
{
	for (; *text; text += strcspn(text, " "), text += strspn(text, " ")) {
		const char *name = earlier_name(text);

		if (name && find_setting(&law_table, name) < 0)
			return true;
	}
	return false;
}

struct part {
	const struct setting_table *table;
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
				{ &device_table, row->params.by_id,
				  1ULL << POWERCC_SETTING_weight } };

	/* Earlier recordings have no weight. */
	row->params.weight = 1;
	/* What an earlier law lacked stays in range, so that the replay's output can be replayed. */
	for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++)
		row->state.by_id[id] = powercc_law_fields[id].min;
	row->earlier_law = is_of_earlier_law(text);
	for (char *word; (word = strsep(&text, " "));) {
		if (!*word || (row->earlier_law && earlier_name(word)))
			continue;
		if (take_word(parts, ARRAY_SIZE(parts), word, problem))
			return -1;
	}

	if (row->earlier_law)
		parts[0].seen |= U64_MAX << POWERCC_LAW_SHARED_FIELDS;

	for (const struct part *part = parts; part < parts + ARRAY_SIZE(parts); part++) {
		int missing = __builtin_ctzll(~part->seen | 1ULL << part->table->count);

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
