/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What one QP may have of its own, and the rules that give it to new QPs. */
#ifndef POWERCC_QP_SETTINGS_H
#define POWERCC_QP_SETTINGS_H

#include <powercc/psn.h>
#include <powercc/settings.h>

/* As POWERCC_SETTINGS. */
#define POWERCC_QP_SETTINGS(X)                                                  \
	X(profile, POWERCC_PROFILE_WORDS, "the law, in place of the device's")  \
	X(cap_bps, POWERCC_RATE_FROM(POWERCC_RATE_MIN_BPS), "the highest rate") \
	X(exempt, POWERCC_WORDS("0", "1"), "whether it is only measured, and never held")

#define POWERCC_QP_SETTING_ID(name, values, description) POWERCC_QP_##name,

enum powercc_qp_setting_id {
	POWERCC_QP_SETTINGS(POWERCC_QP_SETTING_ID) POWERCC_QP_SETTING_COUNT
};

static const struct powercc_setting powercc_qp_settings[]
	__attribute__((unused)) = { POWERCC_QP_SETTINGS(POWERCC_SETTING_ENTRY) };

/* A value that is not given is 0. */
struct powercc_qp_choices {
	u64 values[POWERCC_QP_SETTING_COUNT];
	bool given[POWERCC_QP_SETTING_COUNT];
};

/* An address is IPv6, or IPv4 mapped into it, as in a GID. */
#define POWERCC_ADDRESS_BYTES 16
#define POWERCC_ADDRESS_BITS 128
#define POWERCC_IPV4_MAPPED_BITS 96
#define POWERCC_DSCP_MAX 63

/* No padding: two are the same if their bytes are. What is not to be matched is 0. */
struct powercc_match {
	u8 address[POWERCC_ADDRESS_BYTES];
	u8 prefix_len;
	u8 dscp;
	bool has_prefix;
	bool has_dscp;
};

struct powercc_rule {
	struct powercc_match match;
	struct powercc_qp_choices choices;
};

static inline bool powercc_is_ipv4(const u8 *address)
{
	return !memcmp(address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", POWERCC_IPV4_MAPPED_BITS / 8);
}

/* Whether @address, cut to the length of the prefix, is the prefix. */
static inline bool powercc_in_prefix(const struct powercc_match *match, const u8 *address)
{
	for (unsigned int i = 0; i < POWERCC_ADDRESS_BYTES; i++) {
		u64 bits = powercc_min(powercc_excess(match->prefix_len, 8ULL * i), 8);

		if ((address[i] & (0xff00 >> bits)) != match->address[i])
			return false;
	}
	return powercc_is_ipv4(address) == powercc_is_ipv4(match->address);
}

/* A longer prefix ranks higher and, among equals, a DSCP. */
static inline int powercc_match_rank(const struct powercc_match *match)
{
	return 2 * (match->has_prefix + match->prefix_len) + match->has_dscp;
}

/* The most specific rule for a QP that sends to @address, or NULL. */
static inline const struct powercc_rule *
powercc_best_rule(const struct powercc_rule *rules, unsigned int count, const u8 *address, u8 dscp)
{
	const struct powercc_rule *best = NULL;

	for (const struct powercc_rule *rule = rules; rule < rules + count; rule++) {
		const struct powercc_match *match = &rule->match;

		if ((!match->has_dscp || match->dscp == dscp) &&
		    (!match->has_prefix || powercc_in_prefix(match, address)) &&
		    (!best || powercc_match_rank(match) > powercc_match_rank(&best->match)))
			best = rule;
	}
	return best;
}

/* As powercc_resolve(), for one QP. Its cap becomes its line rate, and wins over a minimum. */
static inline void powercc_qp_resolve(struct powercc_params *params,
				      const struct powercc_choices *device,
				      const struct powercc_qp_choices *qp, u64 link_bps)
{
	struct powercc_choices choices = *device;

	if (qp->given[POWERCC_QP_profile])
		choices.values.profile = qp->values[POWERCC_QP_profile];
	powercc_resolve(params, &choices, link_bps);

	if (qp->given[POWERCC_QP_cap_bps]) {
		u64 cap_bps = qp->values[POWERCC_QP_cap_bps];

		params->line_rate_bps = powercc_min(params->line_rate_bps, cap_bps);
		params->min_rate_bps = powercc_min(params->min_rate_bps, cap_bps);
		params->start_rate_bps = powercc_min(params->start_rate_bps, cap_bps);
	}
	params->observe_only |= qp->values[POWERCC_QP_exempt];
}

#endif
