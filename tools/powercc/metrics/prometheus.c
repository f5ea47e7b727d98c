// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fnmatch.h>
#include <string.h>

#include "prometheus.h"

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
