/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The numbers in one line of a file of flow sizes, as people and spreadsheets write them. */
#ifndef POWERCC_SIM_CDF_LINE_H
#define POWERCC_SIM_CDF_LINE_H

#include <util/text.h>

/* pFabric's files have the most. */
#define CDF_COLUMNS_MAX 3

/* What comes before a number's decimals. */
enum {
	MARK_POINT = 1,
	MARK_UNCLEAR_POINT = 2, /* in a size such as 10.000, it may separate thousands */
	MARK_COMMA = 4,
};

struct cdf_line {
	double numbers[CDF_COLUMNS_MAX];
	size_t count; /* 0 for an empty line or a title */
	unsigned int marks;
	bool has_percent; /* after the last number */
};

/* @text has no comment, and is overwritten. Returns 0, or -1 with the @problem. */
int cdf_line_parse(struct cdf_line *line, char *text, bool may_be_title, struct message *problem);

#endif
