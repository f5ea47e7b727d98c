/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Rates, times and counts as people type and read them, with messages for what is wrong. */
#ifndef POWERCC_QUANTITY_H
#define POWERCC_QUANTITY_H

#include <util/text.h>

#include "units.h"

struct quantity {
	char text[24];
};

/* As powercc_parse_number(), within a range. Returns 0, or -1 with the @problem. */
int parse_quantity(const char *text, enum powercc_unit unit, u64 min, u64 max, u64 *value,
		   struct message *problem);

/* The same for a time that needs its unit, unless it is 0. */
int parse_time(const char *text, u64 min, u64 max, u64 *time_ns, struct message *problem);

/* For a command line: parse_time() for a time, and parse_quantity() for the rest. */
int parse_option_value(const char *text, enum powercc_unit unit, u64 min, u64 max, u64 *value,
		       struct message *problem);

/* As powercc_parse_number() reads it: 2.5G, 10us. */
struct quantity format_quantity(u64 value, enum powercc_unit unit);

/* To three digits; a dash for 0, which stands for unknown. */
struct quantity format_rounded(u64 value, enum powercc_unit unit);

/* The same for a value that is known, and may be 0. */
struct quantity format_amount(u64 value, enum powercc_unit unit);

#endif
