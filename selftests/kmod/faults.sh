#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# After each fault, a transfer with no settings and finite retries ends intact, and half of its
# goodput is back in 200 RTTs.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

now_us() {
	echo "${EPOCHREALTIME/./}"
}

sleep_until() {
	local left_us=$(($1 - ${EPOCHREALTIME/./}))

	((left_us < 0)) || sleep "${left_us}e-6"
}

# usage: goodput_after START_US RTT_MS
# In bit/s, of the messages that the transfer under test (the survivor) finishes from 200 to
# 250 RTTs later.
goodput_after() {
	local from=$(($1 + 200 * $2 * 1000)) span=$((50 * $2 * 1000))

	sleep_until $((from + span))
	awk -v from=$from -v span=$span '$1 >= from && $1 < from + span { bytes += $2 }
		END { printf "%.0f", bytes * 8e6 / span }' progress
}

# usage: survivor_start [XFER_ARGUMENT...]
survivor_start() {
	rm -f stop progress
	xfer -s 1000 -r 6 -g progress -u stop "$@" 8192 >/dev/null &
	survivor=$!
	wait_until 60 test -s progress
}

survivor_finishes() {
	touch stop
	wait "$survivor"
}

# usage: settle [XFER_ARGUMENT...]
# Starts the survivor on a path of 10 Mbit/s and 5 ms.
settle() {
	net link 10mbit 5ms 64kb
	[[ -d $sysfs ]] || load
	survivor_start "$@"
	qpn=$(flows '.[0].qpn')
	steady_clock
	sleep 0.3
}

# usage: expect_recovery [MBIT RTT_MS]
# From $since_us or from now, on the usual path or another. A full queue is no recovery, so the
# sender's own rate has to fit as well.
expect_recovery() {
	local link_bps=$((${1:-10} * 1000000)) rtt_ms=${2:-5} start=${since_us:-$(now_us)} goodput

	sleep_until $((start + 200 * rtt_ms * 1000))
	trace_start
	goodput=$(goodput_after "$start" "$rtt_ms")
	expect_between "the goodput after the fault" "$goodput" $((link_bps / 2)) "link_bps * 5 / 4"
	expect_between "the pacer's rate" "$(traced rate_bps | median)" "link_bps / 2" "link_bps * 2"
}

# usage: victim_start [XFER_ARGUMENT...]
# Starts a competing flow for the test to break, and returns when it shares the bottleneck.
victim_start() {
	xfer -s 1000 -r 6 -g victim.progress -u stop "$@" 65536 2>victim.err &
	victim=$!
	wait_until 60 test -s victim.progress
	sleep 0.3
}

test_carrier_lost_and_back() {
	# Or the host would not ask for the router's address again for a second.
	sysctl -q net.ipv4.neigh.host1.retrans_time_ms=50
	afterwards sysctl -q net.ipv4.neigh.host1.retrans_time_ms=1000
	# The QP fails after seven tries of 134 ms.
	settle -t 15
	ip -n router link set port1 down
	afterwards ip -n router link set port1 up
	sleep 0.4
	expect "the carrier" "$(</sys/class/net/host1/carrier)" 0
	ip -n router link set port1 up
	expect_recovery
	expect_counter rewinds 1
	survivor_finishes
}

test_route_changes() {
	net detour 4mbit 10ms 64kb
	afterwards net route direct
	settle
	net route detour
	expect_recovery 4 15
	net route direct
	expect_recovery
	survivor_finishes
}

# With no retries, as no packet would be lost without the module.
test_hosts_own_route_is_replaced() {
	local metric

	load line_rate_bps=2M min_rate_bps=2M
	steady_clock
	bulk_start -r 0 65536
	for metric in "hoplimit 32" ""; do
		# shellcheck disable=SC2086
		ip route replace default via 10.0.1.1 dev host1 table 1001 $metric
		wait_until 60 counts packets_paced $(($(counter packets_paced) + 100))
	done
	touch stop
	wait "$bulk_pid"
	expect_counter rewinds 0 0
}

test_bond_fails_over() {
	net detour 4mbit 10ms 64kb
	net host bond 3
	afterwards net host del 3
	device=rxe3
	settle -F 10.0.3.2
	ip -n router link set main3 down
	expect_recovery 4 15
	ip -n router link set main3 up
	sleep 0.1
	ip -n router link set spare3 down
	expect_recovery
	expect_counter flows_created 1 1
	survivor_finishes
}

test_another_device_deleted() {
	local since_us

	settle
	victim_start -F 10.0.2.2
	afterwards rdma link add rxe2 type rxe netdev host2
	# rxe keeps the device until the application has gone.
	rdma link delete rxe2 &
	wait_until 60 test ! -e $sysfs/rxe2
	kill $victim
	since_us=$(now_us)
	wait $!
	expect_recovery
	survivor_finishes
}

test_another_qps_peer_dies() {
	settle
	victim_start
	kill -USR2 $victim
	expect_recovery
	wait $victim || true
	grep "retry counter exceeded" victim.err
	wait_until 60 counts flows_removed 1
	survivor_finishes
	forgive 'non-flush error status = 12'
}

test_qp_reset_with_packets_held() {
	settle
	kill -USR1 "$survivor"
	expect_recovery
	expect "the flows" "$(flows 'map(.qpn)')" "[$qpn]"
	expect_counter flows_paired 2 2
	expect_counter dropped_on_qp_end 1
	survivor_finishes
}

# rxe counts through a million QPNs before it uses one again, but a new device starts over.
test_qpn_used_again() {
	local first remote

	renew_device 0
	renew_device 1
	settle
	first=$qpn remote=$(flows '.[0].remote_qpn')
	powercc set rxe1 --qp "$qpn" cap=1M

	# The peer restarts, while the flow to its old QP is still there.
	kill "$survivor"
	wait "$survivor" || true
	renew_device 0
	survivor_start
	expect_recovery
	expect "the flows" "$(flows 'map([.remote_qpn, .settings])')" "[[$remote,{}]]"
	powercc set rxe1 --qp "$(flows '.[0].qpn')" cap=1M

	kill "$survivor"
	wait "$survivor" || true
	renew_device 1
	survivor_start
	expect_recovery
	expect "the flows" "$(flows 'map([.qpn, .settings])')" "[[$first,{}]]"
	survivor_finishes
}

test_acks_duplicated_and_reordered() {
	settle
	# One that is reordered skips the delay, so its RTT is far too short.
	tc -n router qdisc change dev port1 root netem delay 5ms duplicate 20% reorder 5%
	sleep 0.5
	tc -n router qdisc change dev port1 root netem delay 5ms
	expect_recovery
	expect_counter acks_ignored 1
	survivor_finishes
}

test_acks_truncated_and_stray() {
	settle
	forge truncated_acks "$qpn"
	forge stray_acks "$qpn"
	expect_recovery
	# Those with the QP's number and its peer's address, at least.
	expect_counter acks_ignored 120
	for name in naks rnr_naks rewinds; do
		expect_counter $name 0 0
	done
	expect_counter flows_created 1 1
	survivor_finishes
}

test_cnps_truncated_stray_and_duplicated() {
	local strays cnps

	settle
	strays=$(forge stray_cnps "$qpn")
	sleep 0.1
	expect_counter cnps_ignored "$strays" "$strays"
	forge truncated_cnps "$qpn"
	sleep 0.1
	expect_counter cnps_received 0 0

	# A CNP has no sequence number, so each copy counts, in any order.
	cnps=$(forge cnps "$qpn")
	expect_recovery
	expect_counter cnps_received "$cnps" "$cnps"
	survivor_finishes
}

test_more_qps_than_the_limit() {
	load max_flows=1
	settle
	xfer -s 1000 -r 6 -n 32 4096
	expect_counter flows_created 1 1
	expect_counter packets_unpaced 128
	expect_recovery
	survivor_finishes

	wait_until 60 no_flows_left
	xfer -s 1000 4096
	expect_counter flows_paired 2 2
}

run_tests "$@"
