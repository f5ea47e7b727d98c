// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The law's entry points. The equations are in adaptive.c and published.c. */
#include "profiles.h"

bool powercc_law_ack(struct powercc_law *law, const struct powercc_params *params,
		     struct powercc_ack ack)
{
	if (powercc_is_adaptive(params))
		return powercc_adaptive_ack(law, params, ack);
	return powercc_published_ack(law, params, ack);
}

void powercc_law_loss(struct powercc_law *law, const struct powercc_params *params, u64 qps)
{
	if (powercc_is_adaptive(params))
		powercc_adaptive_loss(law, params, qps);
}

bool powercc_law_resume(struct powercc_law *law, const struct powercc_params *params, u64 idle_ns,
			u64 qps)
{
	return powercc_is_adaptive(params) && powercc_adaptive_resume(law, params, idle_ns, qps);
}

u64 powercc_law_window_bytes(const struct powercc_law *law, const struct powercc_params *params)
{
	if (powercc_is_adaptive(params))
		return law->window_bytes;
	return powercc_published_window_bytes(law, params);
}

u64 powercc_law_burst_bytes(const struct powercc_law *law, const struct powercc_params *params)
{
	if (!powercc_is_adaptive(params) || !law->last_rtt_ns)
		return 0;
	return powercc_min(powercc_bytes_in(law->base_rtt_ns, law->rate_bps),
			   POWERCC_INITIAL_WINDOW_BYTES);
}
