#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Traffic from another network namespace. This needs Linux 7.1, so "make check" does not run it.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/../lib.sh"

device=rxe3

container_start() {
	net host contain 3
	net link 50mbit 2ms 64kb
	load "$@"
}

test_container_is_paced() {
	container_start line_rate_bps=5M min_rate_bps=5M
	afterwards net host del 3
	expect_between "the rate" "$(wire_rate -F 10.0.3.2 -s 1000 -n 8 65536)" 4500000 5200000
	xfer -F 10.0.3.2 -s 1000 -o mixed -n 12 1 30000 1025
	expect_counter flows_paired 2 2
}

test_containers_processes_are_named_only_to_an_administrator() {
	container_start line_rate_bps=2M
	afterwards net host del 3
	bulk_start -F 10.0.3.2 65536
	expect "root's view" "$(flows '.[] | [.pid, .command]')" "[$bulk_pid,\"xfer\"]"
	expect "a user's view" "$(unprivileged powercc flows --json | jq -c '.flows[] | [.pid, .command]')" "[null,null]"
}

# With no retries, as no packet would be lost without the module.
test_containers_route_is_replaced() {
	container_start line_rate_bps=2M min_rate_bps=2M
	afterwards net host del 3
	bulk_start -F 10.0.3.2 -r 0 -t 18 65536
	ip -n container3 route replace default via 10.0.3.1 hoplimit 32
	wait_until 10 counts packets_paced $(($(counter packets_paced) + 100))
	touch stop
	wait "$bulk_pid"
	expect_counter transmit_errors 0 0
}

test_container_sends_cnps() {
	container_start ecn=1
	afterwards net host del 3
	tc -n router qdisc replace dev port3 root netem loss 50% ecn
	xfer -T 10.0.3.2 -s 1000 -n 8 8192
	expect_counter cnps_sent 1
	device=rxe1 expect_counter cnps_received 1
}

test_container_dies_with_packets_held() {
	container_start line_rate_bps=1M
	bulk_start -F 10.0.3.2 -t 20 65536
	ip netns del container3
	wait_until 10 test ! -e $sysfs/rxe3
	kill "$bulk_pid" 2>/dev/null || true
	wait_until 10 test ! -e /sys/class/infiniband/rxe3
}

run_tests "$@"
