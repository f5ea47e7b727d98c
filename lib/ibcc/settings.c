// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/fixed.h>

#include "rates.h"
#include "table.h"
#include "values.h"

#define NUMBER(kind, low, high) \
	.parse = parse_number, .unit = POWERCC_UNIT_##kind, .min = (low), .max = (high)
#define LIST(most) .items_max = (most), .owns_list = true
#define WORDS_OR_BIT(zero, one) WORDS(zero, one), .max = 1
#define KEY .parse = parse_key, .secret = true, .expected = "0x and up to 16 hex digits"
#define DELAY .parse = parse_delay, .expected = "SHIFT:MULTIPLIER, with 0 to 3 and 0 to 16383"

#define PERIOD_OR_0(low) NUMBER(TIME, low, POWERCC_PERIOD_MAX_NS), .zero_allowed = true
#define BOOLEAN .parse = parse_boolean, .max = 1, .expected = "true or false"
#define WORDS(zero, one) .parse = parse_word, .words = { zero, one }
#define KEYS KEY, LIST(POWERCC_OTHER_KEYS_MAX)
#define DELAYS DELAY, LIST(POWERCC_TABLE_ENTRIES_MAX)
#define GUIDS .parse = parse_guid, LIST(SIZE_MAX), .expected = "a GUID such as 0x0002c90300001234"
#define SPEEDS .parse = parse_speed, LIST(SIZE_MAX), .expected = A_LINK_SPEED
#define SLS                                        \
	.parse = parse_sls, .items_max = SIZE_MAX, \
	.expected = "a service level from 0 to 15, or a range such as 0-7; a mask will not do"
#define PER_SL(high) .parse = parse_per_sl, .items_max = SIZE_MAX, .max = (high)
#define TIMERS PER_SL(UINT16_MAX), .zero_derives = true
#define PACKET_SIZE                 \
	.parse = parse_packet_size, \
	.expected = "0 to 255 units of 64 bytes, or a size such as 512B of up to 16320 bytes"
#define MASK .parse = parse_mask, .expected = "0x and up to 64 hex digits"
#define PATTERN .parse = parse_pattern, .expected = "a pattern of 1 to 1023 characters"

#define SETTING_ENTRY(key, where, type, values) \
	{ #key, SCOPE_##where, offsetof(struct settings, key), sizeof(type), { values } },

static const struct setting {
	const char *name;
	enum setting_scope scope;
	size_t offset;
	size_t size;
	struct value_kind kind;
} table[] = { SETTINGS(SETTING_ENTRY) };

const struct settings default_settings = {
	.key_protect = true,
	.key_lease = 300 * NSEC_PER_SEC,
	.period = 60 * NSEC_PER_SEC,
	.log_period = 10 * NSEC_PER_SEC,
	.max_outstanding_mads = 64,
	.rtt = 10 * NSEC_PER_USEC,
	.fan_in = 64,
	.service_levels = ALL_SLS,
	.table_entries = 128,
	.switch_buffer_bytes = 131072,
	.packet_size = 8,
	.marking_rate = 10,
};

const char *setting_name(enum setting_id id)
{
	return table[id].name;
}

enum setting_scope setting_scope(enum setting_id id)
{
	return table[id].scope;
}

bool setting_is_list(enum setting_id id)
{
	return table[id].kind.items_max;
}

static void *field_of(const struct settings *settings, enum setting_id id)
{
	return (char *)settings + table[id].offset;
}

u64 setting_highest(const struct settings *settings, enum setting_id id)
{
	const struct per_sl *per_sl = field_of(settings, id);
	u64 highest = 0;

	if (table[id].kind.parse != parse_per_sl)
		return *(u64 *)field_of(settings, id);
	for (int sl = 0; sl < SL_COUNT; sl++)
		highest = powercc_max(highest, per_sl->values[sl]);
	return highest;
}

static int reject(const struct value_kind *kind, const char *text, struct message *error)
{
	static const struct {
		const char *what, *how;
	} units[] = {
		[POWERCC_UNIT_NONE] = { "a whole number", "" },
		[POWERCC_UNIT_RATE] = { "a rate", ", in bit/s with k, M or G" },
		[POWERCC_UNIT_TIME] = { "a time", ", with ns, us, ms or s" },
	};
	struct quantity min = format_quantity(kind->min, kind->unit);
	struct quantity max = format_quantity(kind->max, kind->unit);

	if (kind->secret)
		return complain(error, "the value is not %s", kind->expected);
	if (kind->expected)
		return complain(error, "'%.40s' is not %s", text, kind->expected);
	if (kind->words[0])
		return complain(error, "'%.40s' is not %s or %s", text, kind->words[0],
				kind->words[1]);
	if (kind->parse == parse_per_sl)
		return complain(error,
				"'%.40s' is not N or SL:N, with N up to %s; one plain N at most",
				text, max.text);
	return complain(error, "'%.40s' is not %s%s from %s to %s%s", text,
			kind->zero_allowed ? "0, or " : "", units[kind->unit].what, min.text,
			max.text, units[kind->unit].how);
}

/* Doubles the room whenever the count is a power of two. */
static int append(struct list *list, u64 item)
{
	if (!(list->count & (list->count - 1))) {
		u64 *items = reallocarray(list->items, 2 * list->count + 1, sizeof(*items));

		if (!items)
			return -ENOMEM;
		list->items = items;
	}
	list->items[list->count++] = item;
	return 0;
}

static int parse_item(const struct value_kind *kind, const char *text, size_t length, void *field,
		      struct message *error)
{
	char item[sizeof(struct pattern) + 1] = "";
	char scratch[sizeof(item)];
	struct list *list = field;
	u64 value = 0;

	memcpy(item, text, length < sizeof(item) ? length : sizeof(item) - 1);
	memcpy(scratch, item, sizeof(item));
	if (length >= sizeof(item) || kind->parse(kind, scratch, kind->owns_list ? &value : field))
		return reject(kind, item, error);

	if (!kind->owns_list)
		return 0;
	if (list->count == kind->items_max)
		return complain(error, "more than %zu entries", kind->items_max);
	return append(list, value) ? complain(error, "out of memory") : 0;
}

#define SEPARATORS ", \t\r\n"

static size_t item_length(const struct value_kind *kind, const char *text)
{
	size_t length = strcspn(text, SEPARATORS);
	const char *next = text + length + strspn(text + length, " ");

	/* "100 Gb/s" is one item. No speed's name begins with a G. */
	if (kind->parse == parse_speed && toupper((u8)*next) == 'G')
		return next - text + strcspn(next, SEPARATORS);
	return length;
}

/* A list in quotes, as it is pasted from opensm.conf, holds several items. */
static int parse_items(const struct value_kind *kind, const char *text, void *field,
		       struct message *error)
{
	text += strspn(text, SEPARATORS);
	do {
		size_t length = item_length(kind, text);

		if (parse_item(kind, text, length, field, error))
			return -1;
		text += length + strspn(text + length, SEPARATORS);
	} while (*text);
	return 0;
}

int settings_parse(struct settings *layer, enum setting_id id, const char *text,
		   struct message *error)
{
	const struct value_kind *kind = &table[id].kind;
	u64 bit = 1ULL << id;

	if (table[id].scope == SCOPE_PORT &&
	    (!strcasecmp(text, "default") || !strcasecmp(text, "derived")))
		layer->to_default |= bit;
	else
		layer->given |= bit;

	if (layer->to_default & layer->given & bit)
		return complain(error, "'default' has to stand alone");
	if (layer->to_default & bit)
		return 0;
	if (kind->items_max)
		return parse_items(kind, text, field_of(layer, id), error);
	return parse_item(kind, text, strlen(text), field_of(layer, id), error);
}

static void write_delays(FILE *out, const u64 *delays, size_t count)
{
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%u:%u", i ? " " : "", entry_shift(delays[i]),
			entry_multiplier(delays[i]));
}

/* With @values, as SL:N. */
static void write_sls(FILE *out, unsigned int sls, const u16 *values)
{
	for (int sl = 0; sl < SL_COUNT; sl++) {
		if (!(sls >> sl & 1))
			continue;
		fprintf(out, "%s%d", sl + 1 == ffs((int)sls) ? "" : " ", sl);
		if (values)
			fprintf(out, ":%u", values[sl]);
	}
}

void setting_write(FILE *out, const struct settings *layer, enum setting_id id)
{
	const struct value_kind *kind = &table[id].kind;
	const void *field = field_of(layer, id);
	const struct per_sl *per_sl = field;
	const struct list *list = field;
	const u64 *number = field;

	if (kind->parse == parse_per_sl) {
		write_sls(out, per_sl->given, per_sl->values);
	} else if (kind->parse == parse_sls) {
		write_sls(out, *number, NULL);
	} else if (kind->parse == parse_delay) {
		write_delays(out, kind->owns_list ? list->items : number,
			     kind->owns_list ? list->count : 1);
	} else if (kind->parse == parse_mask) {
		fputs("0x", out);
		for (size_t i = 0; i < table[id].size; i++)
			fprintf(out, "%02x", ((const u8 *)field)[i]);
	} else {
		fprintf(out, "%llu", *number);
	}
}

static void overlay_per_sl(struct per_sl *per_sl, const struct per_sl *layer)
{
	for (int sl = 0; sl < SL_COUNT; sl++) {
		if (layer->given >> sl & 1)
			per_sl->values[sl] = layer->values[sl];
	}
	per_sl->given = (per_sl->given & ~layer->derived) | layer->given;
}

void settings_overlay(struct settings *settings, const struct settings *layer)
{
	u64 to_default = layer->to_default;

	/* These ask for a generated table. */
	if (GIVEN(layer, min_rate) || GIVEN(layer, table_entries))
		to_default |= SETTING_BIT(table);
	/* The later of these two counts. */
	if (layer->rollback)
		to_default |= SETTING_BIT(restore);
	if (layer->restore)
		to_default |= SETTING_BIT(rollback);

	for (int id = 0; id < SETTING_COUNT; id++) {
		void *field = field_of(settings, id);

		if (to_default >> id & 1)
			memcpy(field, field_of(&default_settings, id), table[id].size);
		if (!(layer->given >> id & 1))
			continue;
		if (table[id].kind.parse == parse_per_sl)
			overlay_per_sl(field, field_of(layer, id));
		else
			memcpy(field, field_of(layer, id), table[id].size);
	}
	settings->given = (settings->given & ~to_default) | layer->given;
}

void settings_free(struct settings *layer)
{
	for (int id = 0; id < SETTING_COUNT; id++) {
		if (table[id].kind.owns_list)
			free(((struct list *)field_of(layer, id))->items);
	}
}
