/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The one table of settings, and the profiles that give them their defaults. sysfs, netlink, the
 * module's parameters and the command's options are all made from it.
 */
#ifndef POWERCC_SETTINGS_H
#define POWERCC_SETTINGS_H

#include <uapi/powercc_netlink.h>
#include <util/fixed.h>

#include "units.h"

/* The arithmetic is laid out for these ranges. A measured RTT is clamped to its range. */
#define POWERCC_RATE_MIN_BPS 100000ULL
#define POWERCC_RATE_MAX_BPS 800000000000ULL
#define POWERCC_RTT_MIN_NS (1ULL * NSEC_PER_USEC)
#define POWERCC_RTT_MAX_NS (1ULL * NSEC_PER_SEC)

/* A power of 100 already cuts a rate as far as gamma lets it; more is a typing error. */
#define POWERCC_POWER_MAX_PERMILLE 100000

/* Each doubling of a weight lengthens the queue that its sender keeps. */
#define POWERCC_WEIGHT_MAX 16

#define POWERCC_NUMBER(kind, low, high) .unit = POWERCC_UNIT_##kind, .min = (low), .max = (high)
#define POWERCC_RATE_FROM(low) POWERCC_NUMBER(RATE, low, POWERCC_RATE_MAX_BPS)
#define POWERCC_WORDS(...) .words = { __VA_ARGS__ }
#define POWERCC_PROFILE_WORDS POWERCC_WORDS("adaptive", "original", "evolved")
#define POWERCC_WEIGHTS POWERCC_NUMBER(NONE, 1, POWERCC_WEIGHT_MAX)

/* X(name, values, description), in the order of the netlink attributes. */
#define POWERCC_SETTINGS(X)                                                                       \
	X(enable, POWERCC_WORDS("0", "1"), "whether QPs are paced")                               \
	X(profile, POWERCC_PROFILE_WORDS, "the law and its defaults")                             \
	X(line_rate_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the highest rate of a QP")     \
	X(min_rate_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the lowest rate of a QP")       \
	X(start_rate_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the rate of a new QP")        \
	X(beta_bps, POWERCC_RATE_FROM(0), "the fixed additive step")                              \
	X(gamma_permille, POWERCC_NUMBER(NONE, 1, POWERCC_PERMILLE),                              \
	  "how far a rate moves at once")                                                         \
	X(target_permille, POWERCC_NUMBER(NONE, POWERCC_PERMILLE, POWERCC_POWER_MAX_PERMILLE),    \
	  "the target RTT over the base RTT")                                                     \
	X(ecn_floor_permille, POWERCC_NUMBER(NONE, 0, POWERCC_POWER_MAX_PERMILLE),                \
	  "the least power of an ACK that reports congestion")                                    \
	X(base_rtt_ns, POWERCC_NUMBER(TIME, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS),              \
	  "a new QP's guess at its base RTT")                                                     \
	X(fast_react, POWERCC_WORDS("0", "1"),                                                    \
	  "whether every ACK moves the rate, or one per round")                                   \
	X(window, POWERCC_WORDS("variable", "fixed"), "whether the window follows the rate")      \
	X(observe_only, POWERCC_WORDS("0", "1"), "whether QPs are only measured, and never held") \
	X(ecn, POWERCC_WORDS("0", "1"), "whether packets are sent as ECT, and CE is answered")    \
	X(rtt_floor_ns, POWERCC_NUMBER(TIME, 0, POWERCC_RTT_MAX_NS),                              \
	  "a shorter RTT counts as this")                                                         \
	X(weight, POWERCC_WEIGHTS, "how many shares of a bottleneck a sender takes")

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

extern const struct powercc_setting powercc_settings[POWERCC_SETTING_COUNT];

/* The lowest is @setting->min, for words too. */
u64 powercc_setting_max(const struct powercc_setting *setting);

int powercc_setting_parse(const struct powercc_setting *setting, const char *text, u64 *value);

/* Takes a value, or the word "default". On -EINVAL or -ERANGE nothing has changed. */
int powercc_choose(struct powercc_choices *choices, enum powercc_setting_id id, const char *text);

static inline bool powercc_is_adaptive(const struct powercc_params *params)
{
	return params->profile == POWERCC_PROFILE_ADAPTIVE;
}

/* Whether the law of @profile takes no notice of a setting. */
bool powercc_profile_ignores(u64 profile, enum powercc_setting_id id);

void powercc_profile_defaults(struct powercc_params *params, u64 profile, u64 line_rate_bps);

/*
 * Lays the choices over their profile's defaults. The result is always usable, since a link may
 * slow down at any time. Returns false if a chosen minimum rate had to give way to the line rate.
 */
bool powercc_resolve(struct powercc_params *params, const struct powercc_choices *choices,
		     u64 link_bps);

/* Gives resolved @params the default that depends on the kind of device. */
static inline void powercc_default_floor(struct powercc_params *params,
					 const struct powercc_choices *choices, u64 rtt_floor_ns)
{
	if (powercc_is_adaptive(params) && !choices->given[POWERCC_SETTING_rtt_floor_ns])
		params->rtt_floor_ns = rtt_floor_ns;
}

#endif
