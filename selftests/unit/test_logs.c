// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The plugin's reading of congestion logs, by byte offset. ibsim damages the end of a switch's. */
#include <osm-plugin/mad/logs.h>

#include "unit.h"

#define SECOND NSEC_PER_SEC
#define TICKS_PER_SECOND (NSEC_PER_SEC / 1024)

static const struct endport a_switch = { .node_type = IB_NODE_TYPE_SWITCH, .last_port = 254 };

union raw_log {
	u8 bytes[220];
	ib_cong_log_t log;
};

static void put(u8 *at, int bytes, u32 value)
{
	for (; bytes--; value >>= 8)
		at[bytes] = value;
}

/* Entry i is from LID @first_lid + i, and i + 1 ticks old. */
static union raw_log switch_log(unsigned int counter, u32 clock, u16 first_lid)
{
	union raw_log raw = { { 1 } };

	put(raw.bytes + 2, 2, counter);
	put(raw.bytes + 4, 4, clock);
	for (int i = 0; i < 15; i++) {
		u8 *entry = raw.bytes + 40 + 12 * i;

		put(entry, 2, first_lid + i);
		put(entry + 2, 2, 0xbfff);
		entry[4] = i << 4;
		put(entry + 8, 4, clock - 1 - i);
	}
	return raw;
}

TEST(all_fifteen_events_of_a_switch)
{
	/* Its clock has just wrapped. */
	union raw_log raw = switch_log(150, 7, 100);
	struct port_log log = {};

	raw.bytes[8] = 0x40;
	raw.bytes[35] = 0x01;
	raw.bytes[36] = 0x80;
	log_take_events(&log, &a_switch, &raw.log, SECOND);

	assert_int_equal(log.congestion->flow_count, 15);
	for (int i = 0; i < 15; i++) {
		const struct logged_flow *flow = &log.congestion->flows[i];

		assert_int_equal(flow->slid, 100 + i);
		assert_int_equal(flow->dlid, 0xbfff);
		assert_int_equal(flow->sl, i);
		assert_int_equal(flow->last_seen, SECOND - 1024 * (i + 1));
		assert_close(flow->weight, 10);
	}
	for (int port = 0; port <= 254; port++)
		assert_close(log.congestion->link_weights[port],
			     port == 31 || port == 32 || port == 254 ? 50 : 0);
	free(log.congestion);
}

TEST(old_entries_are_not_counted_again)
{
	union raw_log raw = switch_log(2, 5000, 100);
	struct port_log log = {};

	log_take_events(&log, &a_switch, &raw.log, SECOND);
	assert_int_equal(log.congestion->flow_count, 2);
	assert_int_equal(log.congestion->flows[1].slid, 101);

	/* Ten more were counted, but all its entries are from before the last read. */
	put(raw.bytes + 2, 2, 10);
	put(raw.bytes + 4, 4, 5000 + 60 * TICKS_PER_SECOND);
	log_take_events(&log, &a_switch, &raw.log, 11 * SECOND);
	assert_int_equal(log.congestion->flow_count, 2);
	assert_int_equal(log.events, 12);
	free(log.congestion);
}

TEST(weights_halve_and_the_lightest_flow_goes)
{
	union raw_log heavy = switch_log(1500, 0, 100), light = switch_log(15, 0, 200);
	struct port_log log = {};

	log_take_events(&log, &a_switch, &heavy.log, SECOND);
	log_take_events(&log, &a_switch, &light.log, 301 * SECOND);
	assert_int_equal(log.congestion->flow_count, 16);
	assert_close(log.congestion->weight, 765);
	for (int i = 0; i < 15; i++)
		assert_close(log.congestion->flows[i].weight, 50);
	free(log.congestion);
}

TEST(a_log_of_the_wrong_type_is_ignored)
{
	union raw_log raw = switch_log(5, 0, 100);
	struct port_log log = {};

	log_take_events(&log, &(struct endport){ .node_type = IB_NODE_TYPE_CA }, &raw.log, SECOND);
	assert_int_equal(log.events, 0);
	assert_null(log.congestion);
}

TEST(a_flow_knows_how_many_entries_it_rests_on)
{
	union raw_log raw = switch_log(840, 5000, 100);
	struct port_log log = {};

	put(raw.bytes + 40 + 12, 2, 100);
	raw.bytes[40 + 12 + 4] = 0;
	log_take_events(&log, &a_switch, &raw.log, SECOND);
	congestion_decay(log.congestion, 301 * SECOND);
	assert_close(log.congestion->flows[0].weight, 56);
	assert_close(log.congestion->flows[0].entries, 1);
	assert_close(log.congestion->flows[1].entries, 0.5);
	free(log.congestion);
}

TEST(a_cas_log_in_both_layouts_with_datagrams)
{
	const struct endport ca = { .node_type = IB_NODE_TYPE_CA, .lid = 8, .lmc = 1 };
	/* The offsets of the SL and of the remote LID: two as in ib_types.h, two as in libibmad. */
	const int entries[][3] = { { 7, 8, 20 }, { 7, 8, 0 }, { 3, 10, 21 }, { 3, 10, 0 } };
	union raw_log raw = { { 2 } };
	struct port_log log = {};

	put(raw.bytes + 2, 2, 40);
	put(raw.bytes + 8, 4, 100);
	for (int i = 0; i < 4; i++) {
		u8 *entry = raw.bytes + 12 + 16 * i;

		put(entry + 8, 2, 9);
		entry[entries[i][0]] = (i + 1) << 4;
		put(entry + entries[i][1], 2, entries[i][2]);
		put(entry + 12, 4, 99 - i);
	}
	log_take_events(&log, &ca, &raw.log, SECOND);

	assert_int_equal(log.congestion->flow_count, 4);
	for (int i = 0; i < 4; i++) {
		assert_int_equal(log.congestion->flows[i].sl, i + 1);
		assert_int_equal(log.congestion->flows[i].dlid, entries[i][2]);
		assert_close(log.congestion->flows[i].weight, 10);
	}
	free(log.congestion);
}

static bool restarted(struct port_log *log, u32 clock, u64 now)
{
	return log_take_clock(log, &(ib_time_stamp_t){ cl_hton32(clock) }, now);
}

TEST(a_clock_that_wraps_has_not_restarted)
{
	struct port_log log = {};

	assert_false(restarted(&log, -(u32)TICKS_PER_SECOND, 100 * SECOND));
	assert_false(restarted(&log, 9 * TICKS_PER_SECOND, 110 * SECOND));
	assert_false(restarted(&log, (u32)(10009 * TICKS_PER_SECOND), 10110 * SECOND));
	assert_true(restarted(&log, 5 * TICKS_PER_SECOND, 10120 * SECOND));
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(all_fifteen_events_of_a_switch),
		CASE(old_entries_are_not_counted_again),
		CASE(weights_halve_and_the_lightest_flow_goes),
		CASE(a_log_of_the_wrong_type_is_ignored),
		CASE(a_flow_knows_how_many_entries_it_rests_on),
		CASE(a_cas_log_in_both_layouts_with_datagrams),
		CASE(a_clock_that_wraps_has_not_restarted),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
