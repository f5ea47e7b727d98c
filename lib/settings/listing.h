/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A table of settings as help, as words or as JSON. */
#ifndef POWERCC_LISTING_H
#define POWERCC_LISTING_H

#include <util/json.h>

#include "edits.h"

void write_table_help(FILE *out, const struct setting_table *table);

/* An object with the settings that are @given, or with all if that is NULL. */
json_t *table_json(const struct setting_table *table, const u64 *values, const bool *given);

/* Writes " NAME=VALUE" for each that is @given. */
void write_choices(FILE *out, const struct setting_table *table, const u64 *values,
		   const bool *given);

#endif
