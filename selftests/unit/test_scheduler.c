// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The library's scheduler, on a path of 100 Gbit/s and 40 us whose packets have 1 KB. */
#include <transport/scheduler.h>

#include "unit.h"

#define MTU 1024
#define RTT_NS (40 * US)
#define LONG_BYTES (1 << 30)
#define SLOTS 128

static struct powercc_scheduler scheduler;
static struct powercc_queue queues[3];
static u64 now_ns;

static struct powercc_segment send(u64 bytes)
{
	return powercc_scheduler_sent(&scheduler, &queues[0], bytes, now_ns);
}

static u64 complete(struct powercc_segment segment, u64 bytes, u64 least_ns, u64 most_ns)
{
	assert_true(segment.sent_ns);
	now_ns = segment.sent_ns + most_ns;
	powercc_scheduler_completed(&scheduler, &queues[0], &segment);
	return powercc_scheduler_sample(&scheduler, &segment, bytes, segment.sent_ns + least_ns,
					now_ns);
}

static u64 round_trip(u64 bytes, u64 least_ns, u64 most_ns)
{
	return complete(send(bytes), bytes, least_ns, most_ns);
}

static void start(void)
{
	const struct powercc_params params = defaults(POWERCC_PROFILE_ADAPTIVE, 100 * GBIT);

	now_ns = 1 * MS;
	memset(queues, 0, sizeof(queues));
	powercc_scheduler_init(&scheduler, &params, MTU, false);
	round_trip(MTU, RTT_NS, RTT_NS);
}

TEST(scheduler_cuts_a_timed_packet_and_then_a_quarter_of_an_rtt)
{
	start();
	assert_int_equal(powercc_scheduler_cut(&scheduler, 16 * MTU, SLOTS), 16 * MTU);
	powercc_scheduler_join(&scheduler, &queues[0]);
	assert_int_equal(powercc_scheduler_cut(&scheduler, LONG_BYTES, SLOTS), MTU);
	assert_true(send(MTU).sent_ns);
	assert_int_equal(powercc_scheduler_cut(&scheduler, LONG_BYTES, SLOTS), 4 * MTU);
	assert_false(send(4 * MTU).sent_ns);
	assert_int_equal(powercc_scheduler_cut(&scheduler, LONG_BYTES, SLOTS), MTU);
	assert_int_equal(powercc_scheduler_cut(&scheduler, LONG_BYTES, 1), 22 * MTU);
}

TEST(scheduler_takes_neither_a_late_poll_nor_a_long_message_for_a_queue)
{
	start();
	assert_int_equal(round_trip(MTU, 0, 10 * RTT_NS), RTT_NS);
	assert_int_equal(round_trip(MTU, RTT_NS + 2 * US, 10 * RTT_NS), RTT_NS + 2 * US);
	assert_int_equal(round_trip(16 * MTU, RTT_NS + 20 * US, RTT_NS + 20 * US), RTT_NS);
	assert_int_equal(round_trip(MTU, 0, RTT_NS - US), RTT_NS - US);
}

TEST(scheduler_takes_a_doubled_rtt_for_a_loss_until_it_lasts)
{
	u64 rate_bps;

	start();
	rate_bps = scheduler.law.rate_bps;
	round_trip(MTU, 5 * RTT_NS, 5 * RTT_NS);
	assert_int_equal(scheduler.law.rate_bps, rate_bps / 2);
	round_trip(MTU, 5 * RTT_NS, 5 * RTT_NS);
	assert_int_equal(scheduler.law.sample_ns, RTT_NS);
	round_trip(MTU, 5 * RTT_NS, 5 * RTT_NS);
	assert_int_equal(scheduler.law.sample_ns, 5 * RTT_NS);
}

TEST(scheduler_counts_what_is_overtaken_until_it_is_stuck)
{
	struct powercc_segment stuck;
	int samples = 0;

	start();
	stuck = send(MTU);
	for (int i = 0; i < 100; i++)
		send(MTU);
	assert_false(powercc_scheduler_is_overdue(&scheduler, &stuck));
	send(4 * MTU);
	for (; !powercc_scheduler_window_open(&scheduler) && samples < 100; samples++)
		round_trip(MTU, RTT_NS, RTT_NS);
	assert_between(samples, 8, 10);
	assert_true(powercc_scheduler_is_overdue(&scheduler, &stuck));
}

TEST(scheduler_shares_bytes_and_not_messages)
{
	const u64 message_bytes[ARRAY_SIZE(queues)] = { 100, 4 * MTU, 300 * MTU };
	double sums[ARRAY_SIZE(queues)] = {};

	start();
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++)
		powercc_scheduler_join(&scheduler, &queues[i]);
	while (sums[0] < 30e6) {
		struct powercc_queue *queue = powercc_scheduler_turn(&scheduler);

		powercc_scheduler_sent(&scheduler, queue, message_bytes[queue - queues], now_ns);
		sums[queue - queues] += (double)message_bytes[queue - queues];
	}
	assert_between(sums[1] / sums[0], 0.98, 1.02);
	assert_between(sums[2] / sums[0], 0.98, 1.02);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(scheduler_cuts_a_timed_packet_and_then_a_quarter_of_an_rtt),
		CASE(scheduler_takes_neither_a_late_poll_nor_a_long_message_for_a_queue),
		CASE(scheduler_takes_a_doubled_rtt_for_a_loss_until_it_lasts),
		CASE(scheduler_counts_what_is_overtaken_until_it_is_stuck),
		CASE(scheduler_shares_bytes_and_not_messages),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
