// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "report.h"

static void describe_failing(struct message *example, const struct reconciler *reconciler)
{
	for (size_t i = 0; i < reconciler->fabric->port_count; i++) {
		const struct port *port = &reconciler->ports[i];

		if (port->state == PORT_FAILING) {
			complain(example, "; the first to fail is 0x%016llx (%s): %s",
				 port->facts->guid, port->facts->name, port->reason);
			return;
		}
	}
}

void report_round(osm_log_t *log, struct reported *reported, const struct reconciler *reconciler)
{
	struct reported now = { .updates = reconciler->updates,
				.intrusions = reconciler->intrusions };
	const size_t *tally = now.tally;
	struct message example = {};

	reconcile_tally(reconciler, now.tally);
	if (memcmp(tally, reported->tally, sizeof(now.tally)) != 0 ||
	    now.updates != reported->updates) {
		describe_failing(&example, reconciler);
		report(log, tally[PORT_FAILING] ? OSM_LOG_ERROR : OSM_LOG_INFO,
		       "%zu ports in sync (%llu just set), %zu pending, %zu unsupported, %zu failing, %zu ignored%s",
		       tally[PORT_IN_SYNC], now.updates - reported->updates, tally[PORT_PENDING],
		       tally[PORT_UNSUPPORTED], tally[PORT_FAILING], tally[PORT_IGNORED],
		       example.text);
	}
	if (now.intrusions != reported->intrusions)
		report(log, OSM_LOG_ERROR, "CC_Key violations: %llu, the last from LID %u",
		       now.intrusions - reported->intrusions, reconciler->intruder_lid);
	*reported = now;
}

void report_once(osm_log_t *log, osm_log_level_t level, struct message *last, const char *text)
{
	if (*text && strcmp(text, last->text) != 0)
		report(log, level, "%s", text);
	complain(last, "%s", text);
}
