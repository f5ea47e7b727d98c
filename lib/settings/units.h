/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Numbers as people type them: 25G, 2.5gbit, 100M, 28960ns, 5us. */
#ifndef POWERCC_UNITS_H
#define POWERCC_UNITS_H

#include <util/types.h>

enum powercc_unit {
	POWERCC_UNIT_NONE,
	POWERCC_UNIT_RATE, /* bit/s */
	POWERCC_UNIT_TIME, /* ns */
};

/*
 * Reads a decimal number with an optional suffix. Returns 0, -ERANGE if it is too large, or
 * -EINVAL if it is malformed or not a whole number of the unit.
 */
int powercc_parse_number(const char *text, enum powercc_unit unit, u64 *result);

#endif
