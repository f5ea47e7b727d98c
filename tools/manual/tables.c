// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* usage: tables NAME. Prints one of the manual's tables of settings or counters, as CSV. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include <settings/counters.h>
#include <settings/edits.h>

/* A line rate, for the defaults that follow it. */
#define LINE_BPS 123456789000ULL

#define ROW(name, description) "``" #name "``,\"" description "\"\n"

static struct quantity default_of(enum powercc_profile profile, int id)
{
	const struct powercc_setting *setting = &powercc_settings[id];
	struct quantity share = { "line" };
	struct powercc_params params;
	u64 value;

	powercc_profile_defaults(&params, profile, LINE_BPS);
	value = params.by_id[id];
	if (powercc_profile_ignores(profile, id))
		return (struct quantity){ "unused" };
	if (setting->unit != POWERCC_UNIT_RATE || !value || LINE_BPS % value ||
	    value < LINE_BPS / 100)
		return format_value(setting, value);
	if (value != LINE_BPS)
		snprintf(share.text, sizeof(share.text), "line/%llu", LINE_BPS / value);
	return share;
}

static struct message values_of(const struct powercc_setting *setting)
{
	struct message text = {};

	for (size_t i = 0; i < ARRAY_SIZE(setting->words) && setting->words[i]; i++)
		add_item(&text, "", ", ", "%s", setting->words[i]);
	if (!text.text[0])
		complain(&text, "%s to %s", format_value(setting, setting->min).text,
			 format_value(setting, setting->max).text);
	return text;
}

static void print_settings(const struct setting_table *table, bool with_defaults)
{
	for (int id = 0; id < table->count; id++) {
		const struct powercc_setting *setting = &table->settings[id];

		printf("``%s``,\"%s\",\"%s\"", setting->name, values_of(setting).text,
		       setting->description);
		for (int profile = 0; with_defaults && profile <= POWERCC_PROFILE_EVOLVED;
		     profile++)
			printf(",%s", default_of(profile, id).text);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	const char *name = argc == 2 ? argv[1] : "";

	if (!strcmp(name, "settings"))
		print_settings(&device_table, true);
	else if (!strcmp(name, "qp-settings"))
		print_settings(&qp_table, false);
	else if (!strcmp(name, "counters"))
		fputs(POWERCC_COUNTERS(ROW), stdout);
	else if (!strcmp(name, "totals"))
		fputs(POWERCC_TOTALS(ROW), stdout);
	else
		errx(EXIT_FAILURE, "usage: tables settings|qp-settings|counters|totals");
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
