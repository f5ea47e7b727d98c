#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Held packets have references to their QP and their device, and must never block the removal of
# either.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: expect_exit_within MILLISECONDS PID...
# The processes are killed in that order. The kernel destroys their QPs before they end.
expect_exit_within() {
	local start=${EPOCHREALTIME/./}

	kill -KILL "${@:2}"
	wait "${@:2}" || true
	expect_between "the time to end, in ms," $(((${EPOCHREALTIME/./} - start) / 1000)) 0 "$1"
	rdma resource show qp link rxe1 | expect_no_match 'type RC'
}

test_peer_killed() {
	load line_rate_bps=50M
	incast_start 64
	wait_until 60 counts packets_paced 2000
	expect_exit_within 2000 "$server_pid" "$client_pid"
	wait_until 60 no_flows_left
	expect_counter flows_removed 64 64
}

test_peer_killed_with_no_or_a_long_timeout() {
	local timeout

	for timeout in 0 20; do
		load line_rate_bps=50M
		incast_start 64 $timeout
		expect_exit_within 2000 "$server_pid" "$client_pid"
		rmmod powercc
	done
}

test_sender_killed_while_its_peer_still_answers() {
	local timeout

	for timeout in 14 19; do
		load line_rate_bps=50M
		incast_start 32 $timeout
		# Or the server would end with its client.
		kill -STOP "$server_pid"
		trap 'kill -KILL $server_pid $client_pid 2>/dev/null || true' EXIT
		expect_exit_within 2000 "$client_pid"
		expect "the peer's QPs" "$(rdma resource show qp link rxe0 | grep -c 'RC state RT')" 32
		kill -KILL "$server_pid"
		wait
		rmmod powercc
	done
}

holds_packets() {
	local held

	held=$(flows 'map(.held_packets) | add // 0') && ((held >= $1))
}

# Sending them would take five seconds.
test_qp_is_destroyed_at_once_while_packets_are_held() {
	load line_rate_bps=100k min_rate_bps=100k
	incast_start 1 20
	kill -STOP "$server_pid"
	trap 'kill -KILL $server_pid $client_pid 2>/dev/null || true' EXIT
	wait_until 60 holds_packets 56
	expect_exit_within 2000 "$client_pid"
	wait_until 60 no_flows_left
}

test_device_deleted_under_load() {
	net host add 3
	net link 50mbit 2ms 64kb
	load line_rate_bps=1M
	perftest_start 3 perftest ib_write_bw -s 65536 -q 4 -u 20 -D 600
	wait_until 60 grep -qx 4 $sysfs/rxe3/counters/flows_paired
	# rxe itself keeps the netdev until the application has gone.
	net host del 3 &
	wait_until 60 test ! -e $sysfs/rxe3
	kill "$server_pid" "$client_pid" 2>/dev/null || true
	wait_until 60 test ! -e /proc/$!
	wait $!
	forgive 'Failed allocating skb|ib_query_port failed'
}

run_tests "$@"
