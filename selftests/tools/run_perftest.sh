#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Unmodified perftest over the real libmlx5, on the model NIC with a bottleneck of 10 Gbit/s.

# shellcheck source=selftests/verbs/model.sh
source "$(dirname "$0")/../verbs/model.sh"

# Each end talks to the model's own peer. The two only exchange addresses, on the loopback.
nic=(--rate 10G --ideal-peer --tsc)
variant=plain

# usage: perftest PROGRAM FLAG...
# Both ends run under the library. The client gets at least 8.5 Gbit/s.
perftest() {
	local port server flags

	port=$(/usr/bin/python3 -S -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	flags=(-F -d mlx5_0 -x 1 -p "$port" -s 65536 -n 200 --report_gbits)
	mkdir -p server
	(
		cd server
		[[ $1 != ib_send_bw ]] || nic+=(--peer-sends 64K)
		paced "$@" "${flags[@]}" >output
	) &
	server=$!
	timeout 60 sh -c "until grep -q ':$(printf %04X "$port") [0:]* 0A' /proc/net/tcp*; do sleep 0.02; done"
	paced "$@" "${flags[@]}" 127.0.0.1 >output
	wait $server
	expect_between "the Mbit/s" "$(awk '$1 == 65536 { printf "%d", $4 * 1000 }' output)" 8500 10000
}

test_perftest_writes_by_both_interfaces() {
	perftest ib_write_bw
	grep "ibv_wr\* API *: ON" output
	expect "the requests that were cut" "$(summed cut)" 200
	perftest ib_write_bw --use_old_post_send
	expect "the requests that were cut" "$(summed cut)" 200
}

test_perftest_writes_while_it_is_only_observed() {
	settings=(observe_only=1)
	perftest ib_write_bw -q 2 -l 4
	grep "2 QPs observed: writes 400" summary
}

test_perftest_reads_by_polling_and_by_events() {
	perftest ib_read_bw
	expect "the READs" "$(summed reads)" 200
	perftest ib_read_bw -e
	expect "the READs" "$(summed reads)" 200
}

test_perftest_sends_by_polling_and_by_events() {
	perftest ib_send_bw
	expect "the SENDs" "$(summed sends) $(summed cut)" "200 0"
	perftest ib_send_bw -e
	expect "the SENDs" "$(summed sends) $(summed cut)" "200 0"
}

run_tests "$@"
