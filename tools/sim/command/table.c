// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <settings/quantity.h>
#include <settings/size.h>

#include "table.h"

/* Above the letters of --help and --json. */
#define FIRST_ROW 256

void refuse_option(const char *name, const char *why)
{
	errx(EXIT_USAGE, "--%s: %s", name, why);
}

void take_flag(const struct row *row, void *member)
{
	(void)row;
	*(bool *)member = true;
}

void take_text(const struct row *row, void *member)
{
	(void)row;
	*(const char **)member = optarg;
}

void take_number(const struct row *row, void *member)
{
	struct message problem;

	if (parse_option_value(optarg, row->unit, row->min, row->max, member, &problem))
		refuse_option(row->name, problem.text);
}

void take_size(const struct row *row, void *member)
{
	struct message problem;

	if (parse_size(optarg, row->min, row->max, member, &problem))
		refuse_option(row->name, problem.text);
}

int find_name(const struct row *row, const char *word, bool allows_all)
{
	struct message choices = {}, problem;

	if (allows_all && !strcasecmp(word, "all"))
		return -1;
	for (int id = 0; row->names[id]; id++) {
		if (!strcasecmp(word, row->names[id]))
			return id;
		add_item(&choices, allows_all ? "all, " : "", ", ", "%s", row->names[id]);
	}
	complain(&problem, "'%.40s' is none of %s", word, choices.text);
	refuse_option(row->name, problem.text);
}

void take_name(const struct row *row, void *member)
{
	*(unsigned int *)member = find_name(row, optarg, false);
}

void take_names(const struct row *row, void *member)
{
	unsigned int *set = member;

	for (*set = 0; optarg;) {
		int named = find_name(row, strsep(&optarg, ","), true);

		for (int id = 0; row->names[id]; id++)
			*set |= (named < 0 || id == named) << id;
	}
}

/* The caller frees them. */
static struct option *long_options(const struct row *rows, unsigned int scenario)
{
	struct option *options, *next;
	int count = 0;

	while (rows[count].name)
		count++;
	options = calloc(count + 3, sizeof(*options));
	if (!options)
		err(EXIT_FAILURE, NULL);

	next = options;
	*next++ = (struct option)HELP_OPTION;
	*next++ = (struct option)JSON_OPTION;
	for (int i = 0; i < count; i++) {
		if (rows[i].scenarios & 1U << scenario)
			*next++ = (struct option){ rows[i].name, rows[i].take != take_flag, NULL,
						   FIRST_ROW + i };
	}
	return options;
}

bool parse_table(struct usage usage, const struct row *rows, unsigned int scenario, void *options,
		 int argc, char **argv)
{
	struct option *known = long_options(rows, scenario);
	struct message problem;
	bool json = false;
	int id;

	usage.options = known;
	while ((id = parse_option(PROGRAM, &usage, argc, argv, &json, &problem)) >= FIRST_ROW)
		rows[id - FIRST_ROW].take(&rows[id - FIRST_ROW],
					  (char *)options + rows[id - FIRST_ROW].offset);
	free(known);
	if (id == OPTION_BAD)
		errx(EXIT_USAGE, "%s", problem.text);
	if (id == OPTION_HELP) {
		write_usage(stdout, PROGRAM, &usage);
		exit(EXIT_SUCCESS);
	}
	return json;
}
