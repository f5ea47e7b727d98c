#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Large READs are asked for in pieces, and still arrive once and whole. rxe0 reads, so that the
# responses pass the bottleneck.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly device=rxe0
# Around the size of a piece, and of all the pieces that one READ may have.
readonly sizes=(1 8192 8193 16385 100000 270000 1100000)

load_on_reader() {
	insmod "$POWERCC_KO"
	echo 0 >$sysfs/rxe1/enable
}

# usage: reader XFER_ARGUMENT...
reader() {
	xfer -F 10.0.0.2 -T 10.0.1.2 -o read "$@"
}

test_reads_larger_than_the_buffer_lose_nothing() {
	local drops

	load_on_reader
	drops=$(bottleneck drops)
	# The small ones are for the start, when the module does not know the QP yet.
	reader -n 22 -t 19 8192{,,,,,,,,,,,,,,,,} 131072 131072 1048576 262144 100000
	expect_counter reads_cut 5 5
	expect_counter rewinds 0 0
	expect "the bottleneck's drops" $(($(bottleneck drops) - drops)) 0
}

test_pieces_at_each_mtu_across_a_psn_wrap() {
	local mtu

	net mtu 9000
	afterwards net mtu 1500
	net link 1gbit 2ms 10mb
	load_on_reader
	for mtu in 256 4096; do
		reader -m $mtu -n 14 -t 19 -p $((0x1000000 - 2000000 / mtu)) "${sizes[@]}"
	done
	expect_counter reads_cut 9
	expect_counter rewinds 0 0
}

test_pieces_over_ipv6() {
	net ipv6
	load_on_reader
	reader -F fd00:0::2 -T fd00:1::2 -n 12 40000
	expect_counter reads_cut 8
}

test_pieces_under_loss() {
	net link 50mbit 2ms 256kb 2%
	load_on_reader
	reader -n 50 -t 12 1 8193 9216 32769 70000
	# On Linux 6.12, with or without the module, a repeated ACK amid a READ fails the QP.
	if [[ $(</proc/sys/kernel/osrelease) == 6.1.* ]]; then
		reader -o mixed -n 40 -t 12 50000 1 20000 70000
	fi
	expect_counter reads_cut 25
	expect_counter rewinds 5
}

test_reads_stay_whole_where_pieces_could_fail_the_qp() {
	net link 1gbit 2ms 1mb
	load_on_reader
	reader -n 12 -k 64 32768
	reader -n 12 -r 0 32768
	reader -n 12 -t 0 32768
	reader -n 12 -t 21 32768
	expect_counter reads_cut 0 0
	reader -n 12 -t 20 32768
	expect_counter reads_cut 1
}

cuts_more() {
	wait_until 30 counts reads_cut $(($(counter reads_cut) + 2))
}

# At this rate of loss nearly every READ is asked for again, whether it was cut or left whole.
test_loading_disabling_and_unloading_under_loss() {
	local round

	net link 50mbit 2ms 256kb 3%
	reader -t 12 -u stop 70000 50000 &
	for ((round = 0; round < 2; round++)); do
		load_on_reader
		cuts_more
		echo 1 >$sysfs/rxe0/observe_only
		wait_until 30 counts packets_unpaced 20
		echo 0 >$sysfs/rxe0/observe_only
		cuts_more
		echo 0 >$sysfs/rxe0/enable
		wait_until 30 no_flows_left
		echo 1 >$sysfs/rxe0/enable
		cuts_more
		rmmod powercc
	done
	touch stop
	wait $!
}

test_disabling_does_not_wait_for_reads_that_an_outage_holds_up() {
	load_on_reader
	reader -u stop 262144 &
	cuts_more
	net link 50mbit 2ms 64kb 100%
	wait_until 5 counts rewinds 2
	timeout 5 sh -c "echo 0 >$sysfs/rxe0/enable"
	expect_counter flows_removed 0 0
	net link 50mbit 2ms 1mb
	wait_until 30 no_flows_left
	touch stop
	wait $!
}

test_unloading_waits_for_reads_that_an_outage_holds_up() {
	local reader_pid

	load_on_reader
	reader -u stop 262144 &
	reader_pid=$!
	cuts_more
	net link 50mbit 2ms 64kb 100%
	wait_until 5 counts rewinds 2
	rmmod powercc &
	sleep 0.5
	net link 50mbit 2ms 1mb
	wait $!
	touch stop
	wait $reader_pid
}

# Each connection begins at the same PSN, which looks like a retransmission.
test_qp_connects_again_with_another_mtu() {
	net link 50mbit 2ms 1mb
	load_on_reader
	reader -c 4 -m 1024 -M 256 -n 5 131072
	expect_counter reads_cut 2
}

run_tests "$@"
