// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The law's state: as a flow begins, and by name, so that a trace can begin in the middle of a flow.
 * Stored traces hold these names: one that is removed must still be understood by "powercc replay".
 */
#include "profiles.h"

void powercc_law_init(struct powercc_law *law, const struct powercc_params *params)
{
	*law = (struct powercc_law){
		.rate_bps = params->start_rate_bps,
		.committed_bps = params->start_rate_bps,
		.power = POWERCC_ONE,
		.base_rtt_ns = params->base_rtt_ns,
		.round_min_ns = POWERCC_RTT_MAX_NS,
	};
	powercc_law_bound(law, params, 1);
	if (powercc_is_adaptive(params))
		powercc_adaptive_init(law, params);
}

void powercc_law_bound(struct powercc_law *law, const struct powercc_params *params, u64 qps)
{
	law->rate_bps = powercc_bound_rate(params, law->rate_bps, qps);
	law->committed_bps = powercc_bound_rate(params, law->committed_bps, qps);
}

/* X(name, member of struct powercc_law, lowest value, highest value) */
#define FIELDS(X)                                                                   \
	X(rate_bps, rate_bps, POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS)           \
	X(committed_bps, committed_bps, POWERCC_RATE_MIN_BPS, POWERCC_RATE_MAX_BPS) \
	X(power, power, 1, U64_MAX)                                                 \
	X(path_rtt_ns, base_rtt_ns, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS)         \
	X(last_ack_ns, last_ack_ns, 0, U64_MAX)                                     \
	X(last_rtt_ns, last_rtt_ns, 0, POWERCC_RTT_MAX_NS)                          \
	X(round_end, round_end, 0, U64_MAX)                                         \
	X(window_bytes, window_bytes, 0, U64_MAX)                                   \
	X(earlier_bps, earlier_bps, 0, POWERCC_RATE_MAX_BPS)                        \
	X(round_start_ns, round_start_ns, 0, U64_MAX)                               \
	X(round_bytes, round_bytes, 0, U64_MAX)                                     \
	X(base_seen_ns, base_seen_ns, 0, U64_MAX)                                   \
	X(sampled_bps, sampled_bps, 0, POWERCC_RATE_MAX_BPS)                        \
	X(rtt_fell_ns, rtt_fell_ns, 0, U64_MAX)                                     \
	X(peak_rtt_ns, peak_rtt_ns, 0, POWERCC_RTT_MAX_NS)                          \
	X(moved_rtt_ns, moved_rtt_ns, 0, POWERCC_RTT_MAX_NS)                        \
	X(round_rtt_ns, round_rtt_ns, 0, POWERCC_RTT_MAX_NS)                        \
	X(round_min_ns, round_min_ns, POWERCC_RTT_MIN_NS, POWERCC_RTT_MAX_NS)       \
	X(target_ns, target_ns, 0, POWERCC_RTT_MAX_NS)                              \
	X(lag_ns, lag_ns, 0, POWERCC_RTT_MAX_NS)                                    \
	X(rise_ns, rise_ns, 0, POWERCC_RTT_MAX_NS)                                  \
	X(jitter_ns, jitter_ns, 0, POWERCC_RTT_MAX_NS)                              \
	X(shrink_permille, shrink_permille, 0, POWERCC_PERMILLE)                    \
	X(state, state, 0, POWERCC_STATE_RECOVERY)                                  \
	X(calm_rounds, calm_rounds, 0, POWERCC_ROUNDS_MAX)                          \
	X(drain_rounds, drain_rounds, 0, POWERCC_ROUNDS_MAX)

#define FIELD_ID(name, member, min, max) ID_##name,
#define FIELD_ENTRY(key, member, low, high) { .name = #key, .min = (low), .max = (high) },
#define FIELD_SAVE(name, member, min, max) law->member,
#define FIELD_LOAD(name, member, min, max) .member = state->by_id[ID_##name],

enum field_id {
	FIELDS(FIELD_ID) LISTED_FIELDS
};

_Static_assert(LISTED_FIELDS == POWERCC_LAW_FIELD_COUNT, "law.h miscounts the fields");

const struct powercc_setting powercc_law_fields[] = { FIELDS(FIELD_ENTRY) };

struct powercc_law_state powercc_law_save(const struct powercc_law *law)
{
	return (struct powercc_law_state){ { FIELDS(FIELD_SAVE) } };
}

struct powercc_law powercc_law_load(const struct powercc_law_state *state)
{
	return (struct powercc_law){ FIELDS(FIELD_LOAD) };
}
