/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Totals and RTT percentiles for people, and as JSON. */
#ifndef POWERCC_TRAFFIC_TEXT_H
#define POWERCC_TRAFFIC_TEXT_H

#include <process/report.h>
#include <settings/quantity.h>
#include <util/json.h>

#include "rtts.h"
#include "totals.h"

struct counter {
	const char *name;
	const char *description;
};

extern const struct counter total_names[POWERCC_TOTAL_COUNT];

/* A size, to two or three digits. A K is 1,024 bytes. */
struct quantity format_mean_size(u64 bytes);

/* "delivered 8192 retransmitted 0 held_time 2ms" */
struct message format_totals(const struct totals *totals);

/* "read 12 x 128K, send 12 x 16", or "none". */
struct message format_requests(const struct totals *totals);

/* An object, or null if they are not known. */
json_t *totals_json(const struct totals *totals);

void set_number(json_t *object, const char *key, u64 value);

/* To null if @value is 0. */
void set_if_known(json_t *object, const char *key, u64 value);
void set_percentiles(json_t *object, const u64 *percentiles_ns);

#endif
