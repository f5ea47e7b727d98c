// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The control loop, on a switch whose counters the test turns. */
#include <ibcc/loop.h>

#include "unit.h"

#define PORTS 4
#define HOT 2 /* to a host; the others go to switches */
#define FEEDER 3
#define RATE_BPS (100 * GBIT)
#define PERIOD_WORDS (RATE_BPS / 32)
#define TIGHTEST 10
#define REST 175

struct bench {
	struct loop *loop;
	u64 now;
	unsigned int reads;
	unsigned int changes;
	struct port_mask marks;
	double sends[PORTS + 1], waits[PORTS + 1], feeder_waits[PORTS + 1];
	struct loop_counters own[PORTS + 1], feeders[PORTS + 1];
};

static struct bench start(u16 tightest, u16 hot_rate)
{
	struct bench bench = { .loop = loop_create(PORTS) };

	for (unsigned int port = 1; port <= PORTS; port++) {
		loop_set_link(bench.loop, port, RATE_BPS, port == HOT, tightest, REST,
			      port == HOT ? hot_rate : REST);
		bench.feeders[port].waited = 1;
	}
	return bench;
}

static void count(u64 *counter, double share)
{
	if (*counter != COUNTER_UNKNOWN)
		*counter += (u64)(share * PERIOD_WORDS);
}

/* Returns the hot port's rate. */
static unsigned int run(struct bench *bench, int periods)
{
	struct loop_read read;

	while (periods--) {
		bench->now += NSEC_PER_SEC;
		for (unsigned int port = 1; port <= PORTS; port++) {
			count(&bench->own[port].sent, bench->sends[port]);
			count(&bench->own[port].waited, bench->waits[port]);
			count(&bench->feeders[port].waited, bench->feeder_waits[port]);
		}
		loop_take_log(bench->loop, bench->marks.bytes);
		for (; loop_next_read(bench->loop, &read); bench->reads++)
			loop_take_counters(bench->loop, &read,
					   (read.feeder ? bench->feeders : bench->own)[read.port],
					   bench->now);
		bench->changes += loop_decide(bench->loop, bench->now);
	}
	return bench->loop->links[HOT].rate;
}

static void load(struct bench *bench, double use, double feeder_wait)
{
	port_mask_set(&bench->marks, HOT);
	bench->sends[HOT] = use;
	bench->feeder_waits[FEEDER] = feeder_wait;
}

TEST(a_quiet_switch_needs_no_counter)
{
	struct bench bench = start(TIGHTEST, REST);

	assert_int_equal(run(&bench, 100), REST);
	assert_int_equal(bench.reads, 0);
	assert_false(loop_is_active(bench.loop));
	free(bench.loop);
}

TEST(a_lasting_hot_spot_is_tightened_once)
{
	struct bench bench = start(TIGHTEST, REST);

	load(&bench, 1, 0.8);
	assert_int_equal(run(&bench, 2), REST);
	assert_int_equal(run(&bench, 1), TIGHTEST);
	assert_int_equal(bench.loop->links[HOT].reason, LOOP_HOLDS_UP);
	assert_close(bench.loop->links[HOT].held_up, 0.8);

	load(&bench, 0.92, 0);
	bench.reads = 0;
	assert_int_equal(run(&bench, 1000), TIGHTEST);
	assert_int_equal(bench.changes, 1);
	assert_int_equal(bench.reads, 1000);

	load(&bench, 0.8, 0.2);
	assert_int_equal(run(&bench, 4), TIGHTEST);
	assert_int_equal(run(&bench, 1), 21);
	assert_int_equal(run(&bench, 15), REST);
	assert_false(loop_is_active(bench.loop));
	free(bench.loop);
}

TEST(gaps_or_free_feeders_leave_a_port_at_rest)
{
	struct bench bench = start(TIGHTEST, REST);

	load(&bench, 0.93, 0.8);
	assert_int_equal(run(&bench, 20), REST);
	load(&bench, 1, 0.02);
	assert_int_equal(run(&bench, 20), REST);
	free(bench.loop);
}

TEST(a_wait_counts_as_use_only_towards_a_host)
{
	struct bench bench = start(TIGHTEST, REST);

	load(&bench, 0.4, 0.8);
	bench.waits[HOT] = 0.6;
	port_mask_set(&bench.marks, 1);
	bench.sends[1] = 0.4;
	bench.waits[1] = 0.6;
	assert_int_equal(run(&bench, 5), TIGHTEST);
	assert_int_equal(bench.loop->links[1].rate, REST);

	/* The senders now keep to the host's rate, and the port seldom waits. */
	load(&bench, 0.4, 0);
	bench.waits[HOT] = 0.05;
	assert_int_equal(run(&bench, 100), TIGHTEST);
	bench.waits[HOT] = 0;
	assert_int_equal(run(&bench, 20), REST);
	free(bench.loop);
}

TEST(a_counter_that_wraps_or_is_cleared_changes_nothing)
{
	struct bench bench = start(TIGHTEST, REST);

	load(&bench, 0.5, 0.8);
	bench.own[HOT].sent = U64_MAX - 3 * PERIOD_WORDS - 7;
	assert_int_equal(run(&bench, 20), REST);

	load(&bench, 1, 0.8);
	assert_int_equal(run(&bench, 3), TIGHTEST);
	for (int i = 0; i < 20; i++) {
		bench.own[HOT].sent = 20 - i;
		assert_int_equal(run(&bench, 1), TIGHTEST);
	}
	free(bench.loop);
}

TEST(a_broken_counter_speaks_for_tightening)
{
	for (int fault = 0; fault < 4; fault++) {
		struct bench bench = start(TIGHTEST, REST);

		load(&bench, fault == 0 ? 0 : 1, fault < 2 ? 0.8 : 0);
		if (fault == 1)
			bench.own[HOT].sent = COUNTER_UNKNOWN;
		if (fault == 2)
			bench.feeders[FEEDER].waited = COUNTER_UNKNOWN;
		if (fault == 3)
			memset(bench.feeders, 0, sizeof(bench.feeders));
		assert_int_equal(run(&bench, 50), TIGHTEST);
		assert_int_equal(bench.changes, 1);

		bench.marks = (struct port_mask){};
		assert_int_equal(run(&bench, 20), REST);
		free(bench.loop);
	}
}

TEST(a_hot_spot_that_comes_and_goes_ends_up_tightened_for_good)
{
	struct bench bench = start(TIGHTEST, REST);

	for (int round = 0; round < 100; round++) {
		load(&bench, 1, 0.8);
		run(&bench, 5);
		load(&bench, 0.1, 0);
		run(&bench, 12);
	}
	assert_in_range(bench.changes, 1, 7);
	free(bench.loop);
}

/* As long bursts do, this traffic fills the link only while the port is at rest. */
TEST(steady_traffic_that_relapses_is_tried_ever_more_rarely)
{
	struct bench bench = start(TIGHTEST, REST);
	unsigned int rate = REST;

	for (int period = 0; period < 1000; period++) {
		load(&bench, rate == REST ? 1 : 0.85, 0.8);
		rate = run(&bench, 1);
	}
	assert_int_equal(bench.loop->links[HOT].tightenings, 6);

	/* After a long rest, the next hot spot is a first one again. */
	load(&bench, 0.5, 0);
	assert_int_equal(run(&bench, 1000), REST);
	load(&bench, 1, 0.8);
	assert_int_equal(run(&bench, 2), TIGHTEST);
	load(&bench, 0.5, 0);
	assert_int_equal(run(&bench, 20), REST);
	free(bench.loop);
}

TEST(a_rate_that_it_finds_is_kept_and_then_relaxed)
{
	struct bench bench = start(TIGHTEST, TIGHTEST);

	assert_int_equal(bench.loop->links[HOT].reason, LOOP_FOUND_TIGHT);
	load(&bench, 0.99, 0);
	assert_int_equal(run(&bench, 50), TIGHTEST);
	load(&bench, 0.5, 0);
	assert_int_equal(run(&bench, 20), REST);
	free(bench.loop);
}

TEST(a_pinned_port_is_not_even_read)
{
	struct bench bench = start(REST, REST);

	load(&bench, 1, 0.8);
	assert_int_equal(run(&bench, 20), REST);
	assert_int_equal(bench.reads, 0);
	free(bench.loop);
}

static u64 any_count(void)
{
	return lrand48() % 4 ? (u64)lrand48() << lrand48() % 34 : COUNTER_UNKNOWN;
}

TEST(any_counters_keep_the_rates_and_the_reads_in_bounds)
{
	struct bench bench = start(TIGHTEST, REST);

	for (int period = 0; period < 20000; period++) {
		unsigned int port = 1 + lrand48() % PORTS;

		bench.own[port] = (struct loop_counters){ any_count(), any_count() };
		bench.feeders[port].waited = any_count();
		bench.sends[port] = drand48() * 1.2;
		bench.marks.bytes[sizeof(bench.marks) - 1] = period / 100 % 2 ? lrand48() : 0;
		bench.reads = 0;
		run(&bench, 1);
		assert_in_range(bench.reads, 0, 2 * PORTS);
		assert_in_range(bench.loop->links[port].rate, TIGHTEST, REST);
	}
	assert_true(bench.changes > 0);
	free(bench.loop);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(a_quiet_switch_needs_no_counter),
		CASE(a_lasting_hot_spot_is_tightened_once),
		CASE(gaps_or_free_feeders_leave_a_port_at_rest),
		CASE(a_wait_counts_as_use_only_towards_a_host),
		CASE(a_counter_that_wraps_or_is_cleared_changes_nothing),
		CASE(a_broken_counter_speaks_for_tightening),
		CASE(a_hot_spot_that_comes_and_goes_ends_up_tightened_for_good),
		CASE(steady_traffic_that_relapses_is_tried_ever_more_rarely),
		CASE(a_rate_that_it_finds_is_kept_and_then_relaxed),
		CASE(a_pinned_port_is_not_even_read),
		CASE(any_counters_keep_the_rates_and_the_reads_in_bounds),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
