/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What law.c calls for each kind of profile, and the steps that they share. Private to the law. */
#ifndef POWERCC_PROFILES_H
#define POWERCC_PROFILES_H

#include "law.h"

/* adaptive counts rounds in a byte. */
#define POWERCC_ROUNDS_MAX 255

/* The settings bound each QP's rate, and @qps QPs share this one. */
static inline u64 powercc_bound_rate(const struct powercc_params *params, u64 rate_bps, u64 qps)
{
	qps = powercc_clamp(qps, 1, POWERCC_RATE_MAX_BPS / POWERCC_RATE_MIN_BPS);
	rate_bps = powercc_clamp(rate_bps, params->min_rate_bps * qps, params->line_rate_bps * qps);
	return powercc_min(rate_bps, POWERCC_RATE_MAX_BPS);
}

static inline u64 powercc_ecn_floor(const struct powercc_params *params,
				    const struct powercc_ack *ack)
{
	return ack->ecn ? powercc_permille(POWERCC_ONE, params->ecn_floor_permille) : 0;
}

static inline u64 powercc_since_last_ack_ns(const struct powercc_law *law,
					    const struct powercc_ack *ack)
{
	return powercc_max(powercc_excess(ack->now_ns, law->last_ack_ns), 1);
}

bool powercc_published_ack(struct powercc_law *law, const struct powercc_params *params,
			   struct powercc_ack ack);
u64 powercc_published_window_bytes(const struct powercc_law *law,
				   const struct powercc_params *params);

void powercc_adaptive_init(struct powercc_law *law, const struct powercc_params *params);
bool powercc_adaptive_ack(struct powercc_law *law, const struct powercc_params *params,
			  struct powercc_ack ack);
void powercc_adaptive_loss(struct powercc_law *law, const struct powercc_params *params, u64 qps);
bool powercc_adaptive_resume(struct powercc_law *law, const struct powercc_params *params,
			     u64 idle_ns, u64 qps);

#endif
