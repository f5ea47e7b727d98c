/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The options of a scenario as a table, and the one parser for all such tables. It exits on a mistake. */
#ifndef POWERCC_SIM_TABLE_H
#define POWERCC_SIM_TABLE_H

#include <settings/units.h>
#include <util/command_line.h>

#define PROGRAM "powercc-sim"

/* One option, and the member of the scenario's structure that it sets. */
struct row {
	const char *name;
	u64 scenarios; /* a bit for each that has it */
	size_t offset;
	void (*take)(const struct row *row, void *member); /* from optarg */
	u64 min;
	u64 max;
	enum powercc_unit unit;
	const char *const *names; /* the last is NULL */
};

/* For a row's take(). Their members are a bool, a string, two u64s and two of an int's size. */
void take_flag(const struct row *row, void *member);
void take_text(const struct row *row, void *member);
void take_number(const struct row *row, void *member);
void take_size(const struct row *row, void *member);
void take_name(const struct row *row, void *member);
void take_names(const struct row *row, void *member); /* a bit for each, from a list or "all" */

/* The place of @word in the row's names; or -1 for "all", if that is allowed. */
int find_name(const struct row *row, const char *word, bool allows_all);

__attribute__((noreturn)) void refuse_option(const char *name, const char *why);

/* The last of @rows is empty. It adds --help and --json, and returns whether that was given. */
bool parse_table(struct usage usage, const struct row *rows, unsigned int scenario, void *options,
		 int argc, char **argv);

#endif
