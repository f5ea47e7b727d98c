/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The fields in which a port differs from its target. The plugin sets an attribute only for these. */
#ifndef POWERCC_IBCC_CHANGES_H
#define POWERCC_IBCC_CHANGES_H

#include "target.h"

#define NO_INDEX (-1)

struct change {
	enum part part;
	const char *field; /* as in the config file, where it has a setting; a string constant */
	int index; /* a service level, a switch's port, or NO_INDEX */
	u64 old; /* of a table, the number of entries, as for the next */
	u64 new;
};

typedef void change_handler(void *context, const struct change *change);

/*
 * Calls @handler, unless it is NULL, for each change. Those of one field come together, by rising
 * index. A part that @held lacks has none. Returns a bit for each part that has any.
 */
unsigned int find_changes(const struct snapshot *held, const struct target *target,
			  change_handler *handler, void *context);

/*
 * Whether there is a change that any manager with this config would make. Others do not count: each
 * manager sends the traps to itself, and one may know of links that another does not.
 */
bool differs_in_policy(const struct snapshot *held, const struct target *target,
		       const struct endport *port);

#endif
