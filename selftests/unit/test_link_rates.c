// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Link rates from a PortInfo, by byte offset as libibmad has them. ibsim knows nothing above HDR. */
#include <ibcc/rates.h>

#include "unit.h"

enum {
	WIDTH_1X = 1,
	WIDTH_4X = 2,
	WIDTH_8X = 4,
	WIDTH_2X = 16,
};

enum {
	SDR = 1,
	QDR = 4,
	CAN_HDR = 0x20,
	CAN_NDR = 0x420,
	CAN_XDR = 0x1420,
};

union raw_port {
	u8 bytes[64];
	ib_port_info_t info;
};

/* QDR in the oldest field, and every capability. */
static union raw_port port_with(u8 width, u8 extended, u8 extended_2)
{
	union raw_port port = {};

	port.bytes[22] = 0xc0;
	port.bytes[31] = width;
	port.bytes[35] = 4 << 4;
	port.bytes[56] = extended_2 << 5 | 0x1f;
	port.bytes[60] = 0x08;
	port.bytes[62] = extended << 4;
	return port;
}

static u64 gbps(union raw_port port, union raw_port capable)
{
	const struct link_end end = { &port.info, &capable.info };
	bool assumed = false;

	return rate_of_link(end, end, &assumed) / GBIT;
}

/* Negative if it is assumed. */
static int gbps_between(union raw_port near, union raw_port far)
{
	bool assumed = false;
	u64 bps = rate_of_link((struct link_end){ &near.info, &near.info },
			       (struct link_end){ &far.info, &far.info }, &assumed);

	return (assumed ? -1 : 1) * (int)(bps / GBIT);
}

/* It gives @speed in the oldest field, and no active extended speed. */
static union raw_port plain_port(u8 speed, u16 capabilities_2)
{
	union raw_port port = port_with(WIDTH_4X, 0, 0);

	port.bytes[35] = speed << 4;
	port.bytes[60] = capabilities_2 >> 8;
	port.bytes[61] = capabilities_2;
	return port;
}

TEST(ndr_and_xdr_links)
{
	const union raw_port capable = port_with(0, 0, 0);

	assert_int_equal(gbps(port_with(WIDTH_4X, 0, 0), capable), 40);
	assert_int_equal(gbps(port_with(WIDTH_4X, 4, 0), capable), 200);
	assert_int_equal(gbps(port_with(WIDTH_4X, 8, 0), capable), 400);
	assert_int_equal(gbps(port_with(WIDTH_2X, 8, 0), capable), 200);
	assert_int_equal(gbps(port_with(WIDTH_1X, 0, 1), capable), 200);
	assert_int_equal(gbps(port_with(WIDTH_4X, 8, 1), capable), 800);
	assert_int_equal(gbps(port_with(WIDTH_8X, 0, 1), capable), 1600);
}

TEST(a_speed_field_counts_only_with_its_capability)
{
	const union raw_port port = port_with(WIDTH_4X, 8, 1);
	union raw_port capable = port;

	capable.bytes[60] = 0;
	assert_int_equal(gbps(port, capable), 400);
	capable = port;
	capable.bytes[22] = 0x40;
	assert_int_equal(gbps(port, capable), 400);
	capable.bytes[22] = 0x80;
	assert_int_equal(gbps(port, capable), 40);
}

TEST(a_hidden_speed_comes_from_the_other_end)
{
	assert_int_equal(gbps_between(plain_port(QDR, CAN_NDR), port_with(WIDTH_4X, 2, 0)), 100);
	assert_int_equal(gbps_between(port_with(WIDTH_2X, 8, 0), plain_port(0, CAN_NDR)), 200);
}

TEST(two_ends_that_hide_it_get_the_best_speed_that_they_share)
{
	const union raw_port ndr = plain_port(QDR, CAN_NDR), xdr = plain_port(QDR, CAN_XDR);

	assert_int_equal(gbps_between(xdr, xdr), -800);
	assert_int_equal(gbps_between(xdr, ndr), -400);
	assert_int_equal(gbps_between(plain_port(QDR, CAN_HDR), ndr), -200);
	assert_int_equal(gbps_between(plain_port(0, CAN_HDR), plain_port(0, CAN_HDR)), -200);
	assert_int_equal(gbps_between(plain_port(QDR, 0), ndr), -56);
}

TEST(a_link_that_is_slow_stays_so)
{
	union raw_port old = plain_port(QDR, 0);

	old.bytes[22] = 0;
	assert_int_equal(gbps_between(plain_port(QDR, CAN_NDR), old), 40);
	assert_int_equal(gbps_between(plain_port(QDR, CAN_HDR), plain_port(QDR, CAN_HDR)), 40);
	assert_int_equal(gbps_between(plain_port(SDR, CAN_NDR), plain_port(SDR, CAN_NDR)), 10);
}

TEST(the_names_of_the_fastest_links)
{
	assert_int_equal(rate_from_text("ndr"), 400 * GBIT);
	assert_int_equal(rate_from_text("XDR"), 800 * GBIT);
	assert_int_equal(rate_from_text("1600G"), FASTEST_LINK_BPS);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		CASE(ndr_and_xdr_links),
		CASE(a_speed_field_counts_only_with_its_capability),
		CASE(a_hidden_speed_comes_from_the_other_end),
		CASE(two_ends_that_hide_it_get_the_best_speed_that_they_share),
		CASE(a_link_that_is_slow_stays_so),
		CASE(the_names_of_the_fastest_links),
	};

	choose_tests(argc, argv);
	return cmocka_run_group_tests(tests, NULL, NULL);
}
