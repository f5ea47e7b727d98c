// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Whose settings a port holds. A standby only compares. A new master cannot tell whether its config
 * is older or newer than the last master's, so it keeps each port that differs until a config is
 * applied. It does configure a port without settings, such as a host that has restarted.
 */
#include "visit_steps.h"

/* A rollback, or a threshold of 0, leaves a control map behind. A restart does not. */
static bool has_settings(const struct snapshot *held, const struct endport *facts)
{
	const union cc_block *sw = snapshot_block(held, PART_SWITCH, 0);
	const union cc_block *ca = snapshot_block(held, PART_CA, 0);

	if (sw)
		return sw->sw.control_map || snapshot_marks(held, facts);
	return (ca && ca->ca.control_map) || snapshot_reacts(held);
}

void hold_decide(struct visit *visit)
{
	struct port *port = visit->port;
	bool differs = differs_in_policy(&visit->held, &visit->target, port->facts);
	bool unchanged = port->held && !snapshot_compare(&port->held->snapshot, &visit->held);
	bool set = has_settings(&visit->held, port->facts);

	if (visit->fabric->of_standby) {
		port->had_settings |= set;
		port->undone = port->had_settings && !set;
		visit->differing = differs ? visit->differing & ~PART_BIT(TRAP) : 0;
		visit->target.dry_run = true;
		return;
	}

	/* If it agreed before and is the same now, it is the fabric that has changed. */
	differs &= !(port->agreed && unchanged) && !visit->target.dry_run;
	port->overwrites += differs && set && port->agreed && !port->inherited;
	port->inherited &= differs && (set || port->undone);
	port->kept = port->inherited;
	visit->target.dry_run |= port->kept;
}

const char *hold_reason(const struct visit *visit)
{
	if (visit->fabric->of_standby)
		return "this standby's config differs in ";
	return visit->port->kept ? "kept since the takeover; the config differs in " : NULL;
}
