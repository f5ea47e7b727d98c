// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <util/command_line.h>

#include "listing.h"

void write_table_help(FILE *out, const struct setting_table *table)
{
	for (int id = 0; id < table->count; id++) {
		const struct powercc_setting *setting = &table->settings[id];
		struct message item;

		complain(&item, "%s=%s", setting->name, describe_values(setting).text);
		write_help_item(out, item.text, setting->description);
	}
}

json_t *table_json(const struct setting_table *table, const u64 *values, const bool *given)
{
	json_t *object = json_object();

	for (int id = 0; id < table->count; id++) {
		const struct powercc_setting *setting = &table->settings[id];
		json_t *value;

		if (given && !given[id])
			continue;
		if (setting_is_boolean(setting))
			value = json_boolean(values[id]);
		else if (setting->words[0])
			value = json_string(format_value(setting, values[id]).text);
		else
			value = json_integer((json_int_t)values[id]);
		json_object_set_new(object, setting->name, value);
	}
	return object;
}

void write_choices(FILE *out, const struct setting_table *table, const u64 *values,
		   const bool *given)
{
	for (int id = 0; id < table->count; id++) {
		if (given[id])
			fprintf(out, " %s=%s", table->settings[id].name,
				format_value(&table->settings[id], values[id]).text);
	}
}
