// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <math.h>
#include <stdlib.h>

#include "cdf_line.h"

#define DIGITS "0123456789"
#define BLANKS " \t;\""
#define SEPARATORS BLANKS ","

/* A comma separates fields, unless something else does: "10,1" and "10;0,5" both have two. */
static const char *separators_of(const char *text)
{
	text += strspn(text, SEPARATORS);
	text += strcspn(text, BLANKS);
	return text[strspn(text, SEPARATORS "%")] ? BLANKS : SEPARATORS;
}

/* "Figure 4" is a title. "<100 0.1" and "100 n/a" are mistakes, and must not be skipped. */
static bool is_title(const char *text)
{
	const char *first = text + strspn(text, SEPARATORS);
	size_t length = strcspn(first, SEPARATORS);
	const char *second = first + length + strspn(first + length, SEPARATORS);

	if (isdigit((u8)first[strspn(first, "+-.")]))
		return false;
	return strcspn(first, DIGITS) >= length || !isdigit((u8)*second);
}

static int take_number(struct cdf_line *line, char *field, struct message *problem)
{
	char *mark = field + strcspn(field, ".,"), *end;
	bool may_be_thousands = *mark && !line->count && strspn(mark + 1, DIGITS) == strlen("000");
	struct message typed;
	double value;

	complain(&typed, "'%.40s'", field);
	if (*mark == ',' && may_be_thousands)
		return complain(problem,
				"%s may have decimals or thousands; write it without a comma",
				typed.text);
	line->marks |= *mark == ',' ? MARK_COMMA : 0;
	if (*mark == '.')
		line->marks |= may_be_thousands ? MARK_UNCLEAR_POINT : MARK_POINT;
	if (*mark)
		*mark = '.';

	value = strtod(field, &end);
	if (end == field || (*end && strcmp(end, "%") != 0) || !isfinite(value) || value < 0)
		return complain(
			problem,
			"%s is not a number of 0 or more; a line has a size and a share, without units",
			typed.text);
	if (line->has_percent)
		return complain(
			problem,
			"only the share takes a percent sign; put the size first, and the share last");
	if (line->count == CDF_COLUMNS_MAX)
		return complain(problem, "it has over %d numbers", CDF_COLUMNS_MAX);

	line->has_percent = *end;
	line->numbers[line->count++] = value;
	return 0;
}

int cdf_line_parse(struct cdf_line *line, char *text, bool may_be_title, struct message *problem)
{
	const char *separators = separators_of(text);

	*line = (struct cdf_line){};
	if (may_be_title && is_title(text))
		return 0;

	for (char *field; (field = strsep(&text, separators));) {
		/* A comma at either end is a separator, as in "10, 0.5". */
		field += strspn(field, ",");
		for (char *end = strchr(field, '\0'); end > field && end[-1] == ',';)
			*--end = '\0';

		if (line->count && !strcmp(field, "%"))
			line->has_percent = true;
		else if (*field && take_number(line, field, problem))
			return -1;
	}
	return 0;
}
