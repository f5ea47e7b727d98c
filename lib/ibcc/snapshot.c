// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <stdlib.h>

#include <util/fixed.h>

#include "snapshot.h"
#include "wire.h"

const struct part_kind part_kinds[PART_COUNT] = {
	[PART_KEY] = { "CongestionKeyInfo", IB_MAD_ATTR_CONG_KEY_INFO, sizeof(ib_cong_key_info_t),
		       1, true },
	[PART_TRAP] = { "ClassPortInfo", IB_MAD_ATTR_CLASS_PORT_INFO, sizeof(ib_class_port_info_t),
			1, true },
	[PART_SWITCH] = { "SwitchCongestionSetting", IB_MAD_ATTR_SW_CONG_SETTING,
			  sizeof(ib_sw_cong_setting_t), 1, false },
	[PART_PORTS] = { "SwitchPortCongestionSetting", IB_MAD_ATTR_SW_PORT_CONG_SETTING,
			 sizeof(ib_sw_port_cong_setting_t), (UINT8_MAX + 1) / PORTS_PER_BLOCK,
			 true },
	[PART_CA] = { "CACongestionSetting", IB_MAD_ATTR_CA_CONG_SETTING,
		      sizeof(ib_ca_cong_setting_t), 1, false },
	[PART_TABLE] = { "CongestionControlTable", IB_MAD_ATTR_CC_TBL, sizeof(ib_cc_tbl_t),
			 POWERCC_TABLE_ENTRIES_MAX / TABLE_BLOCK_ENTRIES, false },
};

int snapshot_put(struct snapshot *snapshot, enum part part, unsigned int number, const void *data)
{
	union cc_block *blocks = snapshot->blocks[part];

	if (number >= snapshot->counts[part]) {
		number = snapshot->counts[part];
		blocks = reallocarray(blocks, number + 1, sizeof(*blocks));
		if (!blocks)
			return -ENOMEM;
		snapshot->blocks[part] = blocks;
		snapshot->counts[part]++;
	}
	memset(&blocks[number], 0, sizeof(*blocks));
	memcpy(&blocks[number], data, part_kinds[part].size);
	/* It is a counter, and no setting. */
	if (part == PART_KEY)
		blocks[number].key.violations = 0;
	return 0;
}

int snapshot_merge(struct snapshot *snapshot, const struct snapshot *from, unsigned int parts)
{
	int added = 0;

	for (int part = 0; part < PART_COUNT; part++) {
		for (unsigned int number = snapshot->counts[part];
		     parts >> part & 1 && number < from->counts[part]; number++, added++) {
			if (snapshot_put(snapshot, part, number, &from->blocks[part][number]))
				return -ENOMEM;
		}
	}
	return added;
}

void snapshot_free(struct snapshot *snapshot)
{
	for (int part = 0; part < PART_COUNT; part++)
		free(snapshot->blocks[part]);
	*snapshot = (struct snapshot){};
}

int snapshot_compare(const struct snapshot *left, const struct snapshot *right)
{
	int order = memcmp(left->counts, right->counts, sizeof(left->counts));

	for (int part = 0; part < PART_COUNT; part++) {
		for (unsigned int number = 0; !order && number < left->counts[part]; number++)
			order = memcmp(left->blocks[part][number].bytes,
				       right->blocks[part][number].bytes, part_kinds[part].size);
	}
	return order;
}

u64 snapshot_key(const struct snapshot *snapshot)
{
	const union cc_block *block = snapshot_block(snapshot, PART_KEY, 0);

	return block ? cl_ntoh64(block->key.cc_key) : 0;
}

unsigned int snapshot_table_length(const struct snapshot *snapshot)
{
	const union cc_block *first = snapshot_block(snapshot, PART_TABLE, 0);

	if (!first)
		return 0;
	return powercc_min(cl_ntoh16(first->table.ccti_limit) + 1,
			   (u64)snapshot->counts[PART_TABLE] * TABLE_BLOCK_ENTRIES);
}

u16 snapshot_table_entry(const struct snapshot *snapshot, unsigned int index)
{
	const ib_cc_tbl_t *table = &snapshot->blocks[PART_TABLE][index / TABLE_BLOCK_ENTRIES].table;

	return cl_ntoh16(table->entry_list[index % TABLE_BLOCK_ENTRIES].shift_multiplier);
}

struct marking snapshot_switch_marking(const struct snapshot *snapshot)
{
	const union cc_block *block = snapshot_block(snapshot, PART_SWITCH, 0);

	if (!block)
		return (struct marking){};
	return (struct marking){
		.rate = cl_ntoh16(block->sw.marking_rate),
		.threshold = block->sw.threshold_resv >> 4,
		.packet_size = block->sw.packet_size,
	};
}

const ib_sw_port_cong_setting_element_t *snapshot_element(const struct snapshot *snapshot,
							  unsigned int port)
{
	const union cc_block *block = snapshot_block(snapshot, PART_PORTS, port / PORTS_PER_BLOCK);
	const ib_sw_port_cong_setting_element_t *element =
		block ? &block->ports.block[port % PORTS_PER_BLOCK] : NULL;

	return element && element->valid_ctrl_type_res_threshold & ELEMENT_VALID ? element : NULL;
}

struct marking snapshot_port_marking(const struct snapshot *snapshot, unsigned int port)
{
	const ib_sw_port_cong_setting_element_t *element = snapshot_element(snapshot, port);

	if (!element)
		return snapshot_switch_marking(snapshot);
	return (struct marking){
		.rate = cl_ntoh16(element->cong_param),
		.threshold = element->valid_ctrl_type_res_threshold & THRESHOLD_MAX,
		.packet_size = element->packet_size,
	};
}

bool snapshot_marks(const struct snapshot *snapshot, const struct endport *port)
{
	for (unsigned int number = 1; number <= port->last_port; number++) {
		struct marking marking = snapshot_port_marking(snapshot, number);

		if (port->links[number].rate_bps && marking.threshold &&
		    marking.packet_size <= PACKET_CREDITS_MAX)
			return true;
	}
	return false;
}

bool snapshot_reacts(const struct snapshot *snapshot)
{
	const union cc_block *block = snapshot_block(snapshot, PART_CA, 0);
	unsigned int length = snapshot_table_length(snapshot);
	bool increases = false, delays = false;

	for (int sl = 0; block && sl < SL_COUNT; sl++)
		increases |= block->ca.entry_list[sl].ccti_increase != 0;
	for (unsigned int index = 0; index < length && !delays; index++)
		delays = entry_multiplier(snapshot_table_entry(snapshot, index));
	return increases && delays;
}
