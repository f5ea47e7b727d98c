// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ibcc/wire.h>
#include <util/fixed.h>

#include "attributes.h"

/* Only the trap's fields can be set. */
static void build_trap(union cc_block *block, const union cc_block *held)
{
	if (held)
		memcpy(block, held, offsetof(ib_class_port_info_t, trap_gid));
}

static void build_switch(union cc_block *block, const struct target *target)
{
	u32 map = SWITCH_CONTROLS_ALL;

	if (!target->abilities.credit_starvation)
		map &= ~SWITCH_CONTROLS_STARVATION;
	block->sw.control_map = cl_hton32(map);
}

/* A switch may skip an element that is not valid, so such a port gets the switch's values. */
static void build_ports(union cc_block *block, const struct target *target, unsigned int number)
{
	struct marking marking = snapshot_switch_marking(&target->wanted);

	for (unsigned int i = 0; i < PORTS_PER_BLOCK; i++) {
		unsigned int port = number * PORTS_PER_BLOCK + i;

		if (port >= target->first_port && port <= target->last_port &&
		    !snapshot_element(&target->wanted, port))
			block->ports.block[i] = (ib_sw_port_cong_setting_element_t){
				ELEMENT_VALID | marking.threshold, marking.packet_size,
				cl_hton16(marking.rate)
			};
	}
}

/* A Set changes only the service levels in its control map, so all that differ must be in it. */
static void build_ca(union cc_block *block, const union cc_block *held)
{
	for (int sl = 0; held && sl < SL_COUNT; sl++) {
		if (memcmp(&block->ca.entry_list[sl], &held->ca.entry_list[sl],
			   offsetof(ib_ca_cong_entry_t, resv0)) != 0)
			block->ca.control_map |= cl_hton16(1U << sl);
	}
}

/* As ibccconfig does it. The limit then never covers entries that are not written yet. */
static void build_table(union cc_block *block, const struct target *target, unsigned int number)
{
	block->table.ccti_limit = cl_hton16(powercc_min(snapshot_table_length(&target->wanted),
							(number + 1ULL) * TABLE_BLOCK_ENTRIES) -
					    1);
}

union cc_block attribute_build(const struct snapshot *held, const struct target *target,
			       enum part part, unsigned int number)
{
	union cc_block block = target->wanted.blocks[part][number];

	if (part == PART_TRAP)
		build_trap(&block, snapshot_block(held, part, 0));
	else if (part == PART_SWITCH)
		build_switch(&block, target);
	else if (part == PART_PORTS)
		build_ports(&block, target, number);
	else if (part == PART_CA)
		build_ca(&block, snapshot_block(held, part, 0));
	else if (part == PART_TABLE)
		build_table(&block, target, number);
	return block;
}

const char *attribute_name(ib_net16_t id)
{
	for (int part = 0; part < PART_COUNT; part++) {
		if (part_kinds[part].attribute == id)
			return part_kinds[part].name;
	}
	switch (id) {
	case IB_MAD_ATTR_CONG_INFO:
		return "CongestionInfo";
	case IB_MAD_ATTR_CONG_LOG:
		return "CongestionLog";
	case IB_MAD_ATTR_TIME_STAMP:
		return "TimeStamp";
	default:
		return "an unknown attribute";
	}
}
