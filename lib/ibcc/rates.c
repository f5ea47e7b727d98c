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

u64 rate_of_link(const ib_port_info_t *port, const ib_port_info_t *capable)
{
	bool extended = capable->capability_mask & IB_PORT_CAP_HAS_EXT_SPEEDS;
	bool extended_2 = extended && capable->capability_mask & IB_PORT_CAP_HAS_CAP_MASK2 &&
			  capable->capability_mask2 & CAP2_HAS_EXT_SPEEDS_2;

	if (extended_2 && (((const u8 *)port)[SPEED_EXT_2_OFFSET] >> 5 & 3) == SPEED_EXT_2_XDR)
		return lanes_of(port) * XDR_LANE_BPS;
	if (extended && ib_port_info_get_link_speed_ext_active(port) == SPEED_EXT_NDR)
		return lanes_of(port) * NDR_LANE_BPS;
	return rate_from_code(ib_port_info_compute_rate(port, extended));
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
