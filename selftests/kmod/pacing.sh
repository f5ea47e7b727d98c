#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Rates, RTTs and the window, on the guest's instruction clock.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

test_rtt_agrees_with_the_delay() {
	local delay_us

	load line_rate_bps=20M
	for delay_us in 1000 10000; do
		net link 50mbit "${delay_us}us" 64kb
		trace_start
		xfer -n 8 -p 0xffff00 65536
		# The stack itself takes some 30 us.
		expect_between "the median RTT" "$(traced rtt_ns | median)" \
			"delay_us * 1000" "delay_us * 1000 + 100000"
		expect_between "the base RTT" "$(traced base_rtt_ns | tail -n 1)" \
			"delay_us * 1000" "delay_us * 1000 + 100000"
	done
}

test_fixed_rate_is_kept() {
	local rate profile

	for rate in 1000000:adaptive 10000000:adaptive 40000000:adaptive 10000000:original; do
		profile=${rate#*:} rate=${rate%:*}
		load line_rate_bps="$rate" min_rate_bps="$rate" profile="$profile"
		expect_between "the rate of $profile" "$(wire_rate -n $((rate / 1000000)) 65536)" \
			"rate * 97 / 100" "rate * 103 / 100"
		rmmod powercc
	done
}

test_window_limits_the_rate() {
	# 40 Mbit/s for 1 ms is five packets, of which the last may not ask for an ACK.
	# So four or five go each 10 ms. Three would give 2.6 Mbit/s, and six 5.2.
	net link 50mbit 10ms 64kb
	load profile=original line_rate_bps=40M min_rate_bps=40M base_rtt_ns=1ms
	expect_between "the rate" "$(wire_rate -n 4 65536)" 3100000 4400000
}

test_few_acks_are_asked_for() {
	# 1,024 packets in 22 RTTs.
	net link 50mbit 10ms 64kb
	load line_rate_bps=40M min_rate_bps=40M
	xfer -n 1 1048576 >/dev/null
	expect_counter packets_paced 1024 1024
	expect_counter acks_requested "22 * 3" "22 * 4 + 46"
}

test_incast_on_a_busy_host_does_not_collapse() {
	load line_rate_bps=50M
	incast_start 10
	wait_until 60 counts packets_paced 6000
	expect_most_to_pass
}

test_weights_divide_the_bottleneck() {
	net link 20mbit 8ms 256kb
	load
	powercc set rxe1 weight=8
	writer_start 1
	writer_start 2
	expect_host_1_to_outweigh_host_2
}

test_flow_follows_a_longer_route() {
	load line_rate_bps=40M
	trace_start
	xfer -u stop 65536 &
	wait_until 60 counts packets_paced 500
	tc -n router qdisc change dev port1 root netem delay 5ms
	wait_until 60 counts packets_paced 2500
	touch stop
	wait $!
	expect_between "the base RTT" "$(traced base_rtt_ns | tail -n 1)" 5000000 5100000
	expect_between "the rate" "$(traced rate_bps | tail -n 100 | median)" 13000000 40000000
}

test_holding_uses_up_no_retry() {
	# A packet takes 87 ms at this rate, and the QP would fail after 17.
	load line_rate_bps=100k
	steady_clock
	expect_between "the rate" "$(wire_rate -s 1000 -n 1 -t 12 -r 0 16384)" 95000 110000
	expect_counter keepalives 100
	expect_counter rewinds 0 0
}

test_other_traffic_passes() {
	load line_rate_bps=100k
	# Not from rxe, though it looks like a SEND from the outside.
	python3 - <<-EOF
		import socket
		udp = socket.socket(type=socket.SOCK_DGRAM)
		udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"host1")
		udp.sendto(bytes([4]) + bytes(63), ("10.0.0.2", 4791))
	EOF
	expect_counter flows_created 0 0
	expect_counter packets_paced 0 0
}

test_disabled_device_is_not_paced() {
	load line_rate_bps=1M enable=0
	expect_between "the rate" "$(wire_rate -n 16 4096)" 3000000 50000000
	expect_counter flows_created 0 0
}

run_tests "$@"
