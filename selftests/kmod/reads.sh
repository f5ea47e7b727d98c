#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Large READs are asked for in pieces, and still arrive once and whole. rxe0 reads, so that the
# responses pass the bottleneck.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly device=rxe0
# Around the size of a piece, and beyond all the pieces that a responder can remember.
readonly sizes=(1 8192 8193 16385 100000 270000 1100000)

# usage: expect_no_drop XFER_ARGUMENT...
# From a new QP's first READ on.
expect_no_drop() {
	load_on_reader
	reader -t 19 -n 3 "$@"
	expect_counter reads_cut 3 3
	expect_counter rewinds 0 0
	expect "the bottleneck's drops" "$(bottleneck drops)" 0
}

test_reads_larger_than_the_buffer_lose_nothing() {
	expect_no_drop 131072 8000000 100000
}

test_reads_one_at_a_time_lose_nothing() {
	expect_no_drop -D 1 -k 4 1048576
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
	reader -o mixed -n 40 -t 12 50000 1 20000 70000
	expect_counter reads_cut 25
	expect_counter rewinds 5
}

test_reads_stay_whole_where_pieces_could_fail_the_qp() {
	net link 1gbit 2ms 1mb
	load_on_reader
	reader -n 12 -r 0 32768
	reader -n 12 -t 0 32768
	expect_counter reads_cut 0 0
	reader -n 12 -t 31 -r 1 -k 1 32768
	expect_counter reads_cut 1
}

# The reader's max_rd_atomic is 128, which the program does not use.
test_responder_may_remember_fewer_reads_than_the_readers_limit() {
	local memory

	net link 50mbit 2ms 1mb 1%
	load_on_reader
	for memory in 1 2 16; do
		reader -K $memory -D $((memory > 1 ? 2 : 1)) -r 6 -t 12 -n 4 262144
	done
	expect_counter reads_cut 12
	expect_counter read_gaps 5
}

# The module must not go on past a piece that rxe has not taken.
test_pieces_with_damaged_packets() {
	net link 50mbit 2ms 1mb
	tc -n router qdisc add dev port0 parent 1: netem corrupt 1%
	load_on_reader
	reader -k 2 -r 6 -t 12 -n 2 500000
	expect_counter read_gaps 2
}

test_damaged_read_is_not_pushed_out_by_the_pieces_of_the_next() {
	net link 1gbit 2ms 8mb
	# Every third Only packet.
	router_rule @th,64,8 0x10 numgen inc mod 3 2 @th,256,16 set 0x5555
	load_on_reader
	reader -s 8000 -S 2 -k 2 -D 2 -n 24 100 120000
	expect_counter read_gaps 3
}

# The ICRC does not cover it, and UDP checks it only after the module has seen the packet.
test_pieces_with_a_damaged_udp_checksum() {
	net link 50mbit 2ms 1mb
	router_rule ip daddr 10.0.0.2 numgen inc mod 50 9 @th,48,16 set 0x5555
	load_on_reader
	reader -s 1000 -S 2 -k 2 -n 2 500000
	expect_counter reads_cut 2
}

# The data for the peer's READs holds the reader's own requests up for about its timeout. While that
# data waits, rxe cannot retransmit, and ignores the responses.
test_reads_in_both_directions_behind_a_long_qdisc() {
	local size

	tc qdisc replace dev host0 root tbf rate 20mbit burst 3000 limit 8mb
	afterwards tc qdisc del dev host0 root
	load_on_reader
	for ((size = 74000; size <= 92000; size += 2000)); do
		reader -b -s 1000 -S 2 -t 13 -k 2 -D 2 -n 4 $size
	done
	expect_counter rewinds 1
}

# rxe's responder on Linux 6.12 fails if it has to repeat a whole piece right after such a request.
test_request_of_no_bytes_waits_for_the_pieces() {
	net link 50mbit 2ms 1mb
	load_on_reader
	capture_start wire.pcap -i host0 -s 100
	reader -t 19 -n 2 100000 0
	capture_stop
	# The opcodes of the second READ, which asks for nothing, and of the last packet of a piece.
	expect "the pieces that end after the second READ has left" "$(
		tshark -r wire.pcap -T fields -e infiniband.bth.opcode -e infiniband.reth.dmalen 2>/dev/null |
			awk '$1 == 12 && $2 == 0 { left = 1 } left && $1 == 15 { ends++ } END { print ends }')" 1
}

cuts_more() {
	wait_until 60 counts reads_cut $(($(counter reads_cut) + 2))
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
		wait_until 60 counts packets_unpaced 20
		echo 0 >$sysfs/rxe0/observe_only
		cuts_more
		echo 0 >$sysfs/rxe0/enable
		wait_until 60 no_flows_left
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
	wait_until 60 counts rewinds 2
	timeout 60 sh -c "echo 0 >$sysfs/rxe0/enable"
	expect_counter flows_removed 0 0
	net link 50mbit 2ms 1mb
	wait_until 60 no_flows_left
	touch stop
	wait $!
}

test_qp_may_be_exempted_while_an_outage_holds_its_pieces_up() {
	load_on_reader
	reader -s 1000 -u stop 262144 &
	cuts_more
	net link 50mbit 2ms 64kb 100%
	echo 1 >$sysfs/rxe0/observe_only
	wait_until 60 counts rewinds 5
	net link 50mbit 2ms 4mb
	touch stop
	wait $!
}

# usage: unload_in_an_outage
# Sets reader_pid and rmmod_pid.
unload_in_an_outage() {
	load_on_reader
	xfer -F 10.0.0.2 -T 10.0.1.2 -o read -s 10000 -S 600 -u stop 262144 &
	reader_pid=$!
	cuts_more
	net link 50mbit 2ms 64kb 100%
	wait_until 60 counts rewinds 2
	rmmod powercc &
	rmmod_pid=$!
}

test_unloading_waits_for_reads_however_long_an_outage_lasts() {
	local reader_pid rmmod_pid

	unload_in_an_outage
	sleep 20
	dmesg | grep -E "rxe0: powercc: unloading waits for the requests of QP [0-9]+"
	[[ -d $sysfs ]]
	net link 50mbit 2ms 1mb
	wait "$rmmod_pid"
	touch stop
	wait "$reader_pid"
	# The responder's qdisc overflows once the READs are no longer paced.
	forgive 'Failed sending'
}

test_unloading_ends_with_the_qp_that_it_waits_for() {
	local reader_pid rmmod_pid

	unload_in_an_outage
	sleep 0.5
	[[ -d $sysfs ]]
	kill "$reader_pid"
	wait_until 60 test ! -d $sysfs
	wait "$rmmod_pid"
}

# Each connection begins at the same PSN, as a retransmission would.
test_qp_connects_again_with_another_mtu() {
	net link 50mbit 2ms 1mb
	load_on_reader
	reader -c 4 -m 1024 -M 256 -n 5 131072
	expect_counter reads_cut 2
}

run_tests "$@"
