/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One field's change on a port, for people and as JSON. */
#ifndef POWERCC_FABRIC_CHANGE_TEXT_H
#define POWERCC_FABRIC_CHANGE_TEXT_H

#include <ibcc/changes.h>
#include <util/json.h>

/* The same change on several of a port's service levels, or of a switch's ports. */
struct merged_change {
	struct change change;
	struct port_mask indexes; /* empty if the change has no index */
};

/* Has "field", "old", "new", a "text", and any "service_levels" or "switch_ports". Shows no key. */
json_t *describe_change(const struct merged_change *merged, const struct snapshot *held,
			const struct snapshot *wanted);

#endif
