// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rounds.h"

void powercc_rounds_restart(struct powercc_rounds *rounds, const struct powercc_params *params,
			    u64 change_ns)
{
	struct powercc_params first = *params;
	u64 window_bps;

	/* The hardware has no window, so the rate has to keep to the first one. */
	powercc_law_init(&rounds->law, params);
	window_bps = powercc_rate_bps(powercc_law_window_bytes(&rounds->law, params), change_ns);
	if (powercc_is_adaptive(params))
		first.start_rate_bps = powercc_min(first.start_rate_bps, window_bps);

	powercc_law_init(&rounds->law, &first);
}

void powercc_rounds_init(struct powercc_rounds *rounds, const struct powercc_params *params,
			 u64 change_ns)
{
	*rounds = (struct powercc_rounds){ .round = 1 };
	powercc_rounds_restart(rounds, params, change_ns);
}

static void begin_round(struct powercc_rounds *rounds, u64 now_ns)
{
	rounds->round++;
	rounds->began_ns = now_ns;
	rounds->applied_ns = U64_MAX;
}

void powercc_rounds_applied(struct powercc_rounds *rounds, u64 round, u64 now_ns)
{
	if (round == rounds->round && rounds->applied_ns == U64_MAX) {
		rounds->applied_ns = now_ns;
		rounds->delay_ns = powercc_excess(now_ns, rounds->began_ns);
	}
}

bool powercc_rounds_ack(struct powercc_rounds *rounds, const struct powercc_params *params,
			struct powercc_ack *ack)
{
	if (powercc_excess(ack->now_ns, ack->rtt_ns) >= rounds->applied_ns)
		begin_round(rounds, ack->now_ns);
	ack->ack_seq = rounds->round;
	ack->snd_nxt = rounds->round;
	ack->step_ns = rounds->delay_ns;
	return powercc_law_ack(&rounds->law, params, *ack);
}

bool powercc_rounds_loss(struct powercc_rounds *rounds, const struct powercc_params *params,
			 u64 now_ns)
{
	if (powercc_rounds_in_recovery(rounds) &&
	    now_ns - rounds->law.last_rtt_ns < rounds->applied_ns)
		return false;

	begin_round(rounds, now_ns);
	rounds->loss_round = rounds->round;
	powercc_law_loss(&rounds->law, params, 1);
	return true;
}
