/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Prometheus's text format. Each metric's samples follow its heading. */
#ifndef POWERCC_PROMETHEUS_H
#define POWERCC_PROMETHEUS_H

#include <stdbool.h>
#include <stdio.h>

#include <jansson.h>

struct metric {
	FILE *out;
	const char *name; /* without "powercc_"; a counter's ends in "_total" */
};

struct metric metric_begin(FILE *out, const char *name, const char *help);

/* Its samples are those of the metrics NAME_bucket, NAME_sum and NAME_count. */
void histogram_begin(FILE *out, const char *name, const char *help);

/* @labels is an object of strings and integers, or NULL. Its reference is dropped. */
void metric_sample(const struct metric *metric, json_t *labels, double value);

/* The two halves of "powercc metrics". @status_path is NULL for the usual place. */
void write_host_metrics(FILE *out, bool each_flow);
void write_fabric_metrics(FILE *out, const char *status_path);

#endif
