/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The one table of settings, and the profiles that give them their defaults. sysfs, netlink, the
 * module's parameters and the command's options are all made from it.
 */
#ifndef POWERCC_SETTINGS_H
#define POWERCC_SETTINGS_H

#include <powercc/fixed.h>
#include <powercc/limits.h>
#include <powercc/units.h>
#include <uapi/powercc_netlink.h>

#define POWERCC_NUMBER(kind, low, high) .unit = POWERCC_UNIT_##kind, .min = (low), .max = (high)
#define POWERCC_RATE_FROM(low) POWERCC_NUMBER(RATE, low, POWERCC_RATE_MAX_BPS)
#define POWERCC_WORDS(...) .words = { __VA_ARGS__ }
#define POWERCC_PROFILE_WORDS POWERCC_WORDS("adaptive", "original", "evolved")

/* X(name, values, description), in the order of the netlink attributes. */
#define POWERCC_SETTINGS(X)                                                                        \
	X(enable, POWERCC_WORDS("0", "1"), "whether QPs are paced")                                \
	X(profile, POWERCC_PROFILE_WORDS, "the law and its defaults")                              \
	X(line_rate_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the highest rate of a QP")      \
	X(min_rate_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the lowest rate of a QP")        \
	X(start_rate_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the rate of a new QP")         \
	X(beta_bps, POWERCC_RATE_FROM(0), "the fixed additive step")                               \
	X(gamma_permille, POWERCC_NUMBER(NONE, 1, POWERCC_PERMILLE), "the weight of a new rate")   \
	X(target_permille, POWERCC_NUMBER(NONE, POWERCC_PERMILLE, POWERCC_POWER_MAX_PERMILLE),     \
	  "the target RTT over the base RTT")                                                      \
	X(ecn_floor_permille, POWERCC_NUMBER(NONE, 0, POWERCC_POWER_MAX_PERMILLE),                 \
	  "the least power of an ACK that reports congestion")                                     \
	X(base_rtt_ns, POWERCC_NUMBER(TIME, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS),               \
	  "a new QP's guess at its base RTT")                                                      \
	X(fast_react, POWERCC_WORDS("0", "1"), "whether every ACK moves the rate, or one a round") \
	X(window, POWERCC_WORDS("variable", "fixed"), "whether the window follows the rate")       \
	X(observe_only, POWERCC_WORDS("0", "1"), "whether QPs are only measured, and never held")  \
	X(ecn, POWERCC_WORDS("0", "1"), "whether packets are sent as ECT, and CE is answered")     \
	X(rtt_floor_ns, POWERCC_NUMBER(TIME, 0, POWERCC_RTT_MAX_NS), "a shorter RTT counts as this")

#define POWERCC_SETTING_ID(name, values, description) POWERCC_SETTING_##name,
#define POWERCC_SETTING_FIELD(name, values, description) u64 name;
#define POWERCC_SETTING_ENTRY(key, values, text) { .name = #key, .description = (text), values },

enum powercc_setting_id {
	POWERCC_SETTINGS(POWERCC_SETTING_ID) POWERCC_SETTING_COUNT
};

/* A value for every setting, by name or by id. */
struct powercc_params {
	union {
		struct {
			POWERCC_SETTINGS(POWERCC_SETTING_FIELD)
		};
		u64 by_id[POWERCC_SETTING_COUNT];
	};
};

/* What a user chose. All zeroes leaves everything at its default. */
struct powercc_choices {
	struct powercc_params values;
	bool given[POWERCC_SETTING_COUNT];
};

/* A setting is a number within a range or, if it has words, the index of one of them. */
struct powercc_setting {
	const char *name;
	const char *description;
	const char *words[4];
	enum powercc_unit unit;
	u64 min;
	u64 max;
};

static const struct powercc_setting powercc_settings[] = { POWERCC_SETTINGS(
	POWERCC_SETTING_ENTRY) };

/* The lowest is @setting->min, for words too. */
static inline u64 powercc_setting_max(const struct powercc_setting *setting)
{
	u64 last = 0;

	if (!setting->words[0])
		return setting->max;
	while (setting->words[last + 1])
		last++;
	return last;
}

static inline int powercc_setting_parse(const struct powercc_setting *setting, const char *text,
					u64 *value)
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

/* Takes a value, or the word "default". On -EINVAL or -ERANGE nothing has changed. */
static inline int powercc_choose(struct powercc_choices *choices, enum powercc_setting_id id,
				 const char *text)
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

/* Told how long a path can be, adaptive sends before it has heard from its peer. */
static inline bool powercc_starts_blind(const struct powercc_params *params)
{
	return params->profile == POWERCC_PROFILE_ADAPTIVE &&
	       params->base_rtt_ns < POWERCC_RTT_MAX_NS;
}

static inline void powercc_profile_defaults(struct powercc_params *params, u64 profile,
					    u64 line_rate_bps)
{
	*params = (struct powercc_params){
		.enable = true,
		.profile = profile,
		.line_rate_bps = line_rate_bps,
		/* The published laws only ever lower the guess, so it must not be too low. */
		.base_rtt_ns = POWERCC_RTT_MAX_NS,
		.fast_react = true,
		.window = POWERCC_WINDOW_VARIABLE,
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
		params->start_rate_bps = POWERCC_RATE_MIN_BPS;
		params->gamma_permille = 600;
		params->target_permille = 1020;
		params->ecn_floor_permille = 2000;
		break;
	}
}

/*
 * Lays the choices over their profile's defaults. The result is always usable, since a link may
 * slow down at any time. Returns false if a chosen minimum rate had to give way to the line rate.
 */
static inline bool powercc_resolve(struct powercc_params *params,
				   const struct powercc_choices *choices, u64 link_bps)
{
	u64 line = powercc_clamp(link_bps, POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS);

	if (choices->given[POWERCC_SETTING_line_rate_bps])
		line = choices->values.line_rate_bps;

	powercc_profile_defaults(params, choices->values.profile, line);
	for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
		if (choices->given[id])
			params->by_id[id] = choices->values.by_id[id];
	}
	if (powercc_starts_blind(params) && !choices->given[POWERCC_SETTING_start_rate_bps])
		params->start_rate_bps = line;
	params->min_rate_bps = powercc_min(params->min_rate_bps, line);
	params->start_rate_bps = powercc_clamp(params->start_rate_bps, params->min_rate_bps, line);

	return choices->values.min_rate_bps <= line;
}

#endif
