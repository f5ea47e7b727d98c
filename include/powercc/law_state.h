/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The law's state by name, so that a trace can begin in the middle of a flow. Stored traces hold
 * these names: one that goes must still be understood by "powercc replay".
 */
#ifndef POWERCC_LAW_STATE_H
#define POWERCC_LAW_STATE_H

#include <powercc/law.h>

/* X(name, member of struct powercc_law, highest value) */
#define POWERCC_LAW_FIELDS(X)                                                  \
	X(rate_bps, rate_bps, POWERCC_RATE_MAX_BPS)                            \
	X(committed_bps, committed_bps, POWERCC_RATE_MAX_BPS)                  \
	X(power, power, U64_MAX)                                               \
	X(path_rtt_ns, base_rtt_ns, POWERCC_RTT_MAX_NS)                        \
	X(last_ack_ns, last_ack_ns, U64_MAX)                                   \
	X(last_rtt_ns, last_rtt_ns, POWERCC_RTT_MAX_NS)                        \
	X(round_end, round_end, U64_MAX)                                       \
	X(jitter_ns, adaptive.noise.jitter_ns, POWERCC_RTT_MAX_NS)             \
	X(spike_ns, adaptive.noise.spike_ns, POWERCC_RTT_MAX_NS)               \
	X(spike_end, adaptive.noise.spike_end, U64_MAX)                        \
	X(low_pending, adaptive.noise.low_pending, 1)                          \
	X(floor_ns, adaptive.base.floor_ns, POWERCC_RTT_MAX_NS)                \
	X(seen_ns, adaptive.base.seen_ns, U64_MAX)                             \
	X(lowest_ns, adaptive.base.lowest_ns, POWERCC_RTT_MAX_NS)              \
	X(flat_rounds, adaptive.base.flat_rounds, ~0U)                         \
	X(drain_rounds, adaptive.base.drain_rounds, POWERCC_DRAIN_ROUNDS)      \
	X(earlier_kbps, adaptive.rival.earlier_kbps, POWERCC_RATE_MAX_KBPS)    \
	X(claim_kbps, adaptive.rival.claim_kbps, POWERCC_RIVAL_CLAIM_MAX_KBPS) \
	X(rival_rounds, adaptive.rival.rounds, POWERCC_RIVAL_ROUNDS)           \
	X(round_min_ns, adaptive.round_min_ns, POWERCC_RTT_MAX_NS)             \
	X(calm_rounds, adaptive.calm_rounds, POWERCC_CALM_ROUNDS_MAX)          \
	X(quiet, adaptive.quiet, 1)                                            \
	X(blind, adaptive.blind, 1)                                            \
	X(starting, adaptive.starting, 1)

#define POWERCC_LAW_FIELD_ID(name, member, max) POWERCC_LAW_##name,
#define POWERCC_LAW_FIELD_ENTRY(key, member, high) { .name = #key, .max = (high) },
#define POWERCC_LAW_FIELD_SAVE(name, member, max) law->member,
#define POWERCC_LAW_FIELD_LOAD(name, member, max) .member = state->by_id[POWERCC_LAW_##name],

enum powercc_law_field_id {
	POWERCC_LAW_FIELDS(POWERCC_LAW_FIELD_ID) POWERCC_LAW_FIELD_COUNT
};

static const struct powercc_setting powercc_law_fields[]
	__attribute__((unused)) = { POWERCC_LAW_FIELDS(POWERCC_LAW_FIELD_ENTRY) };

struct powercc_law_state {
	u64 by_id[POWERCC_LAW_FIELD_COUNT];
};

static inline struct powercc_law_state powercc_law_save(const struct powercc_law *law)
{
	return (struct powercc_law_state){ { POWERCC_LAW_FIELDS(POWERCC_LAW_FIELD_SAVE) } };
}

static inline struct powercc_law powercc_law_load(const struct powercc_law_state *state)
{
	return (struct powercc_law){ POWERCC_LAW_FIELDS(POWERCC_LAW_FIELD_LOAD) };
}

#endif
