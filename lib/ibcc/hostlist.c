// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The ranges cut a pattern into pieces, which fnmatch() takes. Nothing is expanded: the match goes
 * from piece to range to piece with the set of places in the name that it can have reached. So its
 * time depends on neither the ranges' sizes nor the number of ways to match.
 */
#include <fnmatch.h>
#include <stdlib.h>

#include "hostlist.h"
#include "settings.h"

#define DIGITS "0123456789"

/* The most that always fit 64 bits. */
#define NUMBER_DIGITS_MAX 19

struct places {
	bool at[IB_NODE_DESCRIPTION_SIZE + 1];
};

/* 05-08, or just 12. */
struct range {
	u64 low;
	u64 high;
	size_t low_digits;
	size_t high_digits;
};

/* Returns what follows the range at @text, or NULL if there is none. */
static const char *read_range(const char *text, struct range *range)
{
	size_t low_digits = strspn(text, DIGITS);
	const char *high = text[low_digits] == '-' ? text + low_digits + 1 : text;
	size_t high_digits = strspn(high, DIGITS);

	if (!low_digits || low_digits > high_digits || high_digits > NUMBER_DIGITS_MAX)
		return NULL;
	*range = (struct range){ strtoull(text, NULL, 10), strtoull(high, NULL, 10), low_digits,
				 high_digits };
	return high + high_digits;
}

/*
 * Returns what follows the brackets at @text, or NULL if they are the shell's. [1-4,7] means the
 * same to both, and Slurm never writes [56].
 */
static const char *after_ranges(const char *text)
{
	const char *at = text;
	bool has_long_number = false;
	struct range range;

	if (*text != '[')
		return NULL;
	do {
		at = read_range(at + 1, &range);
		if (!at)
			return NULL;
		has_long_number |= range.high_digits > 1;
	} while (*at == ',');
	return *at == ']' && has_long_number && text + 1 + range.low_digits < at ? at + 1 : NULL;
}

/* As in Slurm, a range's first number says to how many digits zeros fill the others. */
static bool ranges_have(const char *brackets, u64 number, size_t digits, bool has_leading_zero)
{
	struct range range;

	for (const char *at = brackets; at && *at != ']';) {
		at = read_range(at + 1, &range);
		if (at && number >= range.low && number <= range.high &&
		    (digits == range.low_digits ||
		     (digits > range.low_digits && !has_leading_zero)))
			return true;
	}
	return false;
}

/* Beside a *, a range takes a whole number, so that gpu[1-12]* does not match gpu13. */
static struct places pass_ranges(const struct places *from, const char *name, const char *brackets,
				 bool after_star, bool before_star)
{
	struct places to = {};

	for (size_t start = 0; name[start]; start++) {
		u64 number = 0;

		if (!from->at[start] || (after_star && start && isdigit((u8)name[start - 1])))
			continue;
		for (size_t end = start;
		     isdigit((u8)name[end]) && end - start < NUMBER_DIGITS_MAX;) {
			number = 10 * number + name[end++] - '0';
			if (!(before_star && isdigit((u8)name[end])))
				to.at[end] |= ranges_have(brackets, number, end - start,
							  name[start] == '0');
		}
	}
	return to;
}

/* The last piece has to reach the name's end, and any other a digit. */
static struct places pass_piece(const struct places *from, const char *name, const char *piece,
				size_t length, bool is_last)
{
	char pattern[sizeof(struct pattern)], part[sizeof(from->at)];
	size_t name_length = strlen(name);
	struct places to = {};

	if (length >= sizeof(pattern))
		return to;
	*(char *)mempcpy(pattern, piece, length) = '\0';
	for (size_t end = is_last ? name_length : 0; end <= name_length; end++) {
		if (!is_last && !isdigit((u8)name[end]))
			continue;
		*(char *)mempcpy(part, name, end) = '\0';
		for (size_t start = 0; start <= end && !to.at[end]; start++)
			to.at[end] =
				from->at[start] && !fnmatch(pattern, part + start, FNM_CASEFOLD);
	}
	return to;
}

bool hostlist_item_matches(const char *pattern, size_t length, const char *name)
{
	const char *end = pattern + length, *piece = pattern;
	struct places places = { .at[0] = true };

	if (strlen(name) > IB_NODE_DESCRIPTION_SIZE)
		return false;
	for (const char *at = pattern; at < end;) {
		const char *after = after_ranges(at);

		if (!after || after > end) {
			at += *at == '\\' ? 2 : 1;
			continue;
		}
		places = pass_piece(&places, name, piece, at - piece, false);
		places = pass_ranges(&places, name, at, at > piece && at[-1] == '*', *after == '*');
		piece = after;
		at = after;
	}
	return pass_piece(&places, name, piece, end - piece, true).at[strlen(name)];
}

size_t hostlist_item_length(const char *list)
{
	bool in_brackets = false;
	const char *at = list;

	for (; *at && *at != '\n' && (*at != ',' || in_brackets); at++)
		in_brackets = *at == '[' || (in_brackets && *at != ']');
	return at - list;
}
