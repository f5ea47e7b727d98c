// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp_settings.h"

const struct powercc_setting powercc_qp_settings[] = { POWERCC_QP_SETTINGS(POWERCC_SETTING_ENTRY) };

bool powercc_is_ipv4(const u8 *address)
{
	return !memcmp(address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", POWERCC_IPV4_MAPPED_BITS / 8);
}

bool powercc_in_prefix(const struct powercc_match *match, const u8 *address)
{
	for (unsigned int i = 0; i < POWERCC_ADDRESS_BYTES; i++) {
		u64 bits = powercc_min(powercc_excess(match->prefix_len, 8ULL * i), 8);

		if ((address[i] & (0xff00 >> bits)) != match->address[i])
			return false;
	}
	return powercc_is_ipv4(address) == powercc_is_ipv4(match->address);
}

/* A longer prefix ranks higher and, among equals, a DSCP. */
static int match_rank(const struct powercc_match *match)
{
	return 2 * (match->has_prefix + match->prefix_len) + match->has_dscp;
}

const struct powercc_rule *powercc_best_rule(const struct powercc_rule *rules, unsigned int count,
					     const u8 *address, u8 dscp)
{
	const struct powercc_rule *best = NULL;

	for (const struct powercc_rule *rule = rules; rule < rules + count; rule++) {
		const struct powercc_match *match = &rule->match;

		if ((!match->has_dscp || match->dscp == dscp) &&
		    (!match->has_prefix || powercc_in_prefix(match, address)) &&
		    (!best || match_rank(match) > match_rank(&best->match)))
			best = rule;
	}
	return best;
}

void powercc_qp_overlay(struct powercc_choices *choices, const struct powercc_qp_choices *qp)
{
	if (qp->given[POWERCC_QP_profile])
		choices->values.profile = qp->values[POWERCC_QP_profile];
	if (qp->given[POWERCC_QP_weight]) {
		choices->values.weight = qp->values[POWERCC_QP_weight];
		choices->given[POWERCC_SETTING_weight] = true;
	}
}

void powercc_qp_resolve(struct powercc_params *params, const struct powercc_choices *device,
			const struct powercc_qp_choices *qp, u64 link_bps)
{
	struct powercc_choices choices = *device;

	powercc_qp_overlay(&choices, qp);
	powercc_resolve(params, &choices, link_bps);

	if (qp->given[POWERCC_QP_cap_bps]) {
		u64 cap_bps = qp->values[POWERCC_QP_cap_bps];

		params->line_rate_bps = powercc_min(params->line_rate_bps, cap_bps);
		params->min_rate_bps = powercc_min(params->min_rate_bps, cap_bps);
		params->start_rate_bps = powercc_min(params->start_rate_bps, cap_bps);
	}
	params->observe_only |= qp->values[POWERCC_QP_exempt];
}
