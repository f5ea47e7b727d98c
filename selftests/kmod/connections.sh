#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The beginning and the end of a connection: holding fails no new QP, and nothing leaves for one that
# has ended.
# shellcheck source=selftests/kmod/lib.sh
source "$(dirname "$0")/lib.sh"

# usage: expect_new_qps_to_live LINK QPLOAD_OPTION...
expect_new_qps_to_live() {
	local link

	read -ra link <<<"$1"
	net link "${link[@]}"
	# For ARP.
	xfer 1
	load
	expect "the QPs that failed" "$(qpload -m 200 "${@:2}" | jq .failed_qps)" 0
	expect_counter packets_unpaced 0 0
	expect_counter rewinds 0 0
}

test_new_qps_with_a_short_timeout_and_no_retries_live() {
	expect_new_qps_to_live "1gbit 5ms 4mb" -q 64 -s 2048 -t 12 -y 0
}

# rxe's timer outlives a reset. Each connection's only packet waits for another QP's.
test_timer_of_the_last_connection_uses_up_no_retry() {
	load line_rate_bps=200k
	steady_clock
	bulk_start -t 20 1024
	xfer -s 1000 -c 12 -n 1 -r 0 1024
	touch stop
	expect_counter rewinds 0 0
}

test_new_qps_with_no_retries_live_on_a_long_path() {
	expect_new_qps_to_live "1gbit 55ms 4mb" -q 64 -s 4096 -t 14 -y 0
	expect_counter keepalives 1
}

test_new_qps_use_up_no_retry_over_ipv6() {
	net ipv6
	xfer -F fd00:1::2 -T fd00::2 1
	net link 1gbit 55ms 4mb
	load line_rate_bps=100k
	steady_clock
	xfer -F fd00:1::2 -T fd00::2 -s 1000 -r 0 -n 1 8192
	expect_counter keepalives 1
}

test_keepalives_pass_an_ipsec_policy() {
	local ends key

	key=0x$(printf '%040d' 1)
	for ends in 'src 10.0.1.2 dst 10.0.0.2' 'src 10.0.0.2 dst 10.0.1.2'; do
		ip -batch - <<-EOF
			xfrm state add $ends proto esp spi 256 aead rfc4106(gcm(aes)) $key 128
			xfrm policy add $ends dir in tmpl proto esp
			xfrm policy add $ends dir out tmpl proto esp
		EOF
	done
	afterwards ip xfrm state flush
	afterwards ip xfrm policy flush
	xfer -t 18 1
	load line_rate_bps=100k
	steady_clock
	xfer -s 1000 -r 0 -t 12 8192
	expect_counter keepalives 8
}

# InfiniBand does not allow this while the QP sends, but rxe on Linux 6.12 does.
test_new_timeout_loses_no_held_packet() {
	load line_rate_bps=1M
	xfer -s 1000 -r 0 -t 18 -n 2 65536 2>error &
	wait_until 60 counts packets_paced 1
	kill -HUP $!
	if wait $!; then
		expect_counter packets_paced 128 128
		expect_counter flows_created 1 1
	else
		grep 'IBV_QP_TIMEOUT.*Invalid argument' error
		[[ $(</proc/sys/kernel/osrelease) == 6.1.* ]]
	fi
}

# usage: expect_incast_to_live QPLOAD_OPTION...
expect_incast_to_live() {
	run_load module "50mbit 2ms 64kb" incast -y 6 -m 1000 "$@"
	expect_figures '.bytes > 0 and .dropped_percent < 25'
}

# rxe needs longer than their timeout to build all first packets.
test_256_qps_that_start_together_live() {
	expect_incast_to_live -q 256 -d 4
}

# The link cannot carry a packet of each QP in every timeout.
test_many_qps_with_a_short_timeout_live() {
	expect_incast_to_live -q 128 -d 1 -t 12
}

test_qp_that_is_older_than_the_module_is_paced() {
	local device=rxe0

	xfer -F 10.0.0.2 -T 10.0.1.2 -o read -s 1000 -D 1 -g progress -u stop 32768 >/dev/null &
	wait_until 60 test -s progress
	load_on_reader
	wait_until 60 counts reads_cut 5
	expect "the owner" "$(flows 'map([.pid, .command])')" "[[$!,\"xfer\"]]"
	touch stop
	wait $!
	expect_counter flows_created 1 1
}

# usage: expect_silence_after_failure PACKETS XFER_ARGUMENT...
# The QP fails after the first packet of a message, and stays. Its peer does not answer.
expect_silence_after_failure() {
	# For the router's ARP.
	xfer 1
	ip neighbour replace 10.0.1.1 dev host1 lladdr 02:00:00:00:00:01
	afterwards ip neighbour delete 10.0.1.1 dev host1
	load line_rate_bps=100k
	firewall postrouting counter
	xfer -o write -n 0 -t 20 "${@:2}" 65536 &
	wait_until 60 has_a_failed_qp
	kill -STOP $!
	trap 'kill -KILL $!' EXIT
	sleep 0.3
	expect_counter dropped_on_qp_end 63 63
	echo 0 >$sysfs/rxe1/enable
	rmmod powercc
	expect "the packets sent" "$(firewall_count)" "$1"
	forgive 'non-flush error status'
}

has_a_failed_qp() {
	rdma resource show qp link rxe1 | grep 'RC state ERR' >/dev/null
}

test_nothing_leaves_once_the_program_has_failed_its_qp() {
	expect_silence_after_failure 1 -e
}

test_nothing_leaves_once_rxe_has_failed_the_qp() {
	# The second is its NAK.
	expect_silence_after_failure 2 -x
}

run_tests "$@"
