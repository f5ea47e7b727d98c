/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What one port should hold. The plugin sets it, and the command previews it. */
#ifndef POWERCC_IBCC_TARGET_H
#define POWERCC_IBCC_TARGET_H

#include "snapshot.h"

/* What holds for all ports. The pointers are borrowed. */
struct policy {
	const struct config *config;
	const struct settings *inherited;
	u16 sm_lid;
};

/* What a port says that it can do. */
struct abilities {
	u16 table_capacity; /* in entries */
	bool traps;
	bool port0; /* a switch's port 0 does congestion control */
	bool credit_starvation;
	bool fixed_control; /* it keeps its port control, whatever is set */
};

enum goal {
	GOAL_PLAN,
	GOAL_ROLLBACK,
	GOAL_RESTORE,
	GOAL_IGNORE,
};

struct target {
	struct snapshot wanted; /* owned; the parts that it lacks are left alone */
	struct abilities abilities;
	enum goal goal;
	bool dry_run;
	bool starvation_dropped; /* the config asks for what the switch cannot do */
	u8 first_port;
	u8 last_port;
	u16 tightest_rate; /* of the switch; see struct marking */
	u16 tightest_rates[UINT8_MAX + 1];
	u16 rest_rates[UINT8_MAX + 1];
};

enum goal goal_of(const struct policy *policy, const struct endport *port);

/* Whether nothing may be set on @port, because of dry_run or stage. */
bool is_dry_run(const struct policy *policy, const struct endport *port);

/*
 * @saved is what the port held before its first change, or NULL. If the settings do not fit, it
 * fails and leaves them out whole, but keeps the key. The caller always frees @target->wanted.
 */
int target_make(struct target *target, const struct policy *policy, const struct endport *port,
		const struct abilities *abilities, const struct snapshot *saved,
		struct message *error);

/*
 * Fits a switch's target to what it holds. A port that the control loop has tightened stays so, and
 * a switch without settings for single ports, where the loop cannot work, gets the tightest rate.
 */
void target_keep_tightened(struct target *target, const struct snapshot *held);

/* Does nothing unless @rate is one that the loop may give @port. */
void target_set_rate(struct target *target, unsigned int port, u16 rate);

#endif
