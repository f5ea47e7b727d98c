#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Long incasts with finite retries, and no settings.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: incast QPS PERF_OPTION...
# 12 s of 32 KB messages. The server checks each one's length, order and bytes, and their number.
# Either side fails on a QP error. 67 ms is timeout 14.
incast() {
	local server

	load enable=1
	powercc perf server --once --json --nap 5ms >server.json 2>server.err &
	server=$!
	wait_until 60 grep -qs listening server.err
	steady_clock
	powercc perf client --bind 10.0.1.2 10.0.0.2 --json --nap 5ms "${@:2}" \
		--duration 12s --interval 4s --size 32K --small-size 0 --qp-timeout 67ms --retries 6 >report
	wait $server

	expect "the time" "$(jq '.duration_ns / 1e9 | round' report)" 12
	expect "the messages verified" "$(jq -e .messages server.json)" "$(jq -e .messages report)"
	expect "the QPs that delivered" "$(jq '.qps | map(select(.messages > 1)) | length' report)" "$1"
	expect_counter packets_paced "$(jq '.bytes / 1024' report)"
	expect_counter packets_unpaced 0 0
}

test_incast_with_loss_lasts() {
	net link 10mbit 2ms 64kb 1%
	incast 10 --qps 10 --depth 2
	expect_counter naks 20
}

test_incast_of_256_qps_lasts() {
	# A QP gets a packet through in about 44 ms, which is most of its timeout.
	incast 256 --qps 256 --depth 1
}

run_tests "$@"
