// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The adaptive profile, one ACK at a time. These tests hold for any sensible constants: the
 * simulator's table guards the figures.
 */
#include "unit.h"

#define LINE_BPS (100 * GBIT)
#define SHARE_BPS (10 * GBIT)
#define BASE_NS (40 * US)
#define ACKS_PER_ROUND 4

/* Enough for any change of the path to have had its whole effect. */
#define MANY_ROUNDS 1000

static struct powercc_params params;
static struct powercc_law law;
static struct powercc_ack last;

static u64 window_bytes(void)
{
	return powercc_law_window_bytes(&law, &params);
}

static u64 target_ns(void)
{
	return powercc_law_usual_rtt_ns(&law) - law.base_rtt_ns;
}

static void restart(void)
{
	powercc_law_init(&law, &params);
	last = (struct powercc_ack){};
}

static void start(void)
{
	params = defaults(POWERCC_PROFILE_ADAPTIVE, LINE_BPS);
	restart();
}

/* What the rate and the window let the flow send. */
static u64 sending_bps(u64 rtt_ns)
{
	return powercc_min(law.rate_bps, powercc_rate_bps(window_bytes(), rtt_ns));
}

static bool ack_for(u64 rate_bps, u64 rtt_ns)
{
	last.now_ns += rtt_ns / ACKS_PER_ROUND;
	last.rtt_ns = rtt_ns;
	last.bytes = powercc_max(powercc_bytes_in(rtt_ns / ACKS_PER_ROUND, rate_bps), 1);
	last.ack_seq++;
	last.snd_nxt = last.ack_seq + ACKS_PER_ROUND - 1;
	return powercc_law_ack(&law, &params, last);
}

static bool ack(u64 rtt_ns)
{
	return ack_for(sending_bps(rtt_ns), rtt_ns);
}

static void rounds(int count, u64 rtt_ns)
{
	for (int i = 0; i < count * ACKS_PER_ROUND; i++)
		ack(rtt_ns);
}

/* Through a bottleneck, which queues what the window has beyond the path. Returns the goodput. */
static u64 round_through(u64 share_bps, u64 path_ns)
{
	u64 sum_bps = 0;

	for (int i = 0; i < ACKS_PER_ROUND; i++) {
		u64 rtt_ns = powercc_max(path_ns, powercc_send_time_ns(window_bytes(), share_bps));
		u64 rate_bps = powercc_min(sending_bps(path_ns), share_bps);

		ack_for(rate_bps, rtt_ns);
		sum_bps += rate_bps;
	}
	return sum_bps / ACKS_PER_ROUND;
}

/* Ends at the start of a round in the state STEADY, a few rounds from the last drain. */
static void settle_at(u64 share_bps)
{
	int steady = 0;

	ack(BASE_NS);
	for (int i = 0; i < MANY_ROUNDS || steady != 3; i++) {
		assert_true(i < 2 * MANY_ROUNDS);
		round_through(share_bps, BASE_NS);
		steady = law.state == POWERCC_STATE_STEADY ? steady + 1 : 0;
	}
}

static void settle(void)
{
	start();
	settle_at(SHARE_BPS);
}

TEST(the_first_window_grows_with_the_start_rate)
{
	start();
	assert_true(window_bytes() >= powercc_bytes_in(4 * US, LINE_BPS));
	assert_int_equal(law.rate_bps, LINE_BPS);

	params.start_rate_bps = 100 * MBIT;
	restart();
	assert_int_equal(window_bytes(), POWERCC_INITIAL_WINDOW_BYTES);
	assert_int_equal(law.rate_bps, 100 * MBIT);
}

TEST(the_first_ack_keeps_the_window_and_gives_the_base_rtt)
{
	u64 first_bytes;

	start();
	first_bytes = window_bytes();
	assert_true(ack(1 * MS));
	assert_int_equal(law.base_rtt_ns, 1 * MS);
	assert_between(window_bytes(), 0.9 * first_bytes, 1.5 * first_bytes);
}

TEST(an_ack_without_a_sample_changes_nothing)
{
	struct powercc_law before;

	settle();
	before = law;
	assert_false(ack_for(SHARE_BPS, 0));
	assert_memory_equal(&law, &before, sizeof(law));
}

TEST(a_start_multiplies_the_rate_each_round_up_to_the_line_rate)
{
	start();
	ack(10 * MS);
	for (int i = 0; i < 4; i++) {
		u64 before_bps = law.committed_bps;

		rounds(1, 10 * MS);
		assert_true(law.committed_bps > 1.4 * before_bps);
	}
	rounds(20, 10 * MS);
	assert_int_equal(law.state, POWERCC_STATE_START);
	assert_int_equal(law.rate_bps, LINE_BPS);
}

TEST(a_queue_ends_a_start_at_once)
{
	start();
	ack(BASE_NS);
	ack(3 * BASE_NS);
	assert_int_equal(law.state, POWERCC_STATE_STEADY);
	assert_true(law.rate_bps < law.committed_bps);
}

TEST(a_flow_fills_its_share_and_its_own_queue_never_becomes_the_base_rtt)
{
	for (u64 share_bps = GBIT; share_bps < LINE_BPS; share_bps *= 4) {
		u64 sum_bps = 0, drains = 0;

		start();
		settle_at(share_bps);
		for (int i = 0; i < MANY_ROUNDS; i++) {
			sum_bps += round_through(share_bps, BASE_NS);
			drains += law.state == POWERCC_STATE_DRAIN;
			assert_true(law.last_rtt_ns < BASE_NS + 2 * target_ns());
		}
		assert_true(sum_bps / MANY_ROUNDS > 0.9 * share_bps);
		assert_int_equal(law.base_rtt_ns, BASE_NS);
		assert_in_range(drains, 1, MANY_ROUNDS / 2);
	}
}

TEST(a_delay_over_the_target_lowers_the_window_and_one_under_it_raises_it)
{
	u64 before_bytes;

	settle();
	before_bytes = window_bytes();
	rounds(2, BASE_NS + 3 * target_ns());
	assert_true(window_bytes() < 0.95 * before_bytes);

	settle();
	rounds(2, BASE_NS + target_ns() / 3);
	assert_true(window_bytes() > 1.02 * before_bytes);
}

TEST(the_same_delay_has_more_power_while_it_grows)
{
	u64 rtt_ns, growing;

	settle();
	rtt_ns = BASE_NS + 2 * target_ns();
	ack(rtt_ns);
	growing = law.power;
	rounds(1, rtt_ns);
	assert_true(law.power > POWERCC_ONE);
	assert_true(growing > 1.1 * law.power);
}

TEST(the_samples_of_a_round_do_not_add_up)
{
	u64 committed_bps, first_bps;

	settle();
	committed_bps = law.committed_bps;
	ack(2 * BASE_NS);
	first_bps = law.sampled_bps;
	for (int i = 0; i < 100; i++)
		powercc_law_ack(&law, &params, last);
	assert_int_equal(law.committed_bps, committed_bps);
	assert_true(law.sampled_bps > 0.9 * first_bps);
}

TEST(one_very_late_ack_does_no_lasting_harm)
{
	settle();
	ack(1000 * BASE_NS);
	assert_true(law.rate_bps > SHARE_BPS / 20);
	for (int i = 0; i < 20; i++)
		round_through(SHARE_BPS, BASE_NS);
	assert_true(round_through(SHARE_BPS, BASE_NS) > SHARE_BPS / 2);
}

/* So in a common queue the slower flow rises and the faster one falls, until they are level. */
TEST(the_target_is_longer_for_a_smaller_share_of_each_weight)
{
	u64 plain_ns;

	settle();
	plain_ns = target_ns();

	restart();
	settle_at(SHARE_BPS / 4);
	assert_true(target_ns() > 1.2 * plain_ns);

	params.weight = 4;
	restart();
	settle_at(4 * SHARE_BPS);
	assert_between(target_ns(), 0.9 * plain_ns, 1.1 * plain_ns);
}

TEST(a_path_that_stays_free_brings_a_new_start)
{
	bool started = false;

	start();
	settle_at(LINE_BPS / 100);
	for (int i = 0; i < 40; i++) {
		rounds(1, BASE_NS);
		started |= law.state == POWERCC_STATE_START;
	}
	assert_true(started);
	assert_int_equal(law.rate_bps, LINE_BPS);
}

TEST(a_flow_gains_no_rate_far_beyond_what_it_uses)
{
	for (int says_so = 0; says_so < 2; says_so++) {
		u64 before_bps;

		settle();
		before_bps = law.committed_bps;
		last.app_limited = says_so;
		for (int i = 0; i < MANY_ROUNDS; i++)
			ack_for(says_so ? SHARE_BPS : SHARE_BPS / 100, BASE_NS);
		assert_between(law.committed_bps, 0.9 * before_bps, 1.2 * before_bps);
	}
}

TEST(a_flow_that_counts_no_bytes_still_starts)
{
	start();
	for (int i = 0; i < 40; i++) {
		last.now_ns += MS;
		last.rtt_ns = MS;
		last.ack_seq = ++last.snd_nxt;
		powercc_law_ack(&law, &params, last);
	}
	assert_int_equal(law.rate_bps, LINE_BPS);
}

TEST(the_window_covers_the_time_that_a_rate_takes_to_act)
{
	start();
	last.step_ns = 2 * BASE_NS;
	rounds(40, BASE_NS);
	assert_int_equal(law.rate_bps, LINE_BPS);
	assert_true(window_bytes() >= powercc_bytes_in(3 * BASE_NS, LINE_BPS));
}

static void rounds_with_jitter(int count, u64 jitter_ns)
{
	for (int i = 0; i < count * ACKS_PER_ROUND; i++)
		ack(BASE_NS + random_between(0, jitter_ns));
}

TEST(jitter_raises_the_target_while_it_lasts)
{
	u64 quiet_ns;

	start();
	params.rtt_floor_ns = BASE_NS;
	rounds(40, BASE_NS);
	quiet_ns = target_ns();

	rounds_with_jitter(MANY_ROUNDS, 2 * BASE_NS);
	assert_true(target_ns() > BASE_NS + quiet_ns / 2);
	assert_true(law.committed_bps > LINE_BPS / 2);

	rounds(MANY_ROUNDS, BASE_NS);
	assert_between(target_ns(), quiet_ns, 1.1 * quiet_ns);
}

TEST(a_growing_queue_is_no_jitter)
{
	start();
	params.rtt_floor_ns = BASE_NS;
	rounds(40, BASE_NS);
	for (int i = 0; law.state != POWERCC_STATE_DRAIN; i++) {
		assert_true(i < MANY_ROUNDS);
		ack(BASE_NS + i * BASE_NS / 4);
		assert_int_equal(law.jitter_ns, 0);
	}
	assert_true(law.rate_bps < LINE_BPS / 2);
}

/* Otherwise the swings of a deep queue would hide it. */
TEST(jitter_counts_only_as_far_as_the_hosts_can_cause_it)
{
	start();
	ack(BASE_NS);
	for (int i = 0; i < 100; i++)
		ack(BASE_NS + (i % 2) * 10 * MS);
	assert_true(target_ns() < MS);
}

TEST(an_rtt_under_the_floor_counts_as_the_floor)
{
	start();
	params.rtt_floor_ns = MS;
	rounds_with_jitter(40, MS - BASE_NS);
	assert_int_equal(law.base_rtt_ns, MS);
	assert_int_equal(law.rate_bps, LINE_BPS);
}

TEST(a_pause_keeps_the_rate_of_a_port_that_is_faster_than_it_reports)
{
	start();
	last.qps = 4;
	rounds(40, BASE_NS);
	assert_int_equal(law.committed_bps, 4 * LINE_BPS);
	powercc_law_resume(&law, &params, MS, 4);
	assert_int_equal(law.committed_bps, 4 * LINE_BPS);
}

TEST(a_drain_sends_less_and_keeps_the_rate_for_afterwards)
{
	u64 steady_bytes = 0, committed_bps;

	settle();
	for (int i = 0; law.state != POWERCC_STATE_DRAIN; i++) {
		assert_true(i < MANY_ROUNDS);
		steady_bytes = window_bytes();
		round_through(SHARE_BPS, BASE_NS);
	}
	committed_bps = law.committed_bps;
	assert_true(window_bytes() <= powercc_bytes_in(BASE_NS, 1.1 * SHARE_BPS));

	for (int i = 0; law.state == POWERCC_STATE_DRAIN; i++) {
		assert_true(i < 4);
		round_through(SHARE_BPS, BASE_NS);
	}
	assert_int_equal(law.committed_bps, committed_bps);
	assert_between(window_bytes(), 0.9 * steady_bytes, 1.1 * steady_bytes);
}

TEST(a_delay_that_a_drain_does_not_move_becomes_the_base_rtt)
{
	bool drained = false;

	settle();
	for (int i = 0; law.base_rtt_ns == BASE_NS; i++) {
		assert_true(i < MANY_ROUNDS);
		drained |= law.state == POWERCC_STATE_DRAIN;
		round_through(SHARE_BPS, 10 * BASE_NS);
	}
	assert_true(drained);
	assert_int_equal(law.base_rtt_ns, 10 * BASE_NS);

	for (int i = 0; round_through(SHARE_BPS, 10 * BASE_NS) < 0.9 * SHARE_BPS; i++)
		assert_true(i < 20);
}

TEST(noise_on_a_longer_route_does_not_keep_a_drain_going)
{
	settle();
	for (int i = 0; law.base_rtt_ns == BASE_NS; i++) {
		assert_true(i < MANY_ROUNDS * ACKS_PER_ROUND);
		ack(2 * BASE_NS + random_between(0, BASE_NS / 2));
	}
	assert_between(law.base_rtt_ns, 2 * BASE_NS, 2.5 * BASE_NS);
	assert_int_not_equal(law.state, POWERCC_STATE_DRAIN);
}

TEST(a_base_rtt_that_falls_starts_a_drain)
{
	settle();
	rounds(1, BASE_NS / 2);
	assert_int_equal(law.base_rtt_ns, BASE_NS / 2);
	assert_int_equal(law.state, POWERCC_STATE_DRAIN);
	rounds(2, BASE_NS / 2);
	assert_int_not_equal(law.state, POWERCC_STATE_DRAIN);
}

TEST(a_flow_that_joins_a_standing_queue_finds_the_path_under_it)
{
	start();
	ack(3 * BASE_NS);
	for (int i = 0; i < MANY_ROUNDS; i++)
		round_through(SHARE_BPS, BASE_NS);
	assert_int_equal(law.base_rtt_ns, BASE_NS);
}

TEST(a_mark_cuts_at_once_in_every_state_and_once_a_round)
{
	for (int from = POWERCC_STATE_START; from <= POWERCC_STATE_RECOVERY; from++) {
		u64 before_bps;

		settle();
		law.state = from;
		before_bps = law.committed_bps;
		last.ack_seq += from == POWERCC_STATE_RECOVERY ? ACKS_PER_ROUND : 0;
		last.ecn = true;
		assert_true(ack(BASE_NS));
		assert_int_equal(law.state, POWERCC_STATE_RECOVERY);
		assert_between(law.committed_bps, 0.49 * before_bps, 0.95 * before_bps);

		before_bps = law.committed_bps;
		assert_false(ack(BASE_NS));
		assert_int_equal(law.committed_bps, before_bps);
	}
}

TEST(a_mark_on_the_first_ack_counts_unless_marks_are_turned_off)
{
	u64 rates[3];

	for (int i = 0; i < 3; i++) {
		start();
		last.ecn = i;
		if (i == 2)
			params.ecn_floor_permille = 0;
		ack(BASE_NS);
		rates[i] = law.committed_bps;
	}
	assert_true(rates[1] < 0.95 * rates[0]);
	assert_int_equal(rates[2], rates[0]);
}

TEST(marks_alone_bring_the_window_down_to_a_packet)
{
	settle();
	last.ecn = true;
	rounds(MANY_ROUNDS, BASE_NS);
	assert_true(window_bytes() <= 1.5 * POWERCC_NOMINAL_PACKET_BYTES);
}

TEST(a_loss_cuts_by_the_queue_that_was_in_sight)
{
	const u64 rtts_ns[] = { BASE_NS, BASE_NS * 4 / 3, 10 * BASE_NS };
	const double kept[] = { 1, 0.75, 0.5 };

	for (size_t i = 0; i < ARRAY_SIZE(rtts_ns); i++) {
		u64 before_bps;

		settle();
		before_bps = law.committed_bps;
		law.last_rtt_ns = rtts_ns[i];
		powercc_law_loss(&law, &params, 1);
		assert_true(law.committed_bps < before_bps);
		assert_between((double)law.committed_bps / before_bps, kept[i] - 0.1,
			       kept[i] + 0.1);
	}
}

TEST(a_loss_halves_a_start_and_a_recovery)
{
	start();
	ack(BASE_NS);
	for (int i = 0; i < 2; i++) {
		u64 before_bps = law.committed_bps;

		powercc_law_loss(&law, &params, 1);
		assert_close(law.committed_bps, before_bps / 2);
	}
}

TEST(a_loss_before_any_ack_leaves_one_packet)
{
	start();
	powercc_law_loss(&law, &params, 1);
	assert_int_equal(window_bytes(), POWERCC_NOMINAL_PACKET_BYTES);
	rounds(40, BASE_NS);
	assert_int_equal(law.rate_bps, LINE_BPS);
}

TEST(a_recovery_does_not_rise_and_lasts_a_round)
{
	u64 cut_bps;

	settle();
	powercc_law_loss(&law, &params, 1);
	cut_bps = law.committed_bps;
	rounds(1, BASE_NS);
	assert_int_equal(law.committed_bps, cut_bps);
	assert_int_not_equal(law.state, POWERCC_STATE_RECOVERY);
	rounds(4, BASE_NS);
	assert_true(law.committed_bps > cut_bps);
}

/* The buffer may be shorter than the target. */
TEST(frequent_losses_shorten_the_target)
{
	u64 before_ns;

	settle();
	before_ns = target_ns();
	for (int i = 0; i < 40; i++) {
		powercc_law_loss(&law, &params, 1);
		round_through(SHARE_BPS, BASE_NS);
		round_through(SHARE_BPS, BASE_NS);
	}
	assert_true(target_ns() < 0.8 * before_ns);

	settle_at(SHARE_BPS);
	assert_between(target_ns(), 0.9 * before_ns, 1.1 * before_ns);
}

TEST(a_pause_of_any_length_keeps_the_path_and_the_line_rate)
{
	for (u64 idle_ns = BASE_NS; idle_ns < 1000 * NSEC_PER_SEC; idle_ns *= 10) {
		start();
		rounds(40, BASE_NS);
		assert_false(powercc_law_resume(&law, &params, BASE_NS / 2, 1));
		assert_true(powercc_law_resume(&law, &params, idle_ns, 1));
		last.now_ns += idle_ns;
		for (int i = 0; i < 4; i++) {
			assert_int_equal(sending_bps(BASE_NS), LINE_BPS);
			rounds(1, BASE_NS);
		}
		assert_int_equal(law.base_rtt_ns, BASE_NS);
	}
}

/* An incast that repeats must not begin each time with every sender's first window. */
TEST(a_low_rate_outlasts_a_short_pause_and_not_a_long_one)
{
	u64 slow_bps, new_bps;

	start();
	new_bps = powercc_rate_bps(window_bytes(), BASE_NS);
	settle_at(GBIT);
	slow_bps = law.committed_bps;

	powercc_law_resume(&law, &params, 100 * US, 1);
	assert_between(law.committed_bps, 0.9 * slow_bps, 1.2 * slow_bps);
	powercc_law_resume(&law, &params, 1000 * NSEC_PER_SEC, 1);
	assert_between(law.committed_bps, new_bps / 2, new_bps);
}

TEST(the_bounds_of_the_settings_are_for_each_qp)
{
	settle();
	params.line_rate_bps = GBIT;
	params.min_rate_bps = GBIT;
	last.qps = 3;
	rounds(1, BASE_NS);
	assert_int_equal(law.rate_bps, 3 * GBIT);
	powercc_law_loss(&law, &params, 3);
	assert_int_equal(law.rate_bps, 3 * GBIT);
}

/* The command warns of just these. */
TEST(settings_that_are_said_to_be_ignored_change_nothing)
{
	struct powercc_law_state plain, changed;

	settle();
	plain = powercc_law_save(&law);
	for (int run = 0; run < 20; run++) {
		for (int id = 0; id < POWERCC_SETTING_COUNT; id++) {
			if (powercc_profile_ignores(POWERCC_PROFILE_ADAPTIVE, id))
				params.by_id[id] =
					random_extreme(powercc_settings[id].min,
						       powercc_setting_max(&powercc_settings[id]));
		}
		restart();
		settle_at(SHARE_BPS);
		changed = powercc_law_save(&law);
		assert_memory_equal(&changed, &plain, sizeof(plain));
	}
}

/* Any state that a recording may hold. */
static void load_random_state(void)
{
	struct powercc_law_state saved;

	for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++)
		saved.by_id[id] =
			random_extreme(powercc_law_fields[id].min, powercc_law_fields[id].max);
	law = powercc_law_load(&saved);
	powercc_law_bound(&law, &params, last.qps);
}

static void random_event(void)
{
	double kind = drand48();

	if (kind < 0.05) {
		powercc_law_loss(&law, &params, last.qps);
	} else if (kind < 0.1) {
		powercc_law_resume(&law, &params, random_extreme(0, U64_MAX), 1);
	} else {
		last.now_ns += random_extreme(0, U64_MAX - last.now_ns) >> random_between(0, 40);
		if (drand48() < 0.5)
			last.rtt_ns = random_extreme(0, U64_MAX) >> random_between(0, 40);
		last.snd_nxt += random_between(0, 2);
		last.ack_seq = random_between(last.ack_seq, last.snd_nxt);
		last.ecn = drand48() < 0.1;
		last.app_limited = drand48() < 0.1;
		last.bytes = random_extreme(0, U64_MAX);
		last.step_ns = drand48() < 0.1 ? random_extreme(0, U64_MAX) : 0;
		powercc_law_ack(&law, &params, last);
	}
}

/* The sanitizer catches a division by zero. A value that wraps leaves its range. */
TEST(extreme_inputs_and_loaded_states_stay_in_range)
{
	for (int run = 0; run < 4000; run++) {
		u64 most_bps;

		params = defaults(POWERCC_PROFILE_ADAPTIVE, random_extreme(0, U64_MAX));
		params.min_rate_bps = random_extreme(POWERCC_RATE_MIN_BPS, params.line_rate_bps);
		params.start_rate_bps = random_extreme(params.min_rate_bps, params.line_rate_bps);
		params.ecn_floor_permille = random_extreme(0, POWERCC_POWER_MAX_PERMILLE);
		params.rtt_floor_ns = random_extreme(0, POWERCC_RTT_MAX_NS);
		params.weight = random_extreme(1, POWERCC_WEIGHT_MAX);
		restart();
		last.qps = drand48() < 0.5 ? 1 : random_extreme(0, U64_MAX);
		most_bps = powercc_min(
			powercc_mul_div(params.line_rate_bps, powercc_max(last.qps, 1), 1),
			POWERCC_RATE_MAX_BPS);
		if (run % 2)
			load_random_state();

		for (int i = 0; i < 50; i++) {
			struct powercc_law_state saved;

			random_event();
			assert_in_range(law.rate_bps, params.min_rate_bps, most_bps);
			assert_in_range(law.committed_bps, params.min_rate_bps, most_bps);
			saved = powercc_law_save(&law);
			for (int id = 0; id < POWERCC_LAW_FIELD_COUNT; id++) {
				const struct powercc_setting *field = &powercc_law_fields[id];

				if (saved.by_id[id] < field->min || saved.by_id[id] > field->max)
					fail_msg("run %d: %s is %llu", run, field->name,
						 saved.by_id[id]);
			}
		}
	}
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(the_first_window_grows_with_the_start_rate),
		CASE(the_first_ack_keeps_the_window_and_gives_the_base_rtt),
		CASE(an_ack_without_a_sample_changes_nothing),
		CASE(a_start_multiplies_the_rate_each_round_up_to_the_line_rate),
		CASE(a_queue_ends_a_start_at_once),
		CASE(a_flow_fills_its_share_and_its_own_queue_never_becomes_the_base_rtt),
		CASE(a_delay_over_the_target_lowers_the_window_and_one_under_it_raises_it),
		CASE(the_same_delay_has_more_power_while_it_grows),
		CASE(the_samples_of_a_round_do_not_add_up),
		CASE(one_very_late_ack_does_no_lasting_harm),
		CASE(the_target_is_longer_for_a_smaller_share_of_each_weight),
		CASE(a_path_that_stays_free_brings_a_new_start),
		CASE(a_flow_gains_no_rate_far_beyond_what_it_uses),
		CASE(a_flow_that_counts_no_bytes_still_starts),
		CASE(the_window_covers_the_time_that_a_rate_takes_to_act),
		CASE(jitter_raises_the_target_while_it_lasts),
		CASE(a_growing_queue_is_no_jitter),
		CASE(jitter_counts_only_as_far_as_the_hosts_can_cause_it),
		CASE(an_rtt_under_the_floor_counts_as_the_floor),
		CASE(a_pause_keeps_the_rate_of_a_port_that_is_faster_than_it_reports),
		CASE(a_drain_sends_less_and_keeps_the_rate_for_afterwards),
		CASE(a_delay_that_a_drain_does_not_move_becomes_the_base_rtt),
		CASE(noise_on_a_longer_route_does_not_keep_a_drain_going),
		CASE(a_base_rtt_that_falls_starts_a_drain),
		CASE(a_flow_that_joins_a_standing_queue_finds_the_path_under_it),
		CASE(a_mark_cuts_at_once_in_every_state_and_once_a_round),
		CASE(a_mark_on_the_first_ack_counts_unless_marks_are_turned_off),
		CASE(marks_alone_bring_the_window_down_to_a_packet),
		CASE(a_loss_cuts_by_the_queue_that_was_in_sight),
		CASE(a_loss_halves_a_start_and_a_recovery),
		CASE(a_loss_before_any_ack_leaves_one_packet),
		CASE(a_recovery_does_not_rise_and_lasts_a_round),
		CASE(frequent_losses_shorten_the_target),
		CASE(a_pause_of_any_length_keeps_the_path_and_the_line_rate),
		CASE(a_low_rate_outlasts_a_short_pause_and_not_a_long_one),
		CASE(the_bounds_of_the_settings_are_for_each_qp),
		CASE(settings_that_are_said_to_be_ignored_change_nothing),
		CASE(extreme_inputs_and_loaded_states_stay_in_range),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
