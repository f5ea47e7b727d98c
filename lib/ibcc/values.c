// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <confuse.h>

#include "rates.h"
#include "table.h"
#include "values.h"

#define GUID_DIGITS 16

static const char *after_0x(const char *text)
{
	return strncasecmp(text, "0x", 2) ? NULL : text + 2;
}

static bool is_hex(const char *digits, size_t length_max)
{
	size_t length = digits ? strspn(digits, "0123456789abcdefABCDEF") : 0;

	return length && length <= length_max && !digits[length];
}

static int read_hex(const char *digits, u64 *value)
{
	if (!is_hex(digits, 2 * sizeof(*value)))
		return -EINVAL;
	*value = strtoull(digits, NULL, 16);
	return 0;
}

/* Decimal or, as opensm.conf has most of them, hexadecimal. */
static int read_whole(const char *text, u64 max, u64 *value)
{
	int err = after_0x(text) ? read_hex(after_0x(text), value) :
				   powercc_parse_number(text, POWERCC_UNIT_NONE, value);

	return !err && *value > max ? -ERANGE : err;
}

int parse_boolean(const struct value_kind *kind, char *text, void *field)
{
	int value = cfg_parse_boolean(text);

	if (value < 0)
		return parse_number(kind, text, field);
	*(u64 *)field = value;
	return 0;
}

int parse_number(const struct value_kind *kind, char *text, void *field)
{
	u64 *value = field;
	int err = kind->unit == POWERCC_UNIT_NONE ? read_whole(text, kind->max, value) :
						    powercc_parse_number(text, kind->unit, value);

	if (err || (!*value && kind->zero_allowed))
		return err;
	return *value < kind->min || *value > kind->max ? -ERANGE : 0;
}

int parse_word(const struct value_kind *kind, char *text, void *field)
{
	for (size_t i = 0; i < ARRAY_SIZE(kind->words); i++) {
		if (!strcasecmp(text, kind->words[i])) {
			*(u64 *)field = i;
			return 0;
		}
	}
	return kind->max ? parse_number(kind, text, field) : -EINVAL;
}

/* Without 0x, a key could be meant in either base. */
int parse_key(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	return read_hex(strcmp(text, "0") ? after_0x(text) : text, field);
}

/* 0x2c90300001234 from ibstat, or 0002:c903:0000:1234 from sysfs. */
int parse_guid(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	char *end = text;

	if (after_0x(text))
		return read_hex(after_0x(text), field);
	for (const char *at = text; *at; at++) {
		if (*at != ':')
			*end++ = *at;
	}
	*end = '\0';
	return end - text == GUID_DIGITS ? read_hex(text, field) : -EINVAL;
}

int parse_speed(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	u64 *bps = field;

	*bps = rate_from_text(text);
	return *bps ? 0 : -EINVAL;
}

int parse_delay(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	const char *first = strsep(&text, ":");
	u64 shift, multiplier;

	if (!text || read_whole(first, SHIFT_MAX, &shift) ||
	    read_whole(text, MULTIPLIER_MAX, &multiplier))
		return -EINVAL;
	*(u64 *)field = table_entry(shift, multiplier);
	return 0;
}

int parse_sls(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	const char *start = strsep(&text, "-");
	u64 first, last;

	/* In hexadecimal it is a control map, pasted from opensm.conf. */
	if (after_0x(start) || read_whole(start, SL_COUNT - 1, &first) ||
	    read_whole(text ?: start, SL_COUNT - 1, &last) || first > last)
		return -EINVAL;
	*(u64 *)field |= (2U << last) - (1U << first);
	return 0;
}

/* SL:N is for one service level, and a plain N for all that have no value of their own. */
int parse_per_sl(const struct value_kind *kind, char *text, void *field)
{
	const char *first = strsep(&text, ":");
	struct per_sl *per_sl = field;
	unsigned int sls = ALL_SLS & ~(per_sl->given | per_sl->derived);
	u64 sl, value;

	if (text) {
		if (read_whole(first, SL_COUNT - 1, &sl))
			return -EINVAL;
		sls = 1U << sl;
	}
	if (!sls || read_whole(text ?: first, kind->max, &value))
		return -EINVAL;
	if (kind->zero_derives && !text && !value) {
		per_sl->derived = sls;
		return 0;
	}

	for (sl = 0; sl < SL_COUNT; sl++) {
		if (sls >> sl & 1)
			per_sl->values[sl] = value;
	}
	per_sl->given |= sls;
	return 0;
}

/* Removes "B", "byte" or "bytes" from the end of a decimal number. */
static bool cut_bytes_unit(char *text)
{
	char *end = text + strspn(text, "0123456789");
	const char *unit = end + strspn(end, " ");

	if (strcasecmp(unit, "B") != 0 && strcasecmp(unit, "byte") != 0 &&
	    strcasecmp(unit, "bytes") != 0)
		return false;
	*end = '\0';
	return true;
}

/* OpenSM counts credits, and Mellanox's manager bytes. Too many for credits are bytes. */
int parse_packet_size(const struct value_kind *kind __attribute__((unused)), char *text,
		      void *field)
{
	bool in_bytes = cut_bytes_unit(text);
	u64 *size = field;
	int err = read_whole(text, (u64)UINT8_MAX * CREDIT_BYTES, size);

	if (!err && (in_bytes || *size > UINT8_MAX))
		*size = (*size + CREDIT_BYTES - 1) / CREDIT_BYTES;
	return err;
}

int parse_mask(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	const char *digits = strcmp(text, "0") ? after_0x(text) : text;
	struct port_mask *mask = field;
	size_t length;

	if (!is_hex(digits, 2 * sizeof(mask->bytes)))
		return -EINVAL;

	length = strlen(digits);
	for (unsigned int port = 0; port < 4 * length; port++) {
		const char digit[] = { digits[length - 1 - port / 4], '\0' };

		if (strtoul(digit, NULL, 16) >> port % 4 & 1)
			port_mask_set(mask, port);
	}
	return 0;
}

int parse_pattern(const struct value_kind *kind __attribute__((unused)), char *text, void *field)
{
	struct pattern *pattern = field;

	return *text && memccpy(pattern->text, text, '\0', sizeof(pattern->text)) ? 0 : -EINVAL;
}
