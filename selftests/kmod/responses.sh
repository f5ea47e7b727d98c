#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# rxe gets no response that it would take for fatal, whatever the responder does. Only the reader,
# rxe0, has the module. A QP with no retries has READs that are not cut.
#
# With WITHOUT_MODULE=1 the module is loaded but disabled, which shows rxe's own faults.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

readonly device=rxe0

# usage: responder_start HABIT
responder_start() {
	net link 1gbit 2ms 4mb
	# For ARP.
	xfer 1
	router_rule ip daddr 10.0.0.2 drop
	ip netns exec router python3 -S "$top/selftests/kmod/responder.py" "$1" >changes &
	wait_until 60 grep -qs ready changes
	load_on_reader
	[[ ! ${WITHOUT_MODULE:-} ]] || echo 0 >$sysfs/rxe0/enable
}

# usage: expect_changes OPCODE
expect_changes() {
	expect_between "the packets made with opcode $1" "$(count_matches -x "$1" changes)" 1 100000
}

test_repeat_may_begin_with_first_or_only() {
	responder_start begins_repeats_anew
	reader -t 15 -r 6 -n 24 70000 1 9000 30000
	expect_counter reads_cut 10
	expect_changes $((0x0d))
	expect_changes $((0x10))
}

test_first_packet_may_come_as_middle() {
	responder_start has_forgotten_that_it_begins
	reader -t 18 -r 0 -n 6 30000 1000 1025
	expect_counter responses_corrected 6 6
	reader -t 18 -n 4 70001 1000
	expect_counter reads_cut 2 2
	expect_counter rewinds 0 0
}

test_stale_ack_may_come_amid_data() {
	responder_start repeats_an_ack
	reader -t 18 -r 0 -n 4 70000
	reader -t 18 -n 4 70000
	expect_counter responses_corrected 14 16
	expect_counter rewinds 0 0
}

test_ack_does_not_stand_for_a_reads_data() {
	responder_start acknowledges_a_read
	reader -t 18 -r 0 -n 40 1000 3000
	reader -t 18 -n 4 70000
	expect_changes $((0x11))
}

test_nak_may_come_amid_data() {
	responder_start naks_amid_data
	reader -t 15 -r 6 -n 4 70000
	expect_changes $((0x11))
}

test_read_that_fails_amid_data_reports_an_error() {
	local error='remote access error'

	responder_start fails_amid_data
	# Linux 6.1 ignores such an error, as it does from its own responder.
	[[ $(</proc/sys/kernel/osrelease) != 6.1.* ]] || error='transport retry counter exceeded'
	expect_failure 1 "message 0: $error" reader -r 0 -t 15 -n 1 4000
	forgive 'non-flush error status'
}

# Each burst of 100 KB overflows the qdisc, which then refuses the next responses.
flood_responders_qdisc() {
	python3 -S - <<-EOF
		import socket, time
		udp = socket.socket(type=socket.SOCK_DGRAM)
		udp.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"host1")
		udp.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1 << 20)
		for burst in range(20):
		    time.sleep(0.05)
		    for packet in range(100):
		        udp.sendto(bytes(1000), ("10.0.2.2", 9))
	EOF
}

# NFS gives its QPs no RNR retries.
test_responders_qdisc_may_overflow() {
	local reader_pid

	net link 1gbit 2ms 4mb
	tc qdisc add dev host1 root tbf rate 50mbit burst 3000 limit 64kb
	afterwards tc qdisc del dev host1 root
	load_on_reader
	reader -s 500 -D 1 -r 6 -R 0 -u stop 262144 &
	reader_pid=$!
	wait_until 60 counts reads_cut 2
	flood_responders_qdisc
	touch stop
	wait $reader_pid
	expect_between "the responses refused" "$(</sys/class/infiniband/rxe1/ports/1/hw_counters/send_err)" 5 100000
	expect_counter responses_corrected 5
	forgive 'Failed sending'
}

run_tests "$@"
