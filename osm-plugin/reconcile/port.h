/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What the plugin has learnt of one endport. Only its thread touches this. */
#ifndef POWERCC_OSM_PORT_H
#define POWERCC_OSM_PORT_H

#include "../mad/logs.h"
#include "../mad/mad.h"
#include "pool.h"
#include "watch.h"
#include <ibcc/status_format.h>
#include <ibcc/target.h>

/* A summary of a port's plan, for the status. */
struct plan_summary {
	bool as_switch;
	bool as_ca;
	struct marking marking;
	ib_ca_cong_entry_t entry; /* of the first service level */
	u16 service_levels;
	u16 table_entries;
};

struct violations {
	u64 notices;
	u16 count; /* the port's own */
	u16 last_lid;
	ib_net16_t last_attribute;
	u8 last_method;
};

struct port {
	const struct endport *facts; /* in the reconciler's fabric */
	enum port_state state;
	char reason[192];

	bool dry_run;
	bool checked; /* since the config changed */
	bool awaits_cas; /* a switch that is to begin marking */
	struct pooled *held; /* a reference; NULL unless the last check read all of it */

	/* See visit_hold.c. */
	bool agreed; /* the last check left it in sync with this config */
	bool had_settings; /* at one of a standby's checks */
	bool undone; /* and it had none at the standby's last */
	bool inherited; /* from another master, and not known to be as this config asks */
	bool kept; /* as that master left it */
	u64 overwrites; /* by another manager */

	struct mad_route route;
	bool has_agent; /* it has answered at some time */
	u64 key; /* what the port holds, as far as is known */
	bool answers; /* it responds, so the key is valid at least for a Get */
	u32 lacks; /* a bit for each optional attribute that it lacks, by attribute ID */
	struct abilities abilities;
	unsigned int failures; /* in a row, as are the next two */
	u8 clock_alarms;
	u8 log_alarms;
	u64 check_at; /* if not 0, it is checked then and not with each period */
	u64 updates; /* checks that set something and read it back */

	struct plan_summary plan;
	struct violations violations;
	struct port_log log;
	struct watch *watch; /* owned; NULL unless it is a switch that the control loop may set */
};

#endif
