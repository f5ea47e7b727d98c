#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# How the library paces, over the real libmlx5 on the model NIC: 100 Gbit/s and an RTT of 10 us,
# unless a test says otherwise. All times are on the model's virtual clock.
# shellcheck disable=SC2016 # jq expands $alone.

# shellcheck source=selftests/verbs/model.sh
source "$(dirname "$0")/../verbs/model.sh"

readonly write=0 write_with_immediate=1 send=2 read=4
nic=(--no-data --no-timestamps)

# usage: beside_no_library CONDITION COMMAND...
# In the condition, $alone is what the command prints last without the library.
beside_no_library() {
	alone "${@:2}" >unpaced
	paced "${@:2}" >figures
	expect_json figures "$1" --argjson alone "$(tail -n 1 unpaced)"
}

# usage: keeps_up PERCENT [STREAM_OPTION...]
keeps_up() {
	beside_no_library ".mbps * 100 >= \$alone.mbps * $1" "$programs/stream" "${@:2}"
}

# The simulator's table guards the queue's length. Here it only has to be a hundredth of the unpaced one.
test_bottleneck_is_full_with_a_short_queue() {
	local opcode

	nic+=(--rate 10G)
	for opcode in $write $read; do
		beside_no_library '$alone.longest_queue_ns > 2000000 and .mbps > $alone.mbps * 0.95 and
			.longest_queue_ns < $alone.longest_queue_ns / 100' "$programs/stream" -n 50 -d 16 -o "$opcode"
	done
}

# In the second round, as the first has the queue of the first window.
test_min_rate_below_the_bottleneck_makes_no_queue() {
	nic+=(--rate 1G)
	settings=(min_rate=500M)
	paced "$programs/stream" -n 8 >figures
	expect_json figures '.longest_queue_ns < 1000000'
}

test_free_path_is_full_however_seldom_the_program_polls() {
	local gap

	for gap in 500 5000 20000 100000; do
		keeps_up 95 -p $gap -d 16 -n 200
	done
}

test_fast_ports_are_not_taken_for_slower_ones() {
	local port

	for port in 400G 800G; do
		nic=(--no-data --port "$port")
		keeps_up 95 -d 16 -n 400
	done
}

test_timestamps_show_the_queue_that_late_polls_hide() {
	local drift polled_ns

	nic+=(--rate 10G)
	paced "$programs/stream" -p 5000 -n 50 >figures
	polled_ns=$(tail -n 1 figures | jq .longest_queue_ns)
	for drift in -100 100; do
		nic=(--no-data --rate 10G --drift "$drift")
		beside_no_library ".mbps > \$alone.mbps * 0.95 and .longest_queue_ns < $polled_ns - 5000" \
			"$programs/stream" -p 5000 -n 50
	done
}

test_small_requests_go_straight_through() {
	beside_no_library '.wqes == 10000 and .mbps > $alone.mbps * 0.95' "$programs/stream" -s 64 -d 64 -n 10000
	settings=(cap=100M)
	stream '.mbps < 100' -s 64 -d 64 -n 10000
}

# A hundred times four lists of 16 requests, of which the very last is signalled. Each time takes
# one RTT, and the library may signal one request in it to measure that.
test_list_stays_one_post_and_unsignalled_stays_so() {
	local name

	for name in lists extended_lists; do
		beside_no_library '$alone == { wqes: 6400, doorbells: 400, signalled: 100 } and
			.wqes == 6400 and .doorbells == 400 and .signalled <= 200' "$programs/cases" $name
	done
}

test_fence_goes_first_and_the_solicited_event_last() {
	settings=(--cut-immediate)
	stream '.wqes > 100 and .fenced == 10 and .solicited == 10' -r 1 -n 10 -o $write_with_immediate -f 5
}

test_sends_and_immediates_stay_whole() {
	beside_no_library '.wqes == 500 and .mbps > $alone.mbps * 0.95' "$programs/stream" -n 500 -s 200000 -o $send
	stream '.wqes == 50' -n 50 -o $write_with_immediate
}

# usage: uncut_keeps_up STREAM_OPTION...
# In every round, of which the first is on a new QP.
uncut_keeps_up() {
	alone "$programs/stream" "$@" >unpaced
	paced "$programs/stream" "$@" >figures
	jq -cs '{ mbps: map(.mbps) }' figures >rounds
	expect_json rounds '[.mbps, ($alone | map(.mbps))] | transpose | length > 1 and all(.[0] >= .[1] * 0.9)' \
		--argjson alone "$(jq -cs 'map({ mbps })' unpaced)" --arg of "$*"
}

test_uncut_messages_keep_their_rate_when_new_and_after_pauses() {
	local opcode kb pause_ns

	variant=plain
	for opcode in $send $write_with_immediate; do
		for kb in 64 512 8192; do
			for pause_ns in 0 1000000 1000000000; do
				uncut_keeps_up -o "$opcode" -s $((kb << 10)) -w $pause_ns -r 3 -d 1 -n 1
				uncut_keeps_up -o "$opcode" -s $((kb << 10)) -w $pause_ns -r 3 -d 4 -n 6
			done
		done
		uncut_keeps_up -o "$opcode" -s $((1 << 30)) -w 1000000000 -p 5000 -d 1 -n 2
	done
}

test_uncut_messages_keep_their_rate_after_a_late_first_poll() {
	uncut_keeps_up -o $send -s $((1 << 20)) -r 3 -d 1 -n 2 -p 1000000
}

test_reads_keep_to_max_rd_atomic() {
	nic+=(--rate 50G)
	beside_no_library '.most_reads == 4 and .mbps > $alone.mbps * 0.95' "$programs/stream" -n 50 -d 16 -o $read -a 4
}

test_reads_keep_to_what_the_responder_remembers() {
	nic+=(--loss 0.01)
	beside_no_library '.most_reads <= $alone.most_reads and .retransmitted > 0' \
		"$programs/cases" reads_from_forgetful_responder
}

test_stuck_qp_does_not_hold_up_the_others_to_its_peer() {
	paced "$programs/cases" bulk_beside_stuck_qp >figures
	expect_json figures '.mbps > 90000'
	paced "$programs/cases" small_beside_stuck_qp >figures
	expect_json figures '.mean_ns < 30000'
}

test_qps_under_rnr_naks_do_not_hold_up_the_others() {
	beside_no_library '.mbps > $alone.mbps * 0.9' "$programs/cases" bulk_beside_rnr_naks
	beside_no_library '.mean_ns < $alone.mean_ns * 1.5 and .longest_ns < 200000' \
		"$programs/cases" small_beside_rnr_naks
}

# The timeout is 67 ms.
test_one_outage_costs_one_timeout() {
	nic+=(--rate 10G --delay 10us --buffer 64K)
	paced "$programs/cases" outage >figures
	expect_json figures '.timeouts == 1 and .lost_ns < 67108864 * 1.2'
}

test_many_peers_share_the_nic() {
	keeps_up 90 -q 64 -P 16 -d 64 -s 65536 -n 2000
}

run_tests "$@"
