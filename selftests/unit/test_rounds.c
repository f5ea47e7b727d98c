// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rounds of a QP that hardware paces. Every RTT is 100 us. */
#include <transport/rounds.h>

#include "unit.h"

#define RTT_NS (100 * US)

static struct powercc_params params;
static struct powercc_rounds rounds;

static struct powercc_ack ack_at(u64 now_ns)
{
	struct powercc_ack ack = { .now_ns = now_ns, .rtt_ns = RTT_NS };

	powercc_rounds_ack(&rounds, &params, &ack);
	return ack;
}

/* Returns the number of the round that the first ACK begins, at 1 ms. */
static u64 start(void)
{
	params = defaults(POWERCC_PROFILE_ADAPTIVE, 100 * GBIT);
	powercc_rounds_init(&rounds, &params, 0);
	return ack_at(1 * MS).ack_seq;
}

TEST(round_lasts_until_a_packet_at_its_rate_is_acknowledged)
{
	u64 first = start();
	u64 first_bps = rounds.law.committed_bps;

	assert_int_equal(ack_at(5 * MS).ack_seq, first);
	powercc_rounds_applied(&rounds, rounds.round, 6 * MS);
	assert_int_equal(ack_at(6 * MS + RTT_NS - 1).ack_seq, first);
	assert_int_equal(rounds.law.committed_bps, first_bps);

	assert_int_equal(ack_at(6 * MS + RTT_NS).ack_seq, first + 1);
	assert_true(rounds.law.committed_bps > first_bps);
}

TEST(step_is_the_wait_for_the_first_rate_of_a_round)
{
	start();
	powercc_rounds_applied(&rounds, rounds.round, 3 * MS);
	powercc_rounds_applied(&rounds, rounds.round, 4 * MS);
	assert_int_equal(ack_at(5 * MS).step_ns, 2 * MS);
}

TEST(losses_count_once_until_the_cut_has_acted)
{
	u64 first_bps, cut_bps;

	start();
	first_bps = rounds.law.committed_bps;
	assert_false(powercc_rounds_in_recovery(&rounds));
	assert_true(powercc_rounds_loss(&rounds, &params, 2 * MS));
	assert_true(powercc_rounds_in_recovery(&rounds));

	assert_false(powercc_rounds_loss(&rounds, &params, 3 * MS));
	powercc_rounds_applied(&rounds, rounds.round, 4 * MS);
	assert_false(powercc_rounds_loss(&rounds, &params, 4 * MS + RTT_NS - 1));
	cut_bps = rounds.law.committed_bps;
	assert_close(cut_bps, first_bps / 2);

	assert_true(powercc_rounds_loss(&rounds, &params, 4 * MS + RTT_NS));
	assert_close(rounds.law.committed_bps, cut_bps / 2);
}

TEST(recovery_ends_with_its_round)
{
	start();
	powercc_rounds_loss(&rounds, &params, 2 * MS);
	powercc_rounds_applied(&rounds, rounds.round, 3 * MS);
	ack_at(4 * MS);
	assert_false(powercc_rounds_in_recovery(&rounds));
	assert_true(powercc_rounds_loss(&rounds, &params, 4 * MS));
}

TEST(a_cut_during_the_drivers_call_has_not_been_applied)
{
	u64 told = start();

	assert_true(powercc_rounds_loss(&rounds, &params, 2 * MS));
	powercc_rounds_applied(&rounds, told, 3 * MS);
	assert_false(powercc_rounds_loss(&rounds, &params, 4 * MS));
}

TEST(the_first_rate_sends_one_window_until_it_can_change)
{
	struct powercc_law law;

	params = defaults(POWERCC_PROFILE_ADAPTIVE, 100 * GBIT);
	powercc_law_init(&law, &params);
	powercc_rounds_init(&rounds, &params, RTT_NS);
	assert_close(powercc_bytes_in(RTT_NS, rounds.law.rate_bps),
		     powercc_law_window_bytes(&law, &params));

	params = defaults(POWERCC_PROFILE_ORIGINAL, 100 * GBIT);
	powercc_rounds_init(&rounds, &params, RTT_NS);
	assert_int_equal(rounds.law.rate_bps, 100 * GBIT);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(round_lasts_until_a_packet_at_its_rate_is_acknowledged),
		CASE(step_is_the_wait_for_the_first_rate_of_a_round),
		CASE(losses_count_once_until_the_cut_has_acted),
		CASE(recovery_ends_with_its_round),
		CASE(a_cut_during_the_drivers_call_has_not_been_applied),
		CASE(the_first_rate_sends_one_window_until_it_can_change),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
