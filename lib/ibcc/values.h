/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The kinds of value that a setting can have, and how people type them. */
#ifndef POWERCC_IBCC_VALUES_H
#define POWERCC_IBCC_VALUES_H

#include "settings.h"

struct value_kind {
	/* Reads one value or item into @field. Returns 0, or an error for bad text. */
	int (*parse)(const struct value_kind *kind, char *text, void *field);
	/* Ends the sentence "... is not ". Without it, the range does. */
	const char *expected;
	const char *words[2];
	enum powercc_unit unit;
	u64 min;
	u64 max;
	size_t items_max; /* 0 unless it takes a list */
	bool owns_list; /* its field is a struct list */
	bool zero_allowed;
	bool zero_derives; /* a plain 0 does, as in Mellanox's manager; SL:0 does not */
	bool secret;
};

int parse_boolean(const struct value_kind *kind, char *text, void *field);
int parse_number(const struct value_kind *kind, char *text, void *field);
int parse_word(const struct value_kind *kind, char *text, void *field);
int parse_key(const struct value_kind *kind, char *text, void *field);
int parse_guid(const struct value_kind *kind, char *text, void *field);
int parse_speed(const struct value_kind *kind, char *text, void *field);
int parse_delay(const struct value_kind *kind, char *text, void *field);
int parse_sls(const struct value_kind *kind, char *text, void *field);
int parse_per_sl(const struct value_kind *kind, char *text, void *field);
int parse_packet_size(const struct value_kind *kind, char *text, void *field);
int parse_mask(const struct value_kind *kind, char *text, void *field);
int parse_pattern(const struct value_kind *kind, char *text, void *field);

#endif
