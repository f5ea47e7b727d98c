// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <settings/units.h>

#include "trace_number.h"

#define DIGITS "0123456789"

/* The decimals have to be all 0, after a point or a comma. */
static int parse_plain(char *text, u64 *value)
{
	char *mark = text + strcspn(text, ".,"), typed = *mark;
	int error;

	/* 5.000 is five to some, and five thousand to others. */
	if (strlen(mark) == strlen(".000"))
		return -EINVAL;
	if (typed)
		*mark = '.';
	error = powercc_parse_number(text, POWERCC_UNIT_NONE, value);
	*mark = typed;
	return error;
}

/* By moving the decimal point, since a double would round a time of 19 digits. */
static int parse_scientific(const char *text, const char *letter, u64 *value)
{
	long whole = (long)strspn(text, DIGITS);
	bool has_mark = text[whole] == '.' || text[whole] == ',';
	const char *decimals = text + whole + has_mark;
	const char *power = letter + 1 + (letter[1] == '+' || letter[1] == '-');
	size_t power_digits = strspn(power, DIGITS);
	long given = whole + (letter - decimals), wanted;

	if (!whole || decimals + strspn(decimals, DIGITS) != letter || !power_digits ||
	    power_digits > strlen("308") || power[power_digits])
		return -EINVAL;

	wanted = whole + strtol(letter + 1, NULL, 10);
	*value = 0;
	for (long i = 0; i < given || i < wanted; i++) {
		int digit = i >= given ? 0 : (i < whole ? text[i] : decimals[i - whole]) - '0';

		if (i >= wanted && digit)
			return -EINVAL;
		if (i < wanted && (__builtin_mul_overflow(*value, 10, value) ||
				   __builtin_add_overflow(*value, digit, value)))
			return -ERANGE;
	}
	/* A spreadsheet saves 123456789012 as 1.23457E+11. R writes just 100000 as 1e+05. */
	return has_mark && given < wanted ? -EDOM : 0;
}

int trace_number_parse(char *text, u64 *value)
{
	const char *letter = strpbrk(text, "eE");

	return letter ? parse_scientific(text, letter, value) : parse_plain(text, value);
}
