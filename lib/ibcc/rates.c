// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <iba/ib_types.h>

#include <settings/units.h>

#include "rates.h"

#define BPS_PER_MBPS 1000000ULL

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
	[IB_PATH_RECORD_RATE_400_GBS] = { 400000, NULL },
	[IB_PATH_RECORD_RATE_600_GBS] = { 600000, NULL },
};

u64 rate_from_code(u8 code)
{
	if (code >= ARRAY_SIZE(rates) || !rates[code].mbps)
		code = IB_PATH_RECORD_RATE_2_5_GBS;
	return rates[code].mbps * BPS_PER_MBPS;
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
