// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include "commands.h"
#include "options.h"

#define NAME_BYTES 32
#define HELP_COLUMN 32

static const struct {
	const char *placeholder;
	const char *kind;
	const char *base_unit;
} units[] = {
	[POWERCC_UNIT_NONE] = { "N", "a whole number", "" },
	[POWERCC_UNIT_RATE] = { "RATE", "a rate such as 25G or 100Mbit", " bit/s" },
	[POWERCC_UNIT_TIME] = { "TIME", "a time such as 28960ns or 2ms", " ns" },
};

/* A rate or a time is typed with its unit, so its option's name has none. */
static const char *option_name(enum powercc_setting_id id)
{
	static char names[POWERCC_SETTING_COUNT][NAME_BYTES];
	const struct powercc_setting *setting = &powercc_settings[id];
	char *name = names[id];

	snprintf(name, NAME_BYTES, "%s", setting->name);
	if (setting->unit != POWERCC_UNIT_NONE)
		*strrchr(name, '_') = '\0';
	for (char *at = name; (at = strchr(at, '_'));)
		*at = '-';
	return name;
}

struct option setting_option(enum powercc_setting_id id)
{
	return (struct option){ option_name(id), required_argument, NULL,
				SETTING_OPTION_BASE + (int)id };
}

static int print_words(FILE *out, const struct powercc_setting *setting)
{
	int width = 0;

	for (int i = 0; setting->words[i]; i++)
		width += fprintf(out, "%s%s", i ? "|" : "", setting->words[i]);
	return width;
}

void setting_option_help(FILE *out, enum powercc_setting_id id)
{
	const struct powercc_setting *setting = &powercc_settings[id];
	int width = fprintf(out, "  --%s ", option_name(id));

	if (setting->words[0])
		width += print_words(out, setting);
	else
		width += fprintf(out, "%s", units[setting->unit].placeholder);
	if (width >= HELP_COLUMN) {
		fputc('\n', out);
		width = 0;
	}
	fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", setting->description);
}

void setting_option_parse(struct powercc_choices *choices, enum powercc_setting_id id,
			  const char *text)
{
	const struct powercc_setting *setting = &powercc_settings[id];
	int error = powercc_choose(choices, id, text);

	if (!error)
		return;

	fprintf(stderr, "%s: --%s: '%s' is not ", program_invocation_short_name, option_name(id),
		text);
	if (setting->words[0]) {
		fputs("one of ", stderr);
		print_words(stderr, setting);
	} else if (error == -ERANGE) {
		fprintf(stderr, "between %llu and %llu%s", setting->min, setting->max,
			units[setting->unit].base_unit);
	} else {
		fputs(units[setting->unit].kind, stderr);
	}
	fputc('\n', stderr);
	exit(EXIT_USAGE);
}
