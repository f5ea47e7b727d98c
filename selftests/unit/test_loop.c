// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The adaptive profile in a closed loop, in simulated time. */
#include "model.h"
#include "unit.h"

static struct model reference(int flows)
{
	return (struct model){
		.flows = flows,
		.link_bps = 50 * MBIT,
		.delay_ns = 2 * MS,
		.buffer_packets = 59,
		.measure_from_ns = 1000 * MS,
		.end_ns = 4000 * MS,
	};
}

static void expect(struct model model, double use, double queue, double jain)
{
	struct model_result result = model_run(&model);

	assert_between(result.use, use, 1.02);
	assert_between(result.mean_queue, 0, queue);
	assert_between(result.jain, jain, 1.000001);
	assert_between(result.dropped, 0, model.flows > 10 ? 0.01 : 0.001);
}

TEST(one_flow_fills_the_link_within_thirty_rtts)
{
	struct model model = reference(1);

	model.measure_from_ns = 60 * MS;
	model.end_ns = 100 * MS;
	expect(model, 0.95, 1, 1);
}

TEST(crowds_that_start_together_share_a_short_queue)
{
	expect(reference(10), 0.95, 4, 0.98);
	expect(reference(64), 0.95, 12, 0.95);
}

TEST(late_flows_get_their_share_and_no_more)
{
	struct model model = reference(10);

	model.join_gap_ns = 80 * MS;
	expect(model, 0.95, 4, 0.98);
}

TEST(stalls_and_noise_do_not_throttle_a_flow)
{
	struct model model = reference(1);

	model.stalled_share = 0.15;
	model.stall_max_ns = 5 * MS;
	expect(model, 0.9, 4, 1);

	model = reference(1);
	model.noise_ns = 500 * US;
	expect(model, 0.9, 4, 1);
}

TEST(line_rate_may_say_nothing)
{
	struct model model = reference(10);

	model.line_rate_bps = 10 * GBIT;
	expect(model, 0.95, 4, 0.98);
}

TEST(a_lone_flow_on_a_slow_link_does_not_swing)
{
	struct model model = reference(1);

	model.line_rate_bps = 10 * GBIT;
	model.link_bps = 10 * MBIT;
	model.delay_ns = 5 * MS;
	expect(model, 0.95, 1, 1);
}

TEST(flows_keep_a_share_when_a_rival_fills_the_buffer)
{
	static const int flows[] = { 1, 1, 1, 10 }, buffers[] = { 30, 59, 240, 59 };

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
		struct model model = reference(flows[i]);
		struct model_result result;

		model.buffer_packets = buffers[i];
		model.noise_ns = 300 * US;
		model.rival_from_ns = 500 * MS;
		model.rival_to_ns = model.end_ns = 12000 * MS;
		result = model_run(&model);
		assert_between(result.use, 0.25 * flows[i] / (flows[i] + 1), 1);
		assert_between(result.rival_use, 0.25 / (flows[i] + 1), 1);
	}
}

TEST(the_queue_goes_when_the_rival_does)
{
	static const int flows[] = { 1, 10, 64 };

	for (size_t i = 0; i < ARRAY_SIZE(flows); i++) {
		struct model model = reference(flows[i]);
		struct model_result result;

		model.rival_from_ns = 500 * MS;
		model.rival_to_ns = 3000 * MS;
		model.measure_from_ns = 4000 * MS;
		model.end_ns = 6000 * MS;
		result = model_run(&model);
		assert_between(result.use, 0.9, 1.02);
		assert_between(result.mean_queue, 0, 12);
	}
}

TEST(flows_follow_a_longer_route)
{
	static const u64 delays_us[] = { 2300, 2600, 4000, 10000 };

	for (size_t i = 0; i < ARRAY_SIZE(delays_us); i++) {
		struct model model = reference(1);

		model.change_ns = 500 * MS;
		model.changed_delay_ns = delays_us[i] * US;
		model.measure_from_ns = model.change_ns + 300 * model.changed_delay_ns;
		expect(model, 0.9, 4, 1);
	}
}

TEST(a_standing_queue_does_not_creep_into_the_base_rtt)
{
	struct model model = reference(256);

	model.link_bps = 100 * MBIT;
	model.delay_ns = 5 * MS;
	model.buffer_packets = 200;
	model.join_gap_ns = 500 * US;
	model.measure_from_ns = 13000 * MS;
	model.end_ns = 15000 * MS;
	expect(model, 0.95, 45, 0.95);
}

TEST(constants_scale_to_a_fast_link)
{
	struct model model = reference(10);

	model.hardware = true;
	model.link_bps *= 500;
	model.delay_ns /= 500;
	model.measure_from_ns /= 500;
	model.end_ns /= 500;
	expect(model, 0.95, 4, 0.98);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(one_flow_fills_the_link_within_thirty_rtts),
		CASE(crowds_that_start_together_share_a_short_queue),
		CASE(late_flows_get_their_share_and_no_more),
		CASE(stalls_and_noise_do_not_throttle_a_flow),
		CASE(line_rate_may_say_nothing),
		CASE(a_lone_flow_on_a_slow_link_does_not_swing),
		CASE(flows_keep_a_share_when_a_rival_fills_the_buffer),
		CASE(the_queue_goes_when_the_rival_does),
		CASE(flows_follow_a_longer_route),
		CASE(a_standing_queue_does_not_creep_into_the_base_rtt),
		CASE(constants_scale_to_a_fast_link),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
