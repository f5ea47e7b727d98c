// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "units.h"

/* The power of ten that @suffix stands for, or -EINVAL. */
static int suffix_exponent(const char *suffix, enum powercc_unit unit)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const bits[] = { "", "b", "b/s", "bit", "bit/s", "bps" };
	static const char prefixes[] = "kmgt";
	const char *prefix;
	size_t i;

	if (!*suffix)
		return 0;

	if (unit == POWERCC_UNIT_TIME) {
		for (i = 0; i < ARRAY_SIZE(times); i++) {
			if (!strcasecmp(suffix, times[i]))
				return 3 * (int)i;
		}
	} else if (unit == POWERCC_UNIT_RATE) {
		prefix = strchr(prefixes, tolower((unsigned char)*suffix));
		if (prefix)
			suffix++;
		/* "GB" and "MBps" are bytes to most who write them. */
		if (*suffix == 'B' && strncasecmp(suffix, "bit", 3) != 0)
			return -EINVAL;
		for (i = 0; i < ARRAY_SIZE(bits); i++) {
			if (!strcasecmp(suffix, bits[i]))
				return prefix ? 3 * (int)(prefix - prefixes + 1) : 0;
		}
	}
	return -EINVAL;
}

static bool append_digit(u64 *value, unsigned int digit)
{
	return !__builtin_mul_overflow(*value, 10, value) &&
	       !__builtin_add_overflow(*value, digit, value);
}

int powercc_parse_number(const char *text, enum powercc_unit unit, u64 *result)
{
	static const char digits[] = "0123456789";
	const char *point = text + strspn(text, digits);
	const char *fraction = point + (*point == '.');
	const char *end = fraction + strspn(fraction, digits);
	int exponent = suffix_exponent(end + strspn(end, " "), unit);
	u64 value = 0;

	if (exponent < 0 || (point == text && end == fraction))
		return -EINVAL;

	for (; text < point; text++) {
		if (!append_digit(&value, *text - '0'))
			return -ERANGE;
	}
	for (; exponent; exponent--) {
		if (!append_digit(&value, fraction < end ? *fraction++ - '0' : 0))
			return -ERANGE;
	}
	if (fraction + strspn(fraction, "0") < end)
		return -EINVAL;

	*result = value;
	return 0;
}
