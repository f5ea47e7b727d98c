/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the plugin writes to OpenSM's log: a line for each change, never one for each port. */
#ifndef POWERCC_OSM_REPORT_H
#define POWERCC_OSM_REPORT_H

#include "../opensm.h"
#include "../reconcile/reconcile.h"

#define report(log, level, format, ...) osm_log(log, level, "powercc: " format "\n", ##__VA_ARGS__)

/* What has been logged already. */
struct reported {
	size_t tally[PORT_STATE_COUNT];
	u64 updates;
	u64 intrusions;
};

void report_round(osm_log_t *log, struct reported *reported, const struct reconciler *reconciler);

/* Keeps @text in @last, and logs it unless it is empty or was there before. */
void report_once(osm_log_t *log, osm_log_level_t level, struct message *last, const char *text);

#endif
