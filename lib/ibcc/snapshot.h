/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A port's writable attributes, as on the wire: what it holds, what it held, or what it should. */
#ifndef POWERCC_IBCC_SNAPSHOT_H
#define POWERCC_IBCC_SNAPSHOT_H

#include "endport.h"
#include "plan.h"

#define PORTS_PER_BLOCK IB_CC_SW_PORT_SETTING_ELEMENTS

/* Credits of 64 bytes in the largest packet: an MTU of 4,096 bytes, and its headers. */
#define PACKET_CREDITS_MAX 66

/* In the order in which they are set. A switch's setting may overwrite those of its ports. */
enum part {
	PART_KEY,
	PART_TRAP,
	PART_SWITCH,
	PART_PORTS,
	PART_CA,
	PART_TABLE,
	PART_COUNT
};

#define PART_BIT(name) (1U << PART_##name)
#define MARKING_PARTS (PART_BIT(SWITCH) | PART_BIT(PORTS))

struct part_kind {
	const char *name; /* the attribute's, in Annex A10 */
	ib_net16_t attribute;
	u16 size;
	u16 blocks_max;
	bool optional; /* a port does congestion control without it */
};

extern const struct part_kind part_kinds[PART_COUNT];

/* What one MAD carries. The bytes beyond its attribute are 0. */
union cc_block {
	u8 bytes[sizeof(ib_cc_tbl_t)];
	ib_cong_key_info_t key;
	ib_class_port_info_t trap;
	ib_sw_cong_setting_t sw;
	ib_sw_port_cong_setting_t ports;
	ib_ca_cong_setting_t ca;
	ib_cc_tbl_t table;
};

/* Owns its blocks, which are by attribute modifier. A zeroed snapshot is empty. */
struct snapshot {
	union cc_block *blocks[PART_COUNT];
	u16 counts[PART_COUNT];
};

/* Replaces a block, or adds the next one. Returns 0 or -ENOMEM. */
int snapshot_put(struct snapshot *snapshot, enum part part, unsigned int number, const void *data);

/* Adds the blocks of @parts that only @from has. Returns how many, or -ENOMEM. */
int snapshot_merge(struct snapshot *snapshot, const struct snapshot *from, unsigned int parts);

/* Leaves it empty. */
void snapshot_free(struct snapshot *snapshot);

/* An order by content, for finding equal snapshots. */
int snapshot_compare(const struct snapshot *left, const struct snapshot *right);

/* NULL if it has no such block. */
static inline const union cc_block *snapshot_block(const struct snapshot *snapshot, enum part part,
						   unsigned int number)
{
	return number < snapshot->counts[part] ? &snapshot->blocks[part][number] : NULL;
}

/* The key that it has, or 0. */
u64 snapshot_key(const struct snapshot *snapshot);

/* The entries up to the table's limit, as far as the snapshot has them. */
unsigned int snapshot_table_length(const struct snapshot *snapshot);
u16 snapshot_table_entry(const struct snapshot *snapshot, unsigned int index);

/* The switch's own marking; all 0 if it has none. */
struct marking snapshot_switch_marking(const struct snapshot *snapshot);

/* A switch port's element, or NULL if it has no valid one and so follows the switch. */
const ib_sw_port_cong_setting_element_t *snapshot_element(const struct snapshot *snapshot,
							  unsigned int port);
struct marking snapshot_port_marking(const struct snapshot *snapshot, unsigned int port);

/* Whether a switch can mark a packet on one of its links. */
bool snapshot_marks(const struct snapshot *snapshot, const struct endport *port);

/* Whether a BECN can slow a CA's flow on one of its service levels. */
bool snapshot_reacts(const struct snapshot *snapshot);

#endif
