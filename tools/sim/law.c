// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <err.h>
#include <stdlib.h>

#include <powercc/law.h>

#include "law.h"

struct law {
	struct powercc_params params;
	struct powercc_law state;
};

static void choose_unless_given(struct powercc_choices *choices, enum powercc_setting_id id,
				u64 value)
{
	if (!choices->given[id])
		choices->values.by_id[id] = value;
	choices->given[id] = true;
}

struct law *law_new(const struct options *options, enum control_id profile, u64 longest_rtt_ns)
{
	struct powercc_choices choices = *options->settings;
	struct law *law = malloc(sizeof(*law));

	if (!law)
		err(EXIT_FAILURE, NULL);

	powercc_choose(&choices, POWERCC_SETTING_profile, control_names[profile]);
	/* HPCC and DCTCP are told the same. */
	choose_unless_given(&choices, POWERCC_SETTING_base_rtt_ns, longest_rtt_ns);
	powercc_resolve(&law->params, &choices, options->rate_bps);
	powercc_law_init(&law->state, &law->params);
	return law;
}

void law_ack(struct law *law, const struct powercc_ack *ack)
{
	powercc_law_ack(&law->state, &law->params, *ack);
}

void law_loss(struct law *law, u64 seq, u64 now_ns)
{
	law_ack(law, &(struct powercc_ack){ .now_ns = now_ns, .ack_seq = seq, .snd_nxt = seq });
	powercc_law_loss(&law->state, &law->params);
}

u64 law_rate_bps(const struct law *law)
{
	return law->state.rate_bps;
}

u64 law_pause_ns(const struct law *law, u64 inflight_bytes, u64 bytes)
{
	return powercc_law_pause_ns(&law->state, &law->params, inflight_bytes, bytes);
}

u64 law_window_bytes(const struct law *law)
{
	return powercc_law_window_bytes(&law->state, &law->params);
}
