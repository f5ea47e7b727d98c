/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A flow's state under the law, and the steps that all profiles share. law.h has the equations. */
#ifndef POWERCC_POWER_H
#define POWERCC_POWER_H

#include <powercc/ack.h>
#include <powercc/adaptive.h>
#include <powercc/fixed.h>
#include <powercc/settings.h>

/* One flow's state. Its owner serialises all calls, and starts it anew for a new profile. */
struct powercc_law {
	u64 rate_bps;
	u64 committed_bps;
	u64 power; /* fixed point, never 0 */
	u64 base_rtt_ns;
	u64 last_ack_ns;
	u64 last_rtt_ns; /* 0 before the first ACK */
	u64 round_end;
	struct powercc_adaptive adaptive;
};

static inline bool powercc_is_adaptive(const struct powercc_params *params)
{
	return params->profile == POWERCC_PROFILE_ADAPTIVE;
}

static inline u64 powercc_bound_rate(const struct powercc_params *params, u64 rate_bps)
{
	return powercc_clamp(rate_bps, params->min_rate_bps, params->line_rate_bps);
}

static inline void powercc_law_commit(struct powercc_law *law, const struct powercc_params *params,
				      u64 rate_bps)
{
	law->rate_bps = powercc_bound_rate(params, rate_bps);
	law->committed_bps = law->rate_bps;
}

/* After a change of the settings. */
static inline void powercc_law_bound(struct powercc_law *law, const struct powercc_params *params)
{
	law->rate_bps = powercc_bound_rate(params, law->rate_bps);
	law->committed_bps = powercc_bound_rate(params, law->committed_bps);
}

static inline void powercc_law_init(struct powercc_law *law, const struct powercc_params *params)
{
	*law = (struct powercc_law){ .power = POWERCC_ONE, .base_rtt_ns = params->base_rtt_ns };
	powercc_law_commit(law, params, params->start_rate_bps);
}

static inline u64 powercc_law_dt_ns(const struct powercc_law *law, const struct powercc_ack *ack)
{
	return powercc_max(powercc_excess(ack->now_ns, law->last_ack_ns), 1);
}

/* growth * level. Under a published profile growth may reach 2^30 and level 2^20, so their product can saturate. */
static inline u64 powercc_law_sample(const struct powercc_law *law, const struct powercc_ack *ack,
				     u64 dt_ns, u64 level)
{
	bool rose = ack->rtt_ns >= law->last_rtt_ns;
	u64 change_ns = rose ? ack->rtt_ns - law->last_rtt_ns : law->last_rtt_ns - ack->rtt_ns;
	u64 slope = powercc_mul_div(change_ns, POWERCC_ONE, dt_ns);
	u64 growth = rose ? POWERCC_ONE + slope : POWERCC_ONE - powercc_min(slope, POWERCC_ONE / 2);

	return powercc_mul_div(growth, level, POWERCC_ONE);
}

static inline u64 powercc_ecn_floor(const struct powercc_params *params,
				    const struct powercc_ack *ack)
{
	return ack->ecn ? powercc_permille(POWERCC_ONE, params->ecn_floor_permille) : 0;
}

/* Returns the power with @sample in it. */
static inline u64 powercc_law_average(const struct powercc_law *law, const struct powercc_ack *ack,
				      u64 sample, u64 over_ns)
{
	u64 weight_ns = powercc_min(powercc_law_dt_ns(law, ack), over_ns);

	return powercc_blend(law->power, sample, weight_ns, over_ns);
}

/* Power is at least 1/2 * 1/100, so the sum stays under 2^48. */
static inline u64 powercc_law_next_rate(const struct powercc_law *law,
					const struct powercc_params *params, u64 scaled_beta_bps)
{
	u64 wanted = powercc_mul_div(law->committed_bps, POWERCC_ONE, law->power) +
		     params->beta_bps + scaled_beta_bps;

	return powercc_blend(law->committed_bps, wanted, params->gamma_permille, POWERCC_PERMILLE);
}

/* Takes the new rate, and remembers the ACK that led to it. */
static inline void powercc_law_advance(struct powercc_law *law, const struct powercc_params *params,
				       const struct powercc_ack *ack, u64 rate_bps, bool ends_round)
{
	law->rate_bps = powercc_bound_rate(params, rate_bps);
	law->last_ack_ns = ack->now_ns;
	law->last_rtt_ns = ack->rtt_ns;
	if (ends_round) {
		law->committed_bps = law->rate_bps;
		law->round_end = ack->snd_nxt;
	}
}

#endif
