/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The attributes that the plugin writes: how each is compared with the plan, and built from it. */
#ifndef POWERCC_OSM_ATTRIBUTES_H
#define POWERCC_OSM_ATTRIBUTES_H

#include <ibcc/plan.h>

/* All that is wanted of one port. */
struct wanted {
	bool sets_key;
	bool sets_trap;
	bool as_switch;
	bool as_ca; /* a CA, or a switch's enhanced port 0 */
	bool any_control; /* whichever port control the CA has will do */
	bool table_may_be_longer; /* the port's table may have a further block, so read that too */
	u16 trap_lid;
	ib_cong_key_info_t key;
	struct switch_plan sw;
	struct ca_plan ca;
};

struct attribute {
	/* How many blocks, by attribute modifier, are wanted; 0 to leave it alone. */
	unsigned int (*blocks)(const struct wanted *wanted);
	bool (*matches)(const struct wanted *wanted, unsigned int block, const void *data);
	/* @data holds what the port last answered, and gets what to set. */
	void (*build)(const struct wanted *wanted, unsigned int block, void *data);
	ib_net16_t id;
	bool optional; /* a port does congestion control without it */
	bool whole; /* if one block differs, all are set, in order */
};

/* In the order in which they are set. */
#define ATTRIBUTE_COUNT 6
extern const struct attribute attributes[ATTRIBUTE_COUNT];

static inline u32 attribute_bit(ib_net16_t id)
{
	return 1U << cl_ntoh16(id);
}

/* Annex A10's name for any attribute of the class. */
const char *attribute_name(ib_net16_t id);

#endif
