/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Prometheus's text format. Each metric's samples follow its heading. */
#ifndef POWERCC_PROMETHEUS_H
#define POWERCC_PROMETHEUS_H

#include <stdbool.h>
#include <stdio.h>

#include <jansson.h>

#include <util/text.h>

#define BYTES_PER_BIT 0.125
#define SECONDS_PER_NS 1e-9

struct port_list;
struct process_list;

struct metric {
	FILE *out;
	const char *name; /* without "powercc_"; a counter's ends in "_total" */
};

struct metric metric_begin(FILE *out, const char *name, const char *help);

/* Its samples are those of the metrics NAME_bucket, NAME_sum and NAME_count. */
void histogram_begin(FILE *out, const char *name, const char *help);

/* @labels is an object of strings and integers, or NULL. Its reference is dropped. */
void metric_sample(const struct metric *metric, json_t *labels, double value);

json_t *with_label(json_t *labels, const char *key, const char *value);

/* Writes @name with the base unit in place of its own, and returns the factor for its values. */
double to_base_unit(struct message *result, const char *prefix, const char *name,
		    const char *ending);

/* The parts of "powercc metrics". @status_path is NULL for the usual place. */
void write_host_metrics(FILE *out, bool each_flow);
void write_process_metrics(FILE *out, const struct process_list *list);
void write_port_metrics(FILE *out, const struct port_list *list);
void write_fabric_metrics(FILE *out, const char *status_path);

#endif
