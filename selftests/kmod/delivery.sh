#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Every message arrives once and whole, whatever the network and the QP do.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly sizes=(0 1 1023 1024 1025 1048576)

rxe_sent() {
	cat /sys/class/infiniband/rxe1/ports/1/hw_counters/sent_pkts
}

losses_traced() {
	traced loss | awk '{ sum += $1 } END { print sum }'
}

test_sizes_across_a_psn_wrap() {
	local operation

	load line_rate_bps=50M
	for operation in send write; do
		# The wrap falls among the small messages, then inside the large one.
		xfer -o $operation -n 6 -p 0xfffffd "${sizes[@]}"
		xfer -o $operation -n 6 -p 0xffff00 "${sizes[@]}"
	done
	expect_counter flows_paired 4 4
	expect_counter packets_paced "4 * 1030" "4 * 1030"
}

test_sizes_under_loss() {
	local before operation

	net link 50mbit 2ms 64kb 1%
	before=$(rxe_sent)
	load line_rate_bps=50M
	for operation in send write; do
		xfer -o $operation -n 11 -p 0xffff00 -r 6 "${sizes[@]}"
	done
	expect_counter naks 1
	expect_counter dropped_on_nak 1

	wait_until 60 no_flows_left
	expect "the packets sent or dropped" $(($(counter packets_paced) + $(counter packets_unpaced) +
		$(counter dropped_on_nak) + $(counter dropped_on_rewind) +
		$(counter dropped_on_silence) + $(counter dropped_on_qp_end))) $(($(rxe_sent) - before))
}

test_published_profiles_under_loss() {
	local profile

	net link 50mbit 2ms 64kb 1%
	for profile in original evolved; do
		load profile=$profile line_rate_bps=50M beta_bps=500k min_rate_bps=200k
		xfer -o write -n 16 65536
		expect_counter naks 1
		rmmod powercc
	done
}

test_every_icrc_is_valid() {
	local result packets marked

	load line_rate_bps=50M
	capture_start wire.pcap -i host1 -Q out
	xfer -o send -n 5 -p 0xfffff0 1 1023 1025 65536 65537
	xfer -o write -n 5 1 1023 1025 65536 65537
	capture_stop

	result=$(check_wire wire.pcap)
	read -r packets marked <<<"$result"
	expect_counter packets_paced "$packets" "$packets"
	expect_counter acks_requested 20
	# rxe asks on each message's last packet.
	expect_counter acks_requested $((marked - 10)) $((marked - 10))
}

test_reads_stay_in_order_with_other_requests() {
	load line_rate_bps=20M
	xfer -o mixed -n 36 -r 0 -p 0xffffc0 1 20000 1024 9000
	expect_counter flows_created 1 1
	expect_counter packets_unpaced 0 0
	expect_counter rewinds 0 0
}

# usage: refuse TIMES XFER_ARGUMENT...
# How many messages that takes depends on the rate.
refuse() {
	xfer -l -u stop -r 6 "${@:2}" &
	wait_until 60 counts rnr_naks "$1"
	touch stop
	wait $!
}

test_receiver_not_ready_is_no_congestion() {
	load line_rate_bps=50M
	trace_start
	refuse 8 16384
	expect "the number of losses" "$(losses_traced)" 0
}

# The jitter is longer than the RNR timer, so the sequence NAK often follows the retransmission.
test_late_nak_for_a_refused_packet_is_no_congestion() {
	net jitter ordered 500 8000
	load
	trace_start
	refuse 8 -t 17 4096
	expect "the number of losses" "$(losses_traced)" 0
}

# The timeout is long, as rxe holds one that passes during a reset against the next connection.
test_qp_is_reset_and_connected_again() {
	load line_rate_bps=20M
	xfer -c 6 -n 2 -t 20 -r 0 65536
	expect_counter packets_paced 768 768
	expect_counter flows_paired 6 6
	expect_counter rewinds 0 0
}

test_flushed_message_does_not_arrive() {
	load line_rate_bps=1M
	xfer -e -o write 50000
	expect_counter dropped_on_qp_end 30 49
}

test_message_does_not_arrive_once_its_qp_has_another_peer() {
	load line_rate_bps=1M
	xfer -E -o write 50000
	expect_counter dropped_on_qp_end 30 49
}

# usage: blackhole add|del
blackhole() {
	ip -n router route "$1" blackhole 10.0.0.2
}

# Each connection begins at the same PSN, and is no retransmission.
test_qp_with_no_retries_connects_again_until_its_peer_answers() {
	load line_rate_bps=50M
	steady_clock
	blackhole add
	afterwards ip -n router route flush type blackhole
	timeout 300 xfer -a -r 0 -s 1000 16384 &
	wait_until 60 counts flows_created 5
	blackhole del
	wait $!
	expect_counter rewinds 0 0
	forgive 'non-flush error status = 12'
}

test_failed_qp_does_not_take_the_answers_of_its_successor() {
	load line_rate_bps=50M
	steady_clock
	blackhole add
	afterwards ip -n router route flush type blackhole
	timeout 300 xfer -A -r 0 -s 1000 -o read 16384 &
	wait_until 60 counts flows_created 3
	blackhole del
	wait $!
	expect_counter acks 16 16
	expect_counter acks_ignored 0 0
	forgive 'non-flush error status = 12'
}

test_first_packet_lost_counts_as_one_loss() {
	load profile=original line_rate_bps=10M min_rate_bps=10M
	router_rule ip daddr 10.0.0.2 quota until 1500 bytes drop
	trace_start
	xfer -t 18 -r 6 -s 1000 16384
	expect_counter rewinds 1 1
	expect "the number of losses" "$(losses_traced)" 1
}

test_qp_without_a_timeout_loses_nothing_to_the_module() {
	# First, because changing the link loses packets.
	net link 1gbit 2ms 1mb
	load line_rate_bps=10M min_rate_bps=10M
	xfer -t 0 -u stop 65536 &
	wait_until 60 counts packets_paced 100
	# One loss for certain, and no second one, which would hang this QP with or without the
	# module.
	tc -n router qdisc add dev port1 ingress
	tc -n router filter add dev port1 ingress matchall action gact pass random determ drop 400
	wait_until 60 counts naks 1
	tc -n router qdisc del dev port1 ingress
	touch stop
	wait $!
	expect_counter dropped_on_nak 0 0
	expect_counter dropped_on_silence 0 0
}

test_transfer_outlives_an_outage() {
	load line_rate_bps=50M
	xfer -u stop 65536 &
	wait_until 60 counts packets_paced 300
	net link 50mbit 2ms 64kb 100%
	wait_until 60 counts dropped_on_silence 200
	net link 50mbit 2ms 64kb
	wait_until 60 counts packets_paced 1000
	touch stop
	wait $!
}

run_tests "$@"
