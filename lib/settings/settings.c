// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "settings.h"

const struct powercc_setting powercc_settings[] = { POWERCC_SETTINGS(POWERCC_SETTING_ENTRY) };

u64 powercc_setting_max(const struct powercc_setting *setting)
{
	u64 last = 0;

	if (!setting->words[0])
		return setting->max;
	while (setting->words[last + 1])
		last++;
	return last;
}

int powercc_setting_parse(const struct powercc_setting *setting, const char *text, u64 *value)
{
	int err;

	if (setting->words[0]) {
		for (*value = 0; setting->words[*value]; (*value)++) {
			if (!strcasecmp(text, setting->words[*value]))
				return 0;
		}
		return -EINVAL;
	}

	err = powercc_parse_number(text, setting->unit, value);
	if (err)
		return err;
	return *value < setting->min || *value > setting->max ? -ERANGE : 0;
}

int powercc_choose(struct powercc_choices *choices, enum powercc_setting_id id, const char *text)
{
	bool given = strcasecmp(text, "default") != 0;
	u64 value = 0;
	int err;

	if (given) {
		err = powercc_setting_parse(&powercc_settings[id], text, &value);
		if (err)
			return err;
	}
	choices->values.by_id[id] = value;
	choices->given[id] = given;
	return 0;
}

bool powercc_profile_ignores(u64 profile, enum powercc_setting_id id)
{
	switch (id) {
	case POWERCC_SETTING_beta_bps:
	case POWERCC_SETTING_gamma_permille:
	case POWERCC_SETTING_target_permille:
	case POWERCC_SETTING_base_rtt_ns:
	case POWERCC_SETTING_fast_react:
	case POWERCC_SETTING_window:
		return profile == POWERCC_PROFILE_ADAPTIVE;
	case POWERCC_SETTING_weight:
		return profile != POWERCC_PROFILE_ADAPTIVE;
	default:
		return false;
	}
}

void powercc_profile_defaults(struct powercc_params *params, u64 profile, u64 line_rate_bps)
{
	*params = (struct powercc_params){
		.enable = true,
		.profile = profile,
		.line_rate_bps = line_rate_bps,
		/* The published laws only ever lower the base RTT, so it has to start high. */
		.base_rtt_ns = POWERCC_RTT_MAX_NS,
		.fast_react = true,
		.window = POWERCC_WINDOW_VARIABLE,
		.weight = 1,
	};

	switch (profile) {
	case POWERCC_PROFILE_ORIGINAL:
		params->min_rate_bps = 100000000;
		params->start_rate_bps = line_rate_bps;
		params->beta_bps = 150000000;
		params->gamma_permille = 700;
		params->target_permille = 1050;
		break;
	case POWERCC_PROFILE_EVOLVED:
		params->min_rate_bps = 100000000;
		params->start_rate_bps = powercc_mul_div(line_rate_bps, 1, 10);
		params->beta_bps = 250000000;
		params->gamma_permille = 800;
		params->target_permille = 1030;
		params->ecn_floor_permille = 2000;
		break;
	default:
		params->min_rate_bps = POWERCC_RATE_MIN_BPS;
		params->start_rate_bps = line_rate_bps;
		/* adaptive ignores these two, but each setting needs a value in its range. */
		params->gamma_permille = 600;
		params->target_permille = 1000;
		params->ecn_floor_permille = 2000;
		break;
	}
}

bool powercc_resolve(struct powercc_params *params, const struct powercc_choices *choices,
		     u64 link_bps)
{
	u64 line = powercc_clamp(link_bps, POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS);

	if (choices->given[POWERCC_SETTING_line_rate_bps])
		line = choices->values.line_rate_bps;

	powercc_profile_defaults(params, choices->values.profile, line);
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (choices->given[id])
			params->by_id[id] = choices->values.by_id[id];
	}
	params->min_rate_bps = powercc_min(params->min_rate_bps, line);
	params->start_rate_bps = powercc_clamp(params->start_rate_bps, params->min_rate_bps, line);

	return choices->values.min_rate_bps <= line;
}
