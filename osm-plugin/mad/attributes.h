/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The attributes of the class: their names, and the data of a Set. */
#ifndef POWERCC_OSM_ATTRIBUTES_H
#define POWERCC_OSM_ATTRIBUTES_H

#include <ibcc/changes.h>

/* The data that makes a port which holds @held take one block of its target. */
union cc_block attribute_build(const struct snapshot *held, const struct target *target,
			       enum part part, unsigned int number);

static inline u32 attribute_bit(ib_net16_t id)
{
	return 1U << cl_ntoh16(id);
}

/* Annex A10's name for any attribute of the class. */
const char *attribute_name(ib_net16_t id);

#endif
