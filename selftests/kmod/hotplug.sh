#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Changes in mid-transfer. This suite runs on two CPUs, so that they race with the packets.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: by_kernel USUAL DEBUG
# The debug kernel takes a minute for a round, and the module holds packets there only if the rate
# is below what that kernel can send.
by_kernel() {
	if [[ $(</proc/sys/kernel/osrelease) == *-debug ]]; then
		echo "$2"
	else
		echo "$1"
	fi
}

paces_more() {
	wait_until 60 counts packets_paced $(($(counter packets_paced) + 150))
}

# rxe must have no cause to retransmit, so there is room for every burst, and a long timeout. On
# CPUs that take turns, its own retransmissions fail QPs within a minute, with no module loaded.
# The senders sleep between polls, or they would leave such CPUs no time for the rest.
transfers_start() {
	local operation

	net link 1gbit 2ms 10mb
	transfers=()
	for operation in send write; do
		xfer -s 10000 -t 22 -o $operation -u stop 1 30000 1025 &
		transfers+=($!)
	done
	wait_until 60 sends_on_two_qps
}

sends_on_two_qps() {
	local qps

	qps=$(rdma resource show qp link rxe1 | count_matches 'type RC state RTS') && ((qps == 2))
}

transfers_finish() {
	local pid

	touch stop
	for pid in "${transfers[@]}"; do
		wait "$pid"
	done
}

test_load_disable_and_unload() {
	local round

	transfers_start
	for ((round = $(by_kernel 5 2); round > 0; round--)); do
		load line_rate_bps="$(by_kernel 10M 100k)"
		wait_until 60 counts flows_paired 2
		paces_more
		echo 0 >$sysfs/rxe1/enable
		no_flows_left
		echo 1 >$sysfs/rxe1/enable
		paces_more
		rmmod powercc
	done
	transfers_finish
}

test_disabling_and_observing_keep_the_order() {
	local round rate

	rate=$(by_kernel 5M 100k)
	load line_rate_bps="$rate" min_rate_bps="$rate"
	capture_start wire.pcap -i host1 -Q out
	transfers_start
	for ((round = $(by_kernel 8 2); round > 0; round--)); do
		paces_more
		echo 0 >$sysfs/rxe1/enable
		echo 1 >$sysfs/rxe1/enable
		((round % 2)) || continue
		paces_more
		echo 1 >$sysfs/rxe1/observe_only
		echo 0 >$sysfs/rxe1/observe_only
	done
	transfers_finish
	capture_stop
	check_wire wire.pcap
	expect_counter packets_unpaced 100
}

# Any of these may fail, as the module or the flow may be gone.
use_netlink() {
	local qpn

	until [[ -e stop ]]; do
		qpn=$(powercc flows | awk '{ print $3; exit }')
		powercc set rxe1 --qp "$qpn" cap=5M profile=original
		powercc record rxe1 --qp "$qpn" --duration 200ms
		powercc monitor --duration 200ms
	done >/dev/null 2>&1 || true
}

test_netlink_races_with_disabling_and_unloading() {
	local round

	transfers_start
	use_netlink &
	for ((round = $(by_kernel 4 2); round > 0; round--)); do
		load line_rate_bps=10M
		wait_until "$(by_kernel 60 240)" has_a_cap
		powercc set rxe1 enable=0
		powercc set rxe1 enable=1
		wait_until "$(by_kernel 60 240)" has_a_cap
		unload
	done
	transfers_finish
}

has_a_cap() {
	local listing

	listing=$(powercc flows) && [[ $listing == *cap_bps=5M* ]]
}

test_settings_change_under_traffic() {
	local profile

	load line_rate_bps=10M min_rate_bps=1M beta_bps=100k
	transfers_start
	for profile in original adaptive evolved adaptive; do
		echo $profile >$sysfs/rxe1/profile
		paces_more
	done
	echo 2M >$sysfs/rxe1/line_rate_bps
	trace_start
	paces_more
	expect_between "the highest rate" "$(traced rate_bps | sort -n | tail -n 1)" 1000000 2000000
	transfers_finish
}

run_tests "$@"
