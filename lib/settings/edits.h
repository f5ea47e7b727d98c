/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Settings as people type and read them, for a device, a QP or a rule. */
#ifndef POWERCC_EDITS_H
#define POWERCC_EDITS_H

#include "address.h"
#include "quantity.h"

/* A name may be typed with or without its unit, and with underscores or dashes. */
#define SPELLINGS 4

struct setting_table {
	const struct powercc_setting *settings;
	int count;
};

extern const struct setting_table device_table, qp_table;

/* Changes to the settings of either table. All zeroes is none. */
struct edits {
	u64 values[POWERCC_SETTING_COUNT];
	bool given[POWERCC_SETTING_COUNT];
	u32 reset; /* a bit for each that is to be "default" */
};

struct spelling {
	char text[32];
};

/* Spelling 0 is the table's own, line_rate_bps, and the last is an option's, line-rate. */
struct spelling setting_spelling(const struct powercc_setting *setting, int number);

/* Its id, by any spelling, or -1. */
int find_setting(const struct setting_table *table, const char *name);

/* Whether its values are 0 and 1. */
bool setting_is_boolean(const struct powercc_setting *setting);

/* These return 0, or -1 with the @problem, which does not repeat the setting's name. */
int parse_value(const struct powercc_setting *setting, const char *text, u64 *value,
		struct message *problem);
int edits_add(struct edits *edits, const struct setting_table *table, const char *name,
	      const char *text, struct message *problem);

/* Sets @given, which must not be set yet. */
int parse_dscp(const char *text, bool *given, u8 *dscp, struct message *problem);

/* As edits_add() with qp_table, but "to" and "dscp" go to @match. */
int edits_add_to_rule(struct edits *edits, struct powercc_match *match, const char *name,
		      const char *text, struct message *problem);

/* Takes NAME=VALUE or NAME VALUE from @words. A rule has a @match, others NULL. */
int edits_from_words(struct edits *edits, const struct setting_table *table,
		     struct powercc_match *match, char **words, struct message *problem);

/* A bit for each setting that has a value, or "default". */
u32 edits_named(const struct edits *edits);

/* What @later names replaces what @edits has for it. */
void edits_overlay(struct edits *edits, const struct edits *later);

/* As the module does it, for edits of device_table and of qp_table. */
void edits_apply(const struct edits *edits, struct powercc_choices *choices);
void edits_apply_to_qp(const struct edits *edits, struct powercc_qp_choices *choices);

struct powercc_rule edits_as_rule(const struct edits *edits, const struct powercc_match *match);

/* "RATE", or "variable|fixed". */
struct message describe_values(const struct powercc_setting *setting);

/* As parse_value() reads it. */
struct quantity format_value(const struct powercc_setting *setting, u64 value);

#endif
