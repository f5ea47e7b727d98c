// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The profiles "original" and "evolved": theta-PowerTCP as it was published (Addanki, Michel and
 * Schmid, "PowerTCP", NSDI 2022).
 *
 * Power is a queue's level times its growth, both read from round-trip times:
 *
 *	growth = max(1 + d(rtt) / dt, 1/2)
 *	level  = rtt / (target * base_rtt)
 *	power  = growth * level, averaged over one base RTT
 *	rate   = gamma * (committed / power + beta) + (1 - gamma) * committed
 *
 * Every ACK computes the rate anew from the committed one, and one ACK per round commits it. So a
 * flow reacts at once, but not twice to the same queue.
 */
#include "profiles.h"

/* Growth may reach 2^30 and level 2^20, so their product can saturate. */
static u64 power_sample(const struct powercc_law *law, const struct powercc_params *params,
			const struct powercc_ack *ack, u64 dt_ns)
{
	bool rose = ack->rtt_ns >= law->last_rtt_ns;
	u64 change_ns = rose ? ack->rtt_ns - law->last_rtt_ns : law->last_rtt_ns - ack->rtt_ns;
	u64 slope = powercc_mul_div(change_ns, POWERCC_ONE, dt_ns);
	u64 growth = rose ? POWERCC_ONE + slope : POWERCC_ONE - powercc_min(slope, POWERCC_ONE / 2);
	u64 level = powercc_mul_div(ack->rtt_ns * POWERCC_PERMILLE, POWERCC_ONE,
				    params->target_permille * law->base_rtt_ns);

	return powercc_max(powercc_mul_div(growth, level, POWERCC_ONE),
			   powercc_ecn_floor(params, ack));
}

/* Power is at least 1/2 * 1/100, so the sum stays under 2^48. */
static u64 next_rate_bps(const struct powercc_law *law, const struct powercc_params *params)
{
	u64 wanted_bps =
		powercc_mul_div(law->committed_bps, POWERCC_ONE, law->power) + params->beta_bps;

	return powercc_blend(law->committed_bps, wanted_bps, params->gamma_permille,
			     POWERCC_PERMILLE);
}

bool powercc_published_ack(struct powercc_law *law, const struct powercc_params *params,
			   struct powercc_ack ack)
{
	bool ends_round = !law->last_rtt_ns || ack.ack_seq > law->round_end;
	u64 dt_ns = powercc_since_last_ack_ns(law, &ack);

	if (!ends_round && !params->fast_react)
		return false;

	ack.rtt_ns = powercc_clamp(ack.rtt_ns ?: law->base_rtt_ns,
				   powercc_max(params->rtt_floor_ns, POWERCC_RTT_MIN_NS),
				   POWERCC_RTT_MAX_NS);
	law->base_rtt_ns = powercc_min(law->base_rtt_ns, ack.rtt_ns);
	if (law->last_rtt_ns) {
		law->power = powercc_blend(law->power, power_sample(law, params, &ack, dt_ns),
					   powercc_min(dt_ns, law->base_rtt_ns), law->base_rtt_ns);
		law->rate_bps = next_rate_bps(law, params);
	}

	law->rate_bps = powercc_bound_rate(params, law->rate_bps, 1);
	law->last_ack_ns = ack.now_ns;
	law->last_rtt_ns = ack.rtt_ns;
	if (ends_round) {
		law->committed_bps = law->rate_bps;
		law->round_end = ack.snd_nxt;
	}
	return true;
}

u64 powercc_published_window_bytes(const struct powercc_law *law,
				   const struct powercc_params *params)
{
	u64 rate = params->window == POWERCC_WINDOW_FIXED ? params->line_rate_bps : law->rate_bps;

	return powercc_bytes_in(law->base_rtt_ns, rate);
}
