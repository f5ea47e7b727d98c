// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fnmatch.h>
#include <string.h>

#include <util/fixed.h>

#include "prometheus.h"

static const struct {
	const char *suffix;
	const char *base_suffix;
	double scale;
} units[] = {
	{ "_bps", "_bytes_per_second", BYTES_PER_BIT },
	{ "_ns", "_seconds", SECONDS_PER_NS },
	{ "_permille", "_ratio", 1.0 / POWERCC_PERMILLE },
	{ "", "", 1 },
};

json_t *with_label(json_t *labels, const char *key, const char *value)
{
	json_object_set_new(labels, key, json_string(value));
	return labels;
}

double to_base_unit(struct message *result, const char *prefix, const char *name,
		    const char *ending)
{
	const char *suffix = strrchr(name, '_') ?: "";
	size_t unit = 0;

	while (units[unit].suffix[0] && strcmp(suffix, units[unit].suffix) != 0)
		unit++;
	complain(result, "%s%.*s%s%s", prefix, (int)(strlen(name) - strlen(units[unit].suffix)),
		 name, units[unit].base_suffix, ending);
	return units[unit].scale;
}

static void write_heading(FILE *out, const char *name, const char *help, const char *type)
{
	fprintf(out, "# HELP powercc_%s %s\n", name, help);
	fprintf(out, "# TYPE powercc_%s %s\n", name, type);
}

struct metric metric_begin(FILE *out, const char *name, const char *help)
{
	write_heading(out, name, help, fnmatch("*_total", name, 0) ? "gauge" : "counter");
	return (struct metric){ out, name };
}

void histogram_begin(FILE *out, const char *name, const char *help)
{
	write_heading(out, name, help, "histogram");
}

static void write_label(FILE *out, const char *key, const json_t *value)
{
	fprintf(out, "%s=\"", key);
	if (json_is_integer(value))
		fprintf(out, "%lld", json_integer_value(value));

	for (const char *at = json_string_value(value) ?: ""; *at; at++) {
		if (strchr("\\\"\n", *at))
			fputc('\\', out);
		fputc(*at == '\n' ? 'n' : *at, out);
	}
	fputc('"', out);
}

void metric_sample(const struct metric *metric, json_t *labels, double value)
{
	char separator = '{';
	const char *key;
	json_t *label;

	fprintf(metric->out, "powercc_%s", metric->name);
	json_object_foreach(labels, key, label) {
		fputc(separator, metric->out);
		write_label(metric->out, key, label);
		separator = ',';
	}
	fprintf(metric->out, "%s %.15g\n", separator == ',' ? "}" : "", value);
	json_decref(labels);
}
