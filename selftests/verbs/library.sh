#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The library's effect on an incast, and its life beside the module.

# shellcheck source=selftests/verbs/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: incast QPLOAD_OPTION...
incast() {
	"$top/tools/bench/load-run" library "50mbit 2ms 64kb" "" incast "$@" -d 4 -w 500 -m 700 >figures
	jq -e '.bytes * 8e3 / .time_ns > 42 and .dropped_percent < 1 and .jain > 0.95' figures ||
		fail "the figures are $(<figures)"
}

test_incast_of_writes_fills_the_link_without_loss() {
	incast -q 10
}

test_incast_of_reads_fills_the_link_without_loss() {
	incast -q 10 -r
}

pacers_are() {
	local pacers

	pacers=$(flows 'map(select(.paced).pacer) | join(" ")') && [[ $pacers == "$1" ]]
}

test_qp_is_paced_by_the_module_or_the_library_and_never_both() {
	net link 10mbit 2ms 1mb
	powercc run -- xfer -s 1000 -u stop 65536 >/dev/null &
	wait_until 30 pacers_are library
	load enable=1
	wait_until 30 pacers_are module
	powercc set rxe1 observe_only=1
	wait_until 30 pacers_are library
	touch stop
	wait $!

	powercc set rxe1 observe_only=0
	powercc run --summary -- xfer -n 2 65536 2>summary
	grep -q "rxe1: 1 QP not paced: the kernel module paces this device" summary
}

run_tests "$@"
