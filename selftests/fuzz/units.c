// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Checks the number parser against a second one that uses a regular expression and strtoull(). */
#include <regex.h>
#include <stdio.h>

#include <settings/quantity.h>
#include <settings/settings.h>
#include <util/text.h>

#include "fuzz.h"

#define NUMBER "^([0-9]*)\\.?([0-9]*) *"
#define UNTOUCHED 0x5555555555555555ULL

enum group {
	GROUP_WHOLE = 1,
	GROUP_FRACTION,
	GROUP_SUFFIX,
	GROUP_COUNT,
};

static const char *const patterns[] = {
	[POWERCC_UNIT_NONE] = NUMBER "()$",
	[POWERCC_UNIT_RATE] = NUMBER "([kKmMgGtT]?(b|b/[sS]|b[pP][sS]|[bB][iI][tT](/[sS])?)?)$",
	[POWERCC_UNIT_TIME] = NUMBER "(|[nNuUmM]?[sS])$",
};

static regex_t grammars[ARRAY_SIZE(patterns)];

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	for (size_t unit = 0; unit < ARRAY_SIZE(patterns); unit++)
		assert(!regcomp(&grammars[unit], patterns[unit], REG_EXTENDED));
	return 0;
}

static int places_to_shift(const char *suffix)
{
	switch (tolower(*suffix)) {
	case 'k':
	case 'u':
		return 3;
	case 'm':
		return 6;
	case 'g':
	case 's':
		return 9;
	case 't':
		return 12;
	default:
		return 0;
	}
}

/* Moves the decimal point in the text, so it shares no arithmetic with the parser. */
static int read_slowly(const char *text, enum powercc_unit unit, u64 *value)
{
	regmatch_t groups[GROUP_COUNT];
	int whole, fraction, places, kept, err;
	const char *decimals;
	char *digits;
	u64 number;

	if (regexec(&grammars[unit], text, GROUP_COUNT, groups, 0))
		return -EINVAL;
	whole = groups[GROUP_WHOLE].rm_eo;
	decimals = text + groups[GROUP_FRACTION].rm_so;
	fraction = groups[GROUP_FRACTION].rm_eo - groups[GROUP_FRACTION].rm_so;
	if (!whole && !fraction)
		return -EINVAL;

	places = places_to_shift(text + groups[GROUP_SUFFIX].rm_so);
	kept = fraction < places ? fraction : places;
	assert(asprintf(&digits, "0%.*s%.*s%.*s", whole, text, kept, decimals, places - kept,
			"000000000000") > 0);
	errno = 0;
	number = strtoull(digits, NULL, 10);
	err = -errno;
	free(digits);

	if (!err && strpbrk(decimals + kept, "123456789"))
		err = -EINVAL;
	if (!err)
		*value = number;
	return err;
}

static void check(const char *text, enum powercc_unit unit)
{
	u64 value = UNTOUCHED, expected = UNTOUCHED;
	int err = powercc_parse_number(text, unit, &value);
	struct message problem;

	assert(err == read_slowly(text, unit, &expected));
	assert(value == expected);

	if (parse_quantity(text, unit, 0, POWERCC_RATE_MAX_BPS, &value, &problem)) {
		assert(err || expected > POWERCC_RATE_MAX_BPS);
		assert(is_printable(problem.text));
		return;
	}
	/* What the command shows can be typed in again. */
	assert(!powercc_parse_number(format_quantity(value, unit).text, unit, &value));
	assert(value == expected);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	for (size_t unit = 0; unit < ARRAY_SIZE(patterns); unit++)
		check(text, unit);
	free(text);
	return 0;
}
