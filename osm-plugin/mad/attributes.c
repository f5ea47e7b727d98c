// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ibcc/wire.h>
#include <util/fixed.h>

#include "attributes.h"

#define PORTS_PER_BLOCK IB_CC_SW_PORT_SETTING_ELEMENTS

static unsigned int key_blocks(const struct wanted *wanted)
{
	return wanted->sets_key;
}

static bool key_matches(const struct wanted *wanted, unsigned int block __attribute__((unused)),
			const void *data)
{
	const ib_cong_key_info_t *info = data;

	return info->cc_key == wanted->key.cc_key &&
	       (info->protect_bit & KEY_PROTECTED) == wanted->key.protect_bit &&
	       info->lease_period == wanted->key.lease_period;
}

static void key_build(const struct wanted *wanted, unsigned int block __attribute__((unused)),
		      void *data)
{
	ib_cong_key_info_t *info = data;
	ib_net16_t violations = info->violations;

	*info = wanted->key;
	info->violations = violations;
}

static unsigned int trap_blocks(const struct wanted *wanted)
{
	return wanted->sets_trap;
}

static void trap_build(const struct wanted *wanted, unsigned int block __attribute__((unused)),
		       void *data)
{
	ib_class_port_info_t *info = data;

	info->trap_gid = (ib_gid_t){};
	info->trap_tc_sl_fl = 0;
	info->trap_lid = cl_hton16(wanted->trap_lid);
	info->trap_pkey = wanted->trap_lid ? IB_DEFAULT_PKEY : 0;
	info->trap_hop_qp = wanted->trap_lid ? IB_QP1 : 0;
	info->trap_qkey = wanted->trap_lid ? IB_QP1_WELL_KNOWN_Q_KEY : 0;
}

static bool trap_matches(const struct wanted *wanted, unsigned int block __attribute__((unused)),
			 const void *data)
{
	return ((const ib_class_port_info_t *)data)->trap_lid == cl_hton16(wanted->trap_lid);
}

static unsigned int switch_blocks(const struct wanted *wanted)
{
	return wanted->as_switch;
}

/* A switch need not keep the bits of ports that it does not have. */
static bool masks_match(const struct switch_plan *plan, const u8 *wanted, const u8 *actual)
{
	for (unsigned int port = plan->first_port; port <= plan->last_port; port++) {
		if (port_mask_has(wanted, port) != port_mask_has(actual, port))
			return false;
	}
	return true;
}

/* The control map says which fields a Set is about. It is not compared. */
static bool switch_matches(const struct wanted *wanted, unsigned int block __attribute__((unused)),
			   const void *data)
{
	const ib_sw_cong_setting_t *plan = &wanted->sw.setting, *actual = data;

	return masks_match(&wanted->sw, plan->victim_mask, actual->victim_mask) &&
	       masks_match(&wanted->sw, plan->credit_mask, actual->credit_mask) &&
	       (actual->threshold_resv & 0xf0) == plan->threshold_resv &&
	       actual->packet_size == plan->packet_size &&
	       (actual->cs_threshold_resv & CL_HTON16(0xf000)) == plan->cs_threshold_resv &&
	       actual->cs_return_delay == plan->cs_return_delay &&
	       actual->marking_rate == plan->marking_rate;
}

static void switch_build(const struct wanted *wanted, unsigned int block __attribute__((unused)),
			 void *data)
{
	*(ib_sw_cong_setting_t *)data = wanted->sw.setting;
}

static unsigned int ports_blocks(const struct wanted *wanted)
{
	return wanted->as_switch ? wanted->sw.last_port / PORTS_PER_BLOCK + 1 : 0;
}

static bool has_port(const struct switch_plan *plan, unsigned int port)
{
	return port >= plan->first_port && port <= plan->last_port;
}

static bool element_matches(const struct switch_plan *plan, unsigned int port,
			    const ib_sw_port_cong_setting_element_t *element)
{
	u8 flags = element->valid_ctrl_type_res_threshold;
	const struct marking *wanted = &plan->ports[port];
	struct marking actual = plan->marking;

	/* A port with no valid element follows the switch's setting. */
	if (flags & ELEMENT_VALID) {
		if (flags & ELEMENT_CREDIT_STARVATION)
			return false;
		actual = (struct marking){ cl_ntoh16(element->cong_param), flags & THRESHOLD_MAX,
					   element->packet_size };
	}
	return actual.rate == wanted->rate && actual.threshold == wanted->threshold &&
	       actual.packet_size == wanted->packet_size;
}

static bool ports_match(const struct wanted *wanted, unsigned int block, const void *data)
{
	const ib_sw_port_cong_setting_t *setting = data;

	for (unsigned int i = 0; i < PORTS_PER_BLOCK; i++) {
		unsigned int port = block * PORTS_PER_BLOCK + i;

		if (has_port(&wanted->sw, port) &&
		    !element_matches(&wanted->sw, port, &setting->block[i]))
			return false;
	}
	return true;
}

static void ports_build(const struct wanted *wanted, unsigned int block, void *data)
{
	ib_sw_port_cong_setting_t *setting = data;

	*setting = (ib_sw_port_cong_setting_t){};
	for (unsigned int i = 0; i < PORTS_PER_BLOCK; i++) {
		unsigned int port = block * PORTS_PER_BLOCK + i;
		const struct marking *marking = &wanted->sw.ports[port];

		if (has_port(&wanted->sw, port))
			setting->block[i] = (ib_sw_port_cong_setting_element_t){
				ELEMENT_VALID | marking->threshold, marking->packet_size,
				cl_hton16(marking->rate)
			};
	}
}

static unsigned int ca_blocks(const struct wanted *wanted)
{
	return wanted->as_ca;
}

static u16 differing_sls(const ib_ca_cong_setting_t *plan, const ib_ca_cong_setting_t *actual)
{
	u16 sls = 0;

	for (int sl = 0; sl < SL_COUNT; sl++) {
		if (memcmp(&plan->entry_list[sl], &actual->entry_list[sl],
			   offsetof(ib_ca_cong_entry_t, resv0)) != 0)
			sls |= 1U << sl;
	}
	return sls;
}

static bool ca_matches(const struct wanted *wanted, unsigned int block __attribute__((unused)),
		       const void *data)
{
	const ib_ca_cong_setting_t *plan = &wanted->ca.setting, *actual = data;

	return !differing_sls(plan, actual) &&
	       (wanted->any_control || (actual->port_control & CL_HTON16(1)) == plan->port_control);
}

/* A Set changes only the service levels in its control map, so those to clear must be in it. */
static void ca_build(const struct wanted *wanted, unsigned int block __attribute__((unused)),
		     void *data)
{
	ib_ca_cong_setting_t *setting = data;
	u16 differing = differing_sls(&wanted->ca.setting, setting);

	*setting = wanted->ca.setting;
	setting->control_map |= cl_hton16(differing);
}

static unsigned int table_blocks(const struct wanted *wanted)
{
	return wanted->as_ca ? (wanted->ca.table.entries - 1) / TABLE_BLOCK_ENTRIES + 1 : 0;
}

/* The table's last index within @block. */
static unsigned int limit_in(const struct table *table, unsigned int block)
{
	return powercc_min(table->entries, (block + 1ULL) * TABLE_BLOCK_ENTRIES) - 1;
}

/* A port reports either the whole table's limit or the block's. */
static bool table_matches(const struct wanted *wanted, unsigned int block, const void *data)
{
	const struct table *table = &wanted->ca.table;
	unsigned int first = block * TABLE_BLOCK_ENTRIES, last = limit_in(table, block);
	const ib_cc_tbl_t *actual = data;
	unsigned int limit = cl_ntoh16(actual->ccti_limit);

	/* For a rollback, a shorter table without delays will do, as a new port has. */
	if (wanted->ca.off && limit < last)
		last = limit;
	for (unsigned int i = first; i <= last; i++) {
		if (cl_ntoh16(actual->entry_list[i - first].shift_multiplier) != table_at(table, i))
			return false;
	}
	return limit == last || limit == table->entries - 1;
}

/* qib needs the limit inside the block. It then never covers entries that are not written yet. */
static void table_build(const struct wanted *wanted, unsigned int block, void *data)
{
	const struct table *table = &wanted->ca.table;
	unsigned int first = block * TABLE_BLOCK_ENTRIES, last = limit_in(table, block);
	ib_cc_tbl_t *result = data;

	*result = (ib_cc_tbl_t){ .ccti_limit = cl_hton16(last) };
	for (unsigned int i = first; i <= last; i++)
		result->entry_list[i - first].shift_multiplier = cl_hton16(table_at(table, i));
}

/*
 * A switch's setting may overwrite those of its ports, so it comes before them. The table comes
 * last, because qib puts a CA's setting into force only with a table.
 */
const struct attribute attributes[ATTRIBUTE_COUNT] = {
	{ key_blocks, key_matches, key_build, IB_MAD_ATTR_CONG_KEY_INFO, .optional = true },
	{ trap_blocks, trap_matches, trap_build, IB_MAD_ATTR_CLASS_PORT_INFO, .optional = true },
	{ switch_blocks, switch_matches, switch_build, .id = IB_MAD_ATTR_SW_CONG_SETTING },
	{ ports_blocks, ports_match, ports_build, IB_MAD_ATTR_SW_PORT_CONG_SETTING,
	  .optional = true },
	{ ca_blocks, ca_matches, ca_build, .id = IB_MAD_ATTR_CA_CONG_SETTING },
	{ table_blocks, table_matches, table_build, IB_MAD_ATTR_CC_TBL, .whole = true },
};

const char *attribute_name(ib_net16_t id)
{
	switch (id) {
	case IB_MAD_ATTR_CLASS_PORT_INFO:
		return "ClassPortInfo";
	case IB_MAD_ATTR_CONG_INFO:
		return "CongestionInfo";
	case IB_MAD_ATTR_CONG_KEY_INFO:
		return "CongestionKeyInfo";
	case IB_MAD_ATTR_CONG_LOG:
		return "CongestionLog";
	case IB_MAD_ATTR_SW_CONG_SETTING:
		return "SwitchCongestionSetting";
	case IB_MAD_ATTR_SW_PORT_CONG_SETTING:
		return "SwitchPortCongestionSetting";
	case IB_MAD_ATTR_CA_CONG_SETTING:
		return "CACongestionSetting";
	case IB_MAD_ATTR_CC_TBL:
		return "CongestionControlTable";
	case IB_MAD_ATTR_TIME_STAMP:
		return "TimeStamp";
	default:
		return "an unknown attribute";
	}
}
