// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "change_text.h"

static bool is_field(const struct change *change, const char *field)
{
	return !strcmp(change->field, field);
}

static struct message delay_text(u16 entry)
{
	struct message text;

	complain(&text, "%u:%u", entry_shift(entry), entry_multiplier(entry));
	return text;
}

/* As the config file has it. */
static json_t *table_json(const struct snapshot *snapshot)
{
	json_t *json;
	size_t length;
	char *text;
	FILE *out = open_memstream(&text, &length);

	for (unsigned int i = 0; out && i < snapshot_table_length(snapshot); i++) {
		u16 entry = snapshot_table_entry(snapshot, i);

		fprintf(out, "%s%u:%u", i ? "," : "", entry_shift(entry), entry_multiplier(entry));
	}
	if (!out || fclose(out))
		err(EXIT_FAILURE, NULL);
	json = json_string(text);
	free(text);
	return json;
}

static json_t *value_json(const struct change *change, bool is_new, const struct snapshot *snapshot)
{
	u64 value = is_new ? change->new : change->old;

	if (is_field(change, "table"))
		return table_json(snapshot);
	if (is_field(change, "key"))
		return json_string(!value ? "none" : is_new && change->old ? "another" : "set");
	if (is_field(change, "key_protect"))
		return json_boolean(value);
	if (is_field(change, "key_lease"))
		return json_sprintf("%llus", value);
	if (is_field(change, "port_control"))
		return json_string(value ? "sl" : "qp");
	if (is_field(change, "credit_starvation_return_delay"))
		return json_string(delay_text(value).text);
	return json_integer((json_int_t)value);
}

static struct message value_text(const json_t *value)
{
	struct message text;

	if (json_is_integer(value))
		complain(&text, "%lld", json_integer_value(value));
	else
		complain(&text, "%s",
			 json_string_value(value)    ?:
				 json_is_true(value) ? "true" :
						       "false");
	return text;
}

static struct message table_text(const struct snapshot *snapshot)
{
	unsigned int length = snapshot_table_length(snapshot);
	struct message text;

	complain(&text, "%u %s down to %.3g%%", length, length == 1 ? "entry" : "entries",
		 100 * entry_share(snapshot_table_entry(snapshot, length - 1)));
	return text;
}

/* Two tables of one length and one lowest rate may still differ. */
static struct message tables_text(const struct snapshot *held, const struct snapshot *wanted)
{
	struct message before = table_text(held), after = table_text(wanted), text;

	complain(&text, "%s -> %s", before.text, after.text);
	for (unsigned int i = 0;
	     !strcmp(before.text, after.text) && i < snapshot_table_length(held); i++) {
		u16 old = snapshot_table_entry(held, i), new = snapshot_table_entry(wanted, i);

		if (old == new)
			continue;
		complain(&text, "%s; the first to change is entry %u, %s -> %s", before.text, i,
			 delay_text(old).text, delay_text(new).text);
		break;
	}
	return text;
}

/* Such as "0-3,7". Fills @array too. */
static struct message list_indexes(const struct port_mask *indexes, json_t *array)
{
	struct message text = {};

	for (unsigned int first = 0, next; first <= UINT8_MAX; first = next + 1) {
		for (next = first; next <= UINT8_MAX && port_mask_has(indexes->bytes, next); next++)
			json_array_append_new(array, json_integer(next));
		if (next == first + 1)
			add_item(&text, "", ",", "%u", first);
		else if (next > first)
			add_item(&text, "", ",", "%u-%u", first, next - 1);
	}
	return text;
}

/* The manual's word for a field: "timer" for ccti_timer. */
static struct message field_text(const struct change *change)
{
	const char *name = is_field(change, "ccti_min") ? "minimum index" : change->field;
	struct message text;

	complain(&text, "%s", strncmp(name, "ccti_", 5) ? name : name + 5);
	for (char *at = text.text; (at = strchr(at, '_'));)
		*at = ' ';
	return text;
}

json_t *describe_change(const struct merged_change *merged, const struct snapshot *held,
			const struct snapshot *wanted)
{
	const struct change *change = &merged->change;
	json_t *old = value_json(change, false, held), *new = value_json(change, true, wanted);
	json_t *json = json_pack("{ss, so, so}", "field", change->field, "old", old, "new", new);
	struct message where = {}, values;

	if (change->index != NO_INDEX) {
		bool of_sls = change->part == PART_CA;
		json_t *indexes = json_array();
		struct message list = list_indexes(&merged->indexes, indexes);

		complain(&where, "%s %s ",
			 of_sls			      ? "SL" :
			 json_array_size(indexes) > 1 ? "ports" :
							"port",
			 list.text);
		json_object_set_new(json, of_sls ? "service_levels" : "switch_ports", indexes);
	}
	if (change->part == PART_TABLE)
		values = tables_text(held, wanted);
	else
		complain(&values, "%s -> %s", value_text(old).text, value_text(new).text);
	json_object_set_new(
		json, "text",
		json_sprintf("%s%s: %s", where.text, field_text(change).text, values.text));
	return json;
}
