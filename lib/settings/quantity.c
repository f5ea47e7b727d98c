// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdio.h>

#include "quantity.h"

int parse_quantity(const char *text, enum powercc_unit unit, u64 min, u64 max, u64 *value,
		   struct message *problem)
{
	static const char *const kinds[] = {
		[POWERCC_UNIT_NONE] = "a whole number",
		[POWERCC_UNIT_RATE] = "a rate such as 2.5G or 100Mbit",
		[POWERCC_UNIT_TIME] = "a time such as 28960ns or 2ms",
	};
	int err = powercc_parse_number(text, unit, value);

	if (err == -EINVAL)
		return complain(problem, "'%.40s' is not %s", text, kinds[unit]);
	if (err || *value < min || *value > max)
		return complain(problem, "'%.40s' is not between %s and %s", text,
				format_quantity(min, unit).text, format_quantity(max, unit).text);
	return 0;
}

int parse_time(const char *text, u64 min, u64 max, u64 *time_ns, struct message *problem)
{
	if (strpbrk(text, "123456789") && !text[strspn(text, "0123456789.")])
		return complain(problem, "'%.40s' needs a unit, such as s or ms", text);
	return parse_quantity(text, POWERCC_UNIT_TIME, min, max, time_ns, problem);
}

int parse_option_value(const char *text, enum powercc_unit unit, u64 min, u64 max, u64 *value,
		       struct message *problem)
{
	if (unit == POWERCC_UNIT_TIME)
		return parse_time(text, min, max, value, problem);
	return parse_quantity(text, unit, min, max, value, problem);
}

struct quantity format_quantity(u64 value, enum powercc_unit unit)
{
	static const char *const suffixes[][4] = {
		[POWERCC_UNIT_NONE] = { "" },
		[POWERCC_UNIT_RATE] = { "", "k", "M", "G" },
		[POWERCC_UNIT_TIME] = { "ns", "us", "ms", "s" },
	};
	double scaled = (double)value;
	struct quantity result;
	size_t power = 0;

	while (unit != POWERCC_UNIT_NONE && scaled >= 1000 && power + 1 < ARRAY_SIZE(*suffixes)) {
		scaled /= 1000;
		power++;
	}
	snprintf(result.text, sizeof(result.text), "%.12g%s", scaled, suffixes[unit][power]);
	return result;
}

struct quantity format_rounded(u64 value, enum powercc_unit unit)
{
	u64 step = 1;

	while (value / step >= 1000)
		step *= 10;
	return value ? format_quantity((value + step / 2) / step * step, unit) :
		       (struct quantity){ "-" };
}

struct quantity format_amount(u64 value, enum powercc_unit unit)
{
	return value ? format_rounded(value, unit) : (struct quantity){ "0" };
}
