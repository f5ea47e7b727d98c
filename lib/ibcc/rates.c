// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <settings/units.h>

#include "rates.h"

#define BPS_PER_MBPS 1000000ULL

/* OpenSM's headers know NDR only from 3.3.24 on, and XDR not at all. These follow rdma-core. */
#define RATE_800_GBS 23
#define RATE_1200_GBS 24
#define RATE_1600_GBS 25
#define SPEED_EXT_NDR 8
#define SPEED_EXT_2_XDR 1
#define SPEED_EXT_2_OFFSET 56
#define CAP2_HAS_EXT_SPEEDS_2 CL_HTON16(0x0800)
#define CAP2_HAS_NDR CL_HTON16(0x0400)
#define CAP2_HAS_XDR CL_HTON16(0x1000)
#define FDR_LANE_BPS (14000 * BPS_PER_MBPS)
#define HDR_LANE_BPS (50000 * BPS_PER_MBPS)
#define NDR_LANE_BPS (100000 * BPS_PER_MBPS)
#define XDR_LANE_BPS (200000 * BPS_PER_MBPS)

static const struct {
	u32 mbps;
	const char *name_at_4x;
} rates[] = {
	[IB_PATH_RECORD_RATE_2_5_GBS] = { 2500, NULL },
	[IB_PATH_RECORD_RATE_5_GBS] = { 5000, NULL },
	[IB_PATH_RECORD_RATE_10_GBS] = { 10000, "SDR" },
	[IB_PATH_RECORD_RATE_14_GBS] = { 14000, NULL },
	[IB_PATH_RECORD_RATE_20_GBS] = { 20000, "DDR" },
	[IB_PATH_RECORD_RATE_25_GBS] = { 25000, NULL },
	[IB_PATH_RECORD_RATE_28_GBS] = { 28000, NULL },
	[IB_PATH_RECORD_RATE_30_GBS] = { 30000, NULL },
	[IB_PATH_RECORD_RATE_40_GBS] = { 40000, "QDR" },
	[IB_PATH_RECORD_RATE_50_GBS] = { 50000, NULL },
	[IB_PATH_RECORD_RATE_56_GBS] = { 56000, "FDR" },
	[IB_PATH_RECORD_RATE_60_GBS] = { 60000, NULL },
	[IB_PATH_RECORD_RATE_80_GBS] = { 80000, NULL },
	[IB_PATH_RECORD_RATE_100_GBS] = { 100000, "EDR" },
	[IB_PATH_RECORD_RATE_112_GBS] = { 112000, NULL },
	[IB_PATH_RECORD_RATE_120_GBS] = { 120000, NULL },
	[IB_PATH_RECORD_RATE_168_GBS] = { 168000, NULL },
	[IB_PATH_RECORD_RATE_200_GBS] = { 200000, "HDR" },
	[IB_PATH_RECORD_RATE_300_GBS] = { 300000, NULL },
	[IB_PATH_RECORD_RATE_400_GBS] = { 400000, "NDR" },
	[IB_PATH_RECORD_RATE_600_GBS] = { 600000, NULL },
	[RATE_800_GBS] = { 800000, "XDR" },
	[RATE_1200_GBS] = { 1200000, NULL },
	[RATE_1600_GBS] = { 1600000, NULL },
};

u64 rate_from_code(u8 code)
{
	if (code >= ARRAY_SIZE(rates) || !rates[code].mbps)
		code = IB_PATH_RECORD_RATE_2_5_GBS;
	return rates[code].mbps * BPS_PER_MBPS;
}

static unsigned int lanes_of(const ib_port_info_t *port)
{
	switch (port->link_width_active) {
	case IB_LINK_WIDTH_ACTIVE_2X:
		return 2;
	case IB_LINK_WIDTH_ACTIVE_4X:
		return 4;
	case IB_LINK_WIDTH_ACTIVE_8X:
		return 8;
	case IB_LINK_WIDTH_ACTIVE_12X:
		return 12;
	default:
		return 1;
	}
}

static bool has_extended_speeds(struct link_end end)
{
	return end.capable->capability_mask & IB_PORT_CAP_HAS_EXT_SPEEDS;
}

static ib_net16_t capabilities_2(struct link_end end)
{
	if (!(end.capable->capability_mask & IB_PORT_CAP_HAS_CAP_MASK2))
		return 0;
	return end.capable->capability_mask2;
}

/* The rate if @end reports FDR or a later speed, or 0. */
static u64 extended_rate(struct link_end end)
{
	u8 active = ib_port_info_get_link_speed_ext_active(end.port);

	if (!has_extended_speeds(end))
		return 0;
	if (capabilities_2(end) & CAP2_HAS_EXT_SPEEDS_2 &&
	    (((const u8 *)end.port)[SPEED_EXT_2_OFFSET] >> 5 & 3) == SPEED_EXT_2_XDR)
		return lanes_of(end.port) * XDR_LANE_BPS;
	if (active == SPEED_EXT_NDR)
		return lanes_of(end.port) * NDR_LANE_BPS;
	return active ? rate_from_code(ib_port_info_compute_rate(end.port, true)) : 0;
}

/*
 * OpenSM 3.3.24 and older ask for PortInfo without saying that they know extended speeds, and a
 * port may then answer with no speed, or with QDR. Only with NDR hardware is that far more likely
 * than a link that does run at QDR.
 */
static bool hide_speed(struct link_end near, struct link_end far)
{
	u8 active = ib_port_info_get_link_speed_active(near.port);
	bool has_ndr = (capabilities_2(near) | capabilities_2(far)) & CAP2_HAS_NDR;

	return has_extended_speeds(near) && has_extended_speeds(far) &&
	       (!active || (active == IB_LINK_SPEED_ACTIVE_10 && has_ndr));
}

/* No capability bit tells EDR from FDR. */
static u64 best_lane_rate(ib_net16_t capabilities)
{
	if (capabilities & CAP2_HAS_XDR)
		return XDR_LANE_BPS;
	if (capabilities & CAP2_HAS_NDR)
		return NDR_LANE_BPS;
	return capabilities & IB_PORT_CAP2_IS_LINK_SPEED_HDR_SUPPORTED ? HDR_LANE_BPS :
									 FDR_LANE_BPS;
}

u64 rate_of_link(struct link_end near, struct link_end far, bool *assumed)
{
	u64 reported = extended_rate(near) ?: extended_rate(far);

	if (reported)
		return reported;
	if (!hide_speed(near, far))
		return rate_from_code(ib_port_info_compute_rate(near.port, false));
	*assumed = true;
	return lanes_of(near.port) * best_lane_rate(capabilities_2(near) & capabilities_2(far));
}

u64 rate_from_text(const char *text)
{
	u64 typed;

	if (powercc_parse_number(text, POWERCC_UNIT_RATE, &typed))
		typed = 0;
	for (size_t code = 0; code < ARRAY_SIZE(rates); code++) {
		const char *name = rates[code].name_at_4x;
		u64 bps = rates[code].mbps * BPS_PER_MBPS;

		if (bps && (bps == typed || (name && !strcasecmp(text, name))))
			return bps;
	}
	return 0;
}
