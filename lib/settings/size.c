// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "size.h"

static const char prefixes[] = "KMG";

/* The bytes that @suffix stands for, or 0. */
static u64 unit_of(const char *suffix)
{
	const char *prefix = *suffix ? strchr(prefixes, toupper((unsigned char)*suffix)) : NULL;

	if (prefix)
		suffix += strcasecmp(suffix + 1, "iB") ? 1 : 2;
	if (*suffix && strcasecmp(suffix, "B") != 0)
		return 0;
	return prefix ? 1ULL << 10 * (prefix - prefixes + 1) : 1;
}

int parse_size(const char *text, u64 min, u64 max, u64 *bytes, struct message *problem)
{
	char *end;
	double value = strtod(text, &end);
	u64 unit = unit_of(end + strspn(end, " "));

	value *= (double)unit;
	/* strtod() would also take a sign, an exponent and "inf". */
	if (end == text || end != text + strspn(text, "0123456789.") || !unit ||
	    value != floor(value))
		return complain(problem, "'%.40s' is not a size such as 512 or 64K", text);
	if (value < (double)min || value > (double)max)
		return complain(problem, "'%.40s' is not between %s and %s", text,
				format_size(min).text, format_size(max).text);
	*bytes = (u64)value;
	return 0;
}

struct quantity format_size(u64 bytes)
{
	struct quantity result;
	size_t power = 0;

	for (; bytes && !(bytes % 1024) && prefixes[power]; power++)
		bytes /= 1024;
	snprintf(result.text, sizeof(result.text), "%llu%.1s", bytes,
		 power ? prefixes + power - 1 : "");
	return result;
}
