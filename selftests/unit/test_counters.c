// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The plugin's reading of port counters, by byte offset. ibsim damages the 64-bit PortXmitWait. */
#include <osm-plugin/mad/counters.h>

#include "unit.h"

#define COUNTS_WAITS 0x10
#define WIDE_WAIT 0x40

struct agent {
	u8 capabilities; /* the high byte of the mask */
	u8 capabilities_2; /* the low byte of the word with the second mask */
	u8 basic_wait; /* each byte of it */
	unsigned int gets;
	struct counter_agent known;
};

static struct loop_counters read_port(struct agent *agent)
{
	struct counter_query query = { 7, true, true, &agent->known, {} };
	ib_cc_mad_t request, reply;
	bool asks = counters_start(&query, &request);

	for (agent->gets = 0; asks; agent->gets++) {
		u16 id = cl_ntoh16(request.header.attr_id);
		u8 *data = reply.mgt_data;

		assert_int_equal(request.header.mgmt_class, 0x04);
		assert_int_equal(request.header.method, 0x01);
		assert_int_equal(request.mgt_data[1], id == 0x01 ? 0 : 7);
		reply = request;
		if (id == 0x01) {
			data[2] = agent->capabilities;
			data[7] = agent->capabilities_2;
		} else if (id == 0x10) {
			data[2] = 31;
		} else if (id == 0x12) {
			memset(data + 40, agent->basic_wait, 4);
		} else {
			data[15] = 9;
			data[168 + 2] = 1;
		}
		asks = counters_take(&query, MAD_ANSWERED, &reply, &request);
	}
	return query.result;
}

TEST(a_wide_wait_takes_one_get)
{
	struct agent agent = { .capabilities = COUNTS_WAITS, .capabilities_2 = WIDE_WAIT };

	assert_int_equal(read_port(&agent).sent, 9);
	assert_int_equal(agent.gets, 3);
	assert_int_equal(read_port(&agent).waited, 32ULL << 40);
	assert_int_equal(agent.gets, 1);
}

TEST(a_narrow_wait_is_unknown_at_its_maximum)
{
	struct agent agent = { .capabilities = COUNTS_WAITS, .basic_wait = 0xfe };

	assert_int_equal(read_port(&agent).waited, 32ULL * 0xfefefefe);
	agent.basic_wait = 0xff;
	assert_int_equal(read_port(&agent).waited, COUNTER_UNKNOWN);
	assert_int_equal(agent.gets, 2);
}

TEST(a_port_need_not_count_waits)
{
	struct agent agent = { .basic_wait = 1 };
	struct loop_counters counters = read_port(&agent);

	assert_int_equal(counters.sent, 9);
	assert_int_equal(counters.waited, COUNTER_UNKNOWN);
}

TEST(old_links_lose_to_their_line_code)
{
	assert_int_equal(data_rate(40 * GBIT), 32 * GBIT);
	assert_close((double)data_rate(56 * GBIT), 54.54e9);
	assert_int_equal(data_rate(200 * GBIT), 200 * GBIT);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(a_wide_wait_takes_one_get),
		CASE(a_narrow_wait_is_unknown_at_its_maximum),
		CASE(a_port_need_not_count_waits),
		CASE(old_links_lose_to_their_line_code),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
