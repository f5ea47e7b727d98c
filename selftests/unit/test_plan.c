// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The plugin's tables and plans. */
#include <math.h>

#include <ibcc/plan.h>
#include <ibcc/rates.h>

#include "unit.h"

static struct ca_plan planned(const struct settings *settings, u64 rate_bps)
{
	struct message error;
	struct ca_plan plan;

	assert_int_equal(plan_ca(&plan, settings, rate_bps, 128, &error), 0);
	return plan;
}

static double distance(u16 entry, double share)
{
	return fabs(log(entry_share(entry) / share));
}

TEST(an_entry_is_a_delay)
{
	assert_close(entry_share(0x0000), 1.0);
	assert_close(entry_share(0xc001), 8.0 / 9);
	assert_close(entry_share(0x4003), 0.4);
	assert_close(entry_share(0x3fff), 1.0 / 16384);
}

TEST(no_entry_is_nearer_to_the_constant_factor)
{
	for (int round = 0; round < 20; round++) {
		unsigned int entries = 2 + lrand48() % 500;
		double lowest = exp(-log(16384) * drand48());
		struct table table = table_generate(entries, lowest);

		for (int sample = 0; sample < 8; sample++) {
			unsigned int index = sample ? lrand48() % entries : entries - 1;
			double share = pow(lowest, (double)index / (entries - 1));
			double best = INFINITY;

			for (unsigned int entry = 0; entry <= UINT16_MAX; entry++)
				best = fmin(best, distance(entry, share));
			assert_between(distance(table_at(&table, index), share), 0, best + 1e-9);
		}
	}
}

TEST(a_table_starts_at_the_link_and_never_rises)
{
	for (int round = 0; round < 200; round++) {
		struct table table = table_generate(1 + lrand48() % 2000, exp(-15 * drand48()));

		assert_int_equal(table_at(&table, 0), 0);
		for (unsigned int i = 1; i < table.entries; i++)
			assert_between(entry_share(table_at(&table, i)), 1.0 / 16384,
				       entry_share(table_at(&table, i - 1)));
	}
}

TEST(a_table_ends_at_the_longest_delay)
{
	struct table table = table_generate(64, 1e-9);

	assert_int_equal(table_at(&table, 63), 0x3fff);
	assert_close(table.step, pow(16384, -1.0 / 63));
}

TEST(a_table_ends_at_four_times_the_fan_in)
{
	struct settings settings = default_settings;
	struct ca_plan plan = planned(&settings, 100 * GBIT);

	assert_close(entry_share(table_at(&plan.table, 127)), 1.0 / 256);
	settings.fan_in = 5;
	plan = planned(&settings, 40 * GBIT);
	assert_close(entry_share(table_at(&plan.table, 127)), 1.0 / 20);
}

static u64 fan_in_for(size_t ca_ports, struct config config)
{
	struct settings inherited = {};

	plan_fabric_size(&inherited, ca_ports);
	return plan_fabric_settings(&config, &inherited).fan_in;
}

TEST(the_fan_in_follows_the_fabric_unless_it_is_given)
{
	const struct config plain = {};
	const struct config given = { .top = { .given = SETTING_BIT(fan_in), .fan_in = 200 } };

	assert_int_equal(fan_in_for(0, plain), 16);
	assert_int_equal(fan_in_for(8, plain), 16);
	assert_int_equal(fan_in_for(9, plain), 32);
	assert_int_equal(fan_in_for(16, plain), 32);
	assert_int_equal(fan_in_for(17, plain), 64);
	assert_int_equal(fan_in_for(40000, plain), 64);
	assert_int_equal(fan_in_for(8, given), 200);
}

/* What is left of a rate after the marks on @packets packets. */
static double left_after(double packets, u64 rate_bps, u64 rtt, u64 marking_rate)
{
	struct settings settings = default_settings;
	struct message error;
	struct ca_plan plan;

	settings.table_entries = 8192;
	settings.rtt = rtt;
	settings.marking_rate = marking_rate;
	assert_int_equal(plan_ca(&plan, &settings, rate_bps, 8192, &error), 0);
	return pow(plan.table.step,
		   packets / (double)(marking_rate + 1) * plan_first_sl(&plan)->ccti_increase);
}

TEST(marks_cut_a_rate_in_256_packets_or_two_rtts)
{
	for (u64 marking_rate = 5; marking_rate <= 40; marking_rate *= 2) {
		assert_between(left_after(256, 40 * GBIT, 10 * US, marking_rate), 0.35, 0.39);
		assert_between(left_after(256, 400 * GBIT, 2 * US, marking_rate), 0.35, 0.39);
		/* 80 us are 977 packets. */
		assert_between(left_after(977, 400 * GBIT, 40 * US, marking_rate), 0.35, 0.39);
	}
}

TEST(the_timer_follows_speed_and_rtt)
{
	struct settings settings = default_settings;
	struct ca_plan plan;

	settings.ccti_increase = (struct per_sl){ .given = 1, .values = { 1 } };
	/* (10 us + 1.75 * 64 * 3.604 us) / 1.024 us */
	plan = planned(&settings, 100 * GBIT);
	assert_int_equal(cl_ntoh16(plan_first_sl(&plan)->ccti_timer), 404);
	plan = planned(&settings, 200 * GBIT);
	assert_int_equal(cl_ntoh16(plan_first_sl(&plan)->ccti_timer), 207);
	settings.rtt = 1034 * US;
	plan = planned(&settings, 100 * GBIT);
	assert_int_equal(cl_ntoh16(plan_first_sl(&plan)->ccti_timer), 1404);
}

TEST(any_settings_give_a_plan_that_recovers)
{
	for (int round = 0; round < 5000; round++) {
		struct settings settings = default_settings;
		const ib_ca_cong_entry_t *entry;
		struct ca_plan plan;

		settings.rtt = POWERCC_RTT_MIN_NS << lrand48() % 20;
		settings.fan_in = 1 + lrand48() % IB_LID_UCAST_END_HO;
		settings.marking_rate = UINT16_MAX >> lrand48() % 17;
		settings.table_entries = 1 + lrand48() % 200;
		settings.min_rate = POWERCC_RATE_MIN_BPS << lrand48() % 15;
		plan = planned(&settings, rate_from_code(lrand48() % 256));
		entry = plan_first_sl(&plan);
		assert_between(cl_ntoh16(entry->ccti_timer), 1, UINT16_MAX);
		assert_between(entry->ccti_increase, 1, UINT8_MAX);
		assert_between(entry->trigger_threshold, 0, plan.table.entries - 1);
	}
}

static unsigned int threshold_at(u64 rate_bps, u64 rtt, u64 buffer_bytes)
{
	struct config config = {
		.top.given = SETTING_BIT(rtt) | SETTING_BIT(switch_buffer_bytes),
		.top.rtt = rtt,
		.top.switch_buffer_bytes = buffer_bytes,
	};
	struct link links[2] = { [1].rate_bps = rate_bps };
	struct endport port = { .rate_bps = rate_bps, .links = links, .last_port = 1 };
	struct switch_plan plan;

	port.node_type = IB_NODE_TYPE_SWITCH;
	plan_switch(&plan, &config, &(struct settings){}, &port, false);
	return plan.ports[1].threshold;
}

TEST(the_threshold_follows_speed_and_rtt)
{
	/* A sixteenth is 65,536 bytes. A seventh of the path is 17,857, 71,429 and 142,857. */
	assert_int_equal(threshold_at(100 * GBIT, 10 * US, 1 << 20), 15);
	assert_int_equal(threshold_at(400 * GBIT, 10 * US, 1 << 20), 14);
	assert_int_equal(threshold_at(400 * GBIT, 20 * US, 1 << 20), 13);
}

TEST(the_threshold_allows_a_queue_of_six_packets)
{
	assert_int_equal(threshold_at(10 * GBIT, 1 * US, 128 << 10), 13);
	assert_int_equal(threshold_at(10 * GBIT, 1 * US, 256 << 10), 14);
}

TEST(the_threshold_leaves_most_of_the_buffer_free)
{
	assert_int_equal(threshold_at(600 * GBIT, 1000 * MS, 128 << 10), 13);
	assert_int_equal(threshold_at(10 * GBIT, 1 * US, 4096), 13);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(an_entry_is_a_delay),
		CASE(no_entry_is_nearer_to_the_constant_factor),
		CASE(a_table_starts_at_the_link_and_never_rises),
		CASE(a_table_ends_at_the_longest_delay),
		CASE(a_table_ends_at_four_times_the_fan_in),
		CASE(the_fan_in_follows_the_fabric_unless_it_is_given),
		CASE(marks_cut_a_rate_in_256_packets_or_two_rtts),
		CASE(the_timer_follows_speed_and_rtt),
		CASE(any_settings_give_a_plan_that_recovers),
		CASE(the_threshold_follows_speed_and_rtt),
		CASE(the_threshold_allows_a_queue_of_six_packets),
		CASE(the_threshold_leaves_most_of_the_buffer_free),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
