#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The host's own qdisc refuses packets. rxe on Linux 6.1 offers them again without using up a retry,
# so the module must not lose them.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# Room for four packets.
small_qdisc() {
	# Packets that wait for ARP reach the qdisc together, and nobody learns of their loss.
	xfer -s 1000 -n 1 1
	tc qdisc replace dev host1 root tbf rate 10mbit burst 3000 limit 4500
	afterwards tc qdisc del dev host1 root
}

refusals() {
	tc -s -json qdisc show dev host1 root | jq '.[0].drops'
}

# usage: expect_no_loss XFER_ARGUMENT...
expect_no_loss() {
	local refused

	small_qdisc
	# Newer kernels fail the QP.
	if [[ $(</proc/sys/kernel/osrelease) == 6.1.* ]]; then
		xfer -s 1000 -n 2 "$@" 32768
		expect_between "the refusals without the module" "$(refusals)" 1 "1 << 62"
	fi

	refused=$(refusals)
	load
	xfer -s 1000 -o mixed -n 24 "$@" 32768 1 1025 20000
	expect_counter transmit_errors 10 "$(refusals) - $refused"
	expect_counter naks 0 0
	expect_counter rewinds 0 0
}

test_qdisc_does_not_fail_a_qp_without_retries() {
	expect_no_loss -r 0 -t 18
}

test_qdisc_does_not_stall_a_qp_without_a_timeout() {
	expect_no_loss -t 0
}

# The rate is held above the qdisc's, so each retransmission meets a full qdisc too.
test_qdisc_does_not_use_up_a_qps_retries() {
	small_qdisc
	load line_rate_bps=100M min_rate_bps=100M
	steady_clock
	xfer -s 1000 -r 1 -n 16 32768
	expect_counter transmit_errors 10
	expect_counter rewinds 0 1
}

# Another QP keeps the qdisc full. It holds one packet, so that even a short one is refused.
test_qdisc_loses_no_piece_of_a_read() {
	small_qdisc
	tc qdisc replace dev host1 parent "$(tc -json qdisc show dev host1 root | jq -r '.[0].handle')1" pfifo limit 1
	load line_rate_bps=20M min_rate_bps=20M
	bulk_start -r 0 -t 18 32768
	xfer -s 1000 -o read -r 1 -t 18 -n 4 262144
	touch stop
	wait "$bulk_pid"
	# Refusals lengthen the RTT, so at a fixed rate the window may come to hold a later READ whole.
	expect_counter reads_cut 1 4
	expect_counter rewinds 0 0
}

# For several of the QP's timeouts, and longer than a second.
test_refusals_are_not_the_peers_silence() {
	local transfer

	small_qdisc
	load
	steady_clock
	for transfer in write:0 read:1; do
		tc qdisc replace dev host1 root pfifo limit 0
		xfer -s 1000 -o ${transfer%:*} -r ${transfer#*:} -n 2 40000 &
		sleep 1.5
		tc qdisc replace dev host1 root pfifo limit 1000
		wait $!
	done
	expect_counter transmit_errors 1000
	expect_counter rewinds 0 0
}

# Newer kernels fail the QP at its first refusal after that, so there the message ends before.
test_qdisc_loses_nothing_when_the_module_lets_go() {
	local messages=1

	[[ $(</proc/sys/kernel/osrelease) != 6.1.* ]] || messages=16
	small_qdisc
	load line_rate_bps=100k
	xfer -s 1000 -t 0 -n $messages 65536 &
	wait_until 60 counts packets_paced 1
	rmmod powercc
	wait $!
	expect_between "the refusals" "$(refusals)" 10 "1 << 62"
}

run_tests "$@"
